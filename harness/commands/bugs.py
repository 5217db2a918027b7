"""The `bugs` commands that need no engine."""

from collections.abc import Sequence
from pathlib import Path

from harness.bugs.filing import file_regressions
from harness.bugs.record import Record
from harness.bugs.sighting import load_sightings
from harness.bugs.store import Store
from harness.report.console import table
from harness.report.reply import Document, Reply, telling
from harness.values.outcome import Outcome


def list_records(store: Store) -> Reply:
    records = store.records()
    rows = (
        [r.id, r.status, r.get("severity"), len(r.active_pins), r.get("title")] for r in records
    )
    return Reply(
        lambda: {"bugs": [_document(record) for record in records]},
        lambda: table(["id", "status", "severity", "pins", "title"], rows),
    )


def tell(record: Record, message: str) -> Reply:
    whole = _document(record) | {"observed": record.observed, "body": record.body}
    return telling(whole, message.split("\n"))


def check_records(store: Store) -> Reply:
    if not (problems := store.problems()):
        store.renew_index()
    count = len(store.files())
    summary = f"{count} record(s), {f'{len(problems)} problem(s)' if problems else 'all valid'}."
    outcome = Outcome(compared=1, failures=len(problems), summary=summary)
    return telling({"records": count, "problems": problems}, problems, outcome)


def file_results(store: Store, paths: Sequence[Path]) -> Reply:
    filings = file_regressions(store, [load_sightings(path) for path in paths])
    filed = [_document(filing.record) | {"action": filing.action} for filing in filings]
    return telling({"filed": filed}, [str(f) for f in filings] or ["There is nothing to file."])


def _document(record: Record) -> Document:
    keys = ("id", "title", "status", "severity", "accepted")
    return {key: record.get(key) for key in keys} | {"file": record.path.name, "pins": record.pins}
