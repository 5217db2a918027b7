"""init, add, pin, mirror and builds."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli import options as o
from harness.errors import BAD_INPUT, PASSED

app = typer.Typer()
Folder = Annotated[Path, typer.Argument(metavar="DIR")]


@app.command()
def init(
    folder: Folder,
    with_bank: Annotated[
        bool, o.option("--with-bank", "Copy the shipped cases, baselines and records too.")
    ] = False,
    json: o.Json = False,
) -> None:
    """Make a workspace for your own cases."""
    from harness.commands.adopt import init_workspace
    from harness.report.console import say

    init_workspace(folder, with_bank)
    if json:
        o.JsonOutput.emit({"workspace": str(folder)})
    else:
        step = "run" if with_bank else "add FILE..."
        say(f"Made the workspace {folder}. Next, in it: fue-harness {step}")


@app.command()
def add(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files or folders.")],
    made_by: Annotated[
        str | None,
        o.option(
            "--made-by", "The build that must match the reports digit for digit.", metavar="BUILD"
        ),
    ] = None,
    workspace: o.WorkspaceFolder = None,
    json: o.Json = False,
) -> None:
    """Adopt .inp or .pre files as cases. An .out beside one becomes its reference."""
    from harness.bank.workspace import find_workspace
    from harness.commands.adopt import add_files
    from harness.report.console import say

    adoptions = add_files(find_workspace(workspace), files, made_by)
    outcomes = [adoption.outcome for adoption in adoptions]
    if json:
        o.JsonOutput.emit({"files": [adoption._asdict() for adoption in adoptions]})
    else:
        for file, outcome, detail in adoptions:
            say(f"{outcome:<8} {detail if detail.startswith(str(file)) else f'{file}: {detail}'}")
        step = " Next: fue-harness accept --reason TEXT" if "added" in outcomes else ""
        say(f"{outcomes.count('added')} case(s) added.{step}")
    usable = {"added", "present"} & set(outcomes)
    raise typer.Exit(PASSED if usable and "refused" not in outcomes else BAD_INPUT)


@app.command()
def pin(
    version: str,
    build: o.Builds = None,
    backend: o.Backend = o.AUTO,
    workspace: o.WorkspaceFolder = None,
    json: o.Json = False,
) -> None:
    """Move to a release of the engine, and show what moved. The baselines wait for `accept`."""
    from harness.bank.cases import Bank
    from harness.commands.pin import pin_release
    from harness.report import console, documents, terminal
    from harness.suite.suite import Suite

    with o.open_session(workspace, None, backend) as session:
        session.workspace.builds(build)
        digest = pin_release(session.workspace, version)
        console.warn(f"pinned fue {version}, sha256 {digest}")
        moved = Suite(session, build).run() if Bank(session.workspace).names else None
    if json:
        shown = documents.run_document(moved) if moved else {"results": []}
        o.JsonOutput.emit({"pinned": version, "sha256": digest} | shown)
    elif moved:
        terminal.show_run(moved)
        if moved.failures:
            console.say(
                "The baselines are unchanged. To move them: fue-harness accept --reason TEXT"
            )


@app.command()
def mirror(folder: Folder, workspace: o.WorkspaceFolder = None, json: o.Json = False) -> None:
    """Save the preserved runs, for use as FUE_HARNESS_ARCHIVE."""
    from harness.bank import archive
    from harness.bank.workspace import find_workspace
    from harness.report.console import say

    count = archive.mirror(find_workspace(workspace), folder)
    if json:
        o.JsonOutput.emit({"folder": str(folder), "files": count})
    else:
        say(f"Saved {count} verified files. To use them, set FUE_HARNESS_ARCHIVE to {folder}")


@app.command()
def builds(
    build: Annotated[
        list[str] | None, o.option("--build -b", "Only this build.", metavar="NAME")
    ] = None,
    engine: o.Engine = None,
    backend: o.Backend = o.AUTO,
    workspace: o.WorkspaceFolder = None,
    json: o.Json = False,
) -> None:
    """List the builds with their measured arithmetic, or with what is missing here."""
    from harness.commands.builds import survey_builds
    from harness.report import console

    with o.open_session(workspace, engine, backend) as session:
        surveyed = survey_builds(session, build)
    if json:
        o.JsonOutput.emit({"builds": surveyed})
        return
    rows = [
        [entry.name, f"{p.arithmetic.word_bits} bits{', fused' * p.arithmetic.fused}"]
        + [f"{value:.6g}" for value in (p.macheps, p.gradtol, p.steptol)]
        + [entry.description]
        if (p := entry.measured)
        else [entry.name, "cannot run", "", "", "", entry.description]
        for entry in surveyed
    ]
    console.table(["build", "arithmetic", "macheps", "gradtol", "steptol", ""], rows)
    for entry in surveyed:
        if entry.missing:
            console.say(f"{entry.name}: {' '.join(entry.missing.split())}")
