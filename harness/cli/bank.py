"""init, add, pin, mirror and builds."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import options as o
from harness.cli.dispatch import command

if TYPE_CHECKING:
    from harness.bank.workspace import Workspace
    from harness.report.reply import Reply
    from harness.suite.session import Session

app = typer.Typer()
Folder = Annotated[Path, typer.Argument(metavar="DIR")]


@command(app)
def init(
    folder: Folder,
    with_bank: Annotated[
        bool, o.option("--with-bank", "Copy the shipped cases, baselines and records too.")
    ] = False,
) -> "Reply":
    """Make a workspace for your own cases."""
    from harness.commands.adopt import init_workspace
    from harness.report.reply import telling

    init_workspace(folder, with_bank)
    step = "run" if with_bank else "add FILE..."
    made = f"Made the workspace {folder}. Next, in it: fue-harness {step}"
    return telling({"workspace": str(folder)}, [made])


@command(app)
def add(
    workspace: "Workspace",
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files or folders.")],
    made_by: Annotated[
        str | None,
        o.option(
            "--made-by", "The build that must match the reports digit for digit.", metavar="BUILD"
        ),
    ] = None,
) -> "Reply":
    """Adopt .inp or .pre files as cases. An .out beside one becomes its reference."""
    from harness.commands.adopt import add_files

    return add_files(workspace, files, made_by)


@command(app, without=["engine"])
def pin(session: "Session", version: str, build: o.Builds = None) -> "Reply":
    """Move to a release of the engine, and show what moved. The baselines wait for `accept`."""
    from harness.commands.pin import pin_release

    return pin_release(session, version, build)


@command(app)
def mirror(workspace: "Workspace", folder: Folder) -> "Reply":
    """Save the preserved runs, for use as FUE_HARNESS_ARCHIVE."""
    from harness.bank import archive
    from harness.report.reply import telling

    count = archive.mirror(workspace, folder)
    saved = f"Saved {count} verified files. To use them, set FUE_HARNESS_ARCHIVE to {folder}"
    return telling({"folder": str(folder), "files": count}, [saved])


@command(app)
def builds(
    session: "Session",
    build: Annotated[
        list[str] | None, o.option("--build -b", "Prove this build.", metavar="NAME")
    ] = None,
    prove: Annotated[bool, o.option("--prove", "Fetch, compile and prove them all.")] = False,
) -> "Reply":
    """List the builds. On request, measure their arithmetic or say what is missing here."""
    from harness.commands.builds import list_builds

    return list_builds(session, build, prove)
