"""The `bugs` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import options as o
from harness.cli.dispatch import command

if TYPE_CHECKING:
    from harness.bank.workspace import Workspace
    from harness.report.reply import Reply
    from harness.suite.session import Session

app = typer.Typer(no_args_is_help=True, help="Manage the bug records, and write their patches.")
Id = Annotated[str, typer.Argument(metavar="ID", help="BUG-8007, or 7.")]


@command(app, "list")
def list_records(workspace: "Workspace") -> "Reply":
    """List the records."""
    from harness.bugs.store import Store
    from harness.commands.bugs import list_records

    return list_records(Store(workspace))


@command(app, without=("backend", "jobs", "timeout"))
def show(
    session: "Session",
    bug: Id,
    patch: Annotated[
        bool, o.option("--patch", "Print its fix instead, as a diff for `git apply`.")
    ] = False,
) -> "Reply":
    """Print a record."""
    from harness.bugs.store import Store
    from harness.commands.bugs import show_patch, tell

    store = Store(session.workspace).holding(bug)
    record = store.find(bug)
    if patch:
        return show_patch(store, record, session)
    return tell(record, record.text.rstrip().expandtabs())


@command(app, without=("backend", "jobs", "timeout"))
def patches(
    session: "Session",
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder without patches.")],
) -> "Reply":
    """Write every fix that the engine lacks, as a numbered series for `git am`."""
    from harness.commands.bugs import write_patches

    return write_patches(session, folder)


@command(app, base=True, replies=True)
def accept(
    session: "Session",
    bugs: Annotated[list[str], typer.Argument(metavar="ID...", help="BUG-8007, or 7.")],
    reason: Annotated[str, o.option("--reason", "Why these failures are tolerated.")],
    binary: o.Binary = None,
    made_by: o.MadeBy = None,
) -> "Reply":
    """Make a record's failures expected, for as long as their results stay as they are."""
    from harness.commands.bugs import accept

    return accept(session, bugs, reason, session.program(binary, made_by))


@command(app, base=True, replies=True)
def close(
    session: "Session", bug: Id, binary: o.Binary = None, made_by: o.MadeBy = None
) -> "Reply":
    """Check that a record's differences have gone, and mark it fixed."""
    from harness.accepting.closing import close_record
    from harness.commands.bugs import tell

    record, stored = close_record(session, bug, session.program(binary, made_by))
    return tell(record, f"{record.id} is fixed in {record.get('fixed_in')}.", stored)


@command(app)
def check(workspace: "Workspace") -> "Reply":
    """Validate every record, and update the index."""
    from harness.bugs.store import Store
    from harness.commands.bugs import check_records

    return check_records(Store(workspace))


@command(app)
def renumber(workspace: "Workspace") -> "Reply":
    """Give free numbers to records that share an id, as after a merge."""
    from harness.bugs.store import Store
    from harness.report.reply import telling

    done = Store(workspace).renumber_duplicates()
    return telling({"renumbered": done}, done or ["No two records share an id."])


@command(app)
def file(
    workspace: "Workspace",
    results: Annotated[
        list[Path], typer.Argument(metavar="RESULTS.json...", help="From `run --json`.")
    ],
) -> "Reply":
    """File the regressions of several runs together, such as the jobs of a CI matrix."""
    from harness.bugs.store import Store
    from harness.commands.bugs import file_results

    return file_results(Store(workspace), results)
