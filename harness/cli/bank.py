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
    github: Annotated[
        bool, o.option("--github", "Write a workflow, and the wheel that it installs.")
    ] = False,
) -> "Reply":
    """Make a workspace: a folder for cases, baselines and bug records."""
    from harness.bank.workspace import is_workspace
    from harness.commands.init.workflow import plan_workflow
    from harness.commands.init.workspace import init_workspace
    from harness.report.reply import telling

    workflow, lines = plan_workflow(folder) if github else None, []
    if not (workflow and is_workspace(folder)):
        init_workspace(folder, with_bank)
        step = "run" if with_bank else "add FILE..."
        lines.append(
            f"Made a workspace in {folder.resolve().name}. Next, in it: fue-harness {step}"
        )
        if with_bank:
            lines.append(
                "The baselines are those of the pinned release. To start from another engine: "
                "fue-harness accept --expect-failures --reason TEXT"
            )
    if workflow:
        lines.append(workflow.write())
    return telling({"workspace": str(folder)}, lines)


@command(app)
def rename(workspace: "Workspace", case: o.OneCase, name: str) -> "Reply":
    """Rename a case, also in the baselines and bug records."""
    from harness.commands.rename import rename_case
    from harness.report.reply import telling

    old = rename_case(workspace, case, name)
    return telling({"old": old, "new": name}, [f"{old} is now {name}."])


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
    """Add .inp, .pre or .py files as cases. An .out beside an input becomes its reference run."""
    from harness.commands.adopt import add_files

    return add_files(workspace, files, made_by)


@command(app, without=["engine"])
def pin(session: "Session", version: str, build: o.Builds = None) -> "Reply":
    """Make a release the default engine, and show which results it changes."""
    from harness.commands.pin import pin_release

    return pin_release(session, version, build)


@command(app)
def mirror(workspace: "Workspace", folder: Folder) -> "Reply":
    """Download upstream's preserved runs, for offline use as FUE_HARNESS_ARCHIVE."""
    from harness.bank import archive
    from harness.report.reply import telling

    count = archive.mirror(workspace, folder)
    saved = f"Saved {count} verified files. To use them, set FUE_HARNESS_ARCHIVE to {folder}"
    return telling({"folder": str(folder), "files": count}, [saved])


@command(app)
def builds(
    session: "Session",
    build: Annotated[
        list[str] | None,
        o.option("--build -b", "Compile this build, and measure its arithmetic.", metavar="NAME"),
    ] = None,
    prove: Annotated[bool, o.option("--prove", "Do so for every build.")] = False,
) -> "Reply":
    """List the builds. On request, measure their arithmetic or say what is missing here."""
    from harness.commands.builds import list_builds

    return list_builds(session, build, prove)
