"""One record for a drift alarm."""

from collections.abc import Sequence

from harness.bugs.filing import Filing
from harness.bugs.record import fenced
from harness.bugs.store import Store
from harness.bugs.wording import sections


def file_drift(store: Store, charts: Sequence[str], sentences: Sequence[str]) -> Filing:
    """`charts` identify the alarms. An open drift record absorbs any; a closed one, its own."""
    with store.editing():
        records = [record for record in store.records() if record.get("drift")]
        seen = {chart for record in records for chart in record.get("drift").split()}
        fresh = [text for chart, text in zip(charts, sentences, strict=True) if chart not in seen]
        record = next((record for record in records if record.is_open), None)
        if not fresh:
            home = next(record for record in records if charts[0] in record.get("drift").split())
            return Filing(home, "has it already", [])
        if record:
            record, action = record.updated(f"{record.body}\n{fenced(fresh)}\n"), "updated"
        else:
            body = sections(
                Summary=fenced(fresh),
                Impact="No single run failed, but small accepted changes have added up.",
                Reproduction=fenced(["fue-harness drift --html drift.html"]),
                Validation="`fue-harness bugs close` checks that the chart was reset.",
            )
            title = "Slow drift across accepted changes"
            record, action = store.draft(title, "medium", "estimation", "unknown", body), "filed"
        record = record.updated(
            drift=" ".join(dict.fromkeys([*record.get("drift").split(), *charts]))
        )
        store.save(record)
    return Filing(record, action, [])
