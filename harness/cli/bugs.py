"""The `bugs` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import options as o
from harness.errors import FAILED, PASSED

if TYPE_CHECKING:
    from harness.bugs.record import Record
    from harness.bugs.store import Store

app = typer.Typer(no_args_is_help=True, help="List, show, accept, close, check and file records.")
Id = Annotated[str, typer.Argument(metavar="ID", help="BUG-0007, or 7.")]


def _store(workspace: Path | None) -> "Store":
    from harness.bank.workspace import find_workspace
    from harness.bugs.store import Store

    return Store(find_workspace(workspace))


def _document(record: "Record") -> dict[str, object]:
    keys = ("id", "title", "status", "severity", "accepted")
    return {key: record.get(key) for key in keys} | {"file": record.path.name, "pins": record.pins}


def _tell(record: "Record", message: str, json: bool) -> None:
    from harness.report.console import say

    if json:
        o.JsonOutput.emit(_document(record) | {"observed": record.observed, "body": record.body})
    else:
        for line in message.split("\n"):
            say(line)


@app.command("list")
def list_records(workspace: o.WorkspaceFolder = None, json: o.Json = False) -> None:
    """List the records."""
    from harness.report.console import table

    records = _store(workspace).records()
    if json:
        o.JsonOutput.emit({"bugs": [_document(record) for record in records]})
    else:
        rows = (
            [r.id, r.status, r.get("severity"), len(r.active_pins), r.get("title")] for r in records
        )
        table(["id", "status", "severity", "pins", "title"], rows)


@app.command()
def show(bug: Id, workspace: o.WorkspaceFolder = None, json: o.Json = False) -> None:
    """Print a record."""
    record = _store(workspace).find(bug)
    _tell(record, record.text.rstrip().expandtabs(), json)


@app.command()
def accept(
    bug: Id,
    reason: Annotated[str, o.option("--reason", "Why the difference may stand.")],
    workspace: o.WorkspaceFolder = None,
    json: o.Json = False,
) -> None:
    """Make a record's differences `known`, for exactly the values that it observed."""
    record = _store(workspace).accept(bug, reason)
    _tell(record, f"{record.id} is accepted, with {len(record.pins)} pin(s).", json)


@app.command()
def close(
    bug: Id,
    engine: o.Engine = None,
    backend: o.Backend = o.AUTO,
    workspace: o.WorkspaceFolder = None,
    timeout: o.Timeout = o.TIMEOUT,
    json: o.Json = False,
) -> None:
    """Check that a record's differences have gone, and mark it fixed."""
    from harness.commands.close import close_record

    with o.open_session(workspace, engine, backend, timeout=timeout) as session:
        record = close_record(session, bug)
    _tell(record, f"{record.id} is fixed in {record.get('fixed_in')}.", json)


@app.command()
def check(workspace: o.WorkspaceFolder = None, json: o.Json = False) -> None:
    """Validate every record, and renew the index."""
    from harness.report.console import say

    store = _store(workspace)
    if not (problems := store.problems()):
        store.renew_index()
    if json:
        o.JsonOutput.emit({"records": len(store.files()), "problems": problems})
    else:
        for line in problems or [f"{len(store.files())} record(s), all valid."]:
            say(line)
    raise typer.Exit(FAILED if problems else PASSED)


@app.command()
def file(
    results: Annotated[
        list[Path], typer.Argument(metavar="RESULTS.json...", help="From `run --json`.")
    ],
    workspace: o.WorkspaceFolder = None,
    json: o.Json = False,
) -> None:
    """File the regressions of several runs together, such as the jobs of a CI matrix."""
    from harness.bugs.filing import file_regressions
    from harness.bugs.sighting import load_sightings
    from harness.report.console import say

    store = _store(workspace)
    filings = [
        filing for seen in load_sightings(results) for filing in file_regressions(store, seen)
    ]
    if json:
        o.JsonOutput.emit({"filed": [_document(f.record) | {"action": f.action} for f in filings]})
    else:
        for line in [str(filing) for filing in filings] or ["There is nothing to file."]:
            say(line)
