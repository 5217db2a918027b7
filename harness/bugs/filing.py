"""File regressions: one cause, one record. Filing never makes a difference known."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from harness.bugs import wording
from harness.bugs.record import SEVERITIES, Record
from harness.bugs.sighting import Sighting, Sightings, by_engine
from harness.bugs.store import Store, merged
from harness.values.fault import Difference
from harness.values.finding import Pin

# One edit moves some optima up and some down, so records are matched by these broad kinds.
FAULT, ANSWER, SETTINGS, UNCERTAINTY = range(4)  # from the gravest
_BROAD = {"fault": FAULT, "settings": SETTINGS, "interface": SETTINGS, "uncertainty": UNCERTAINTY}
Family = tuple[int, str, str]


class Filing(NamedTuple):
    """What filing did to one record."""

    record: Record
    action: str  # filed, updated or reopened
    results: list[Sighting]

    def __str__(self) -> str:
        return f"{self.record.id} {self.action}: bugs/{self.record.path.name}"


def file_regressions(store: Store, runs: Sequence[Sightings]) -> list[Filing]:
    return [filing for seen in by_engine(runs) for filing in _file_engine(store, seen)]


def _file_engine(store: Store, seen: Sightings) -> list[Filing]:
    groups: dict[Family, list[Sighting]] = defaultdict(list)
    for result in seen.results:
        if result.unexplained and result.open_differences():
            families = (_family(d, result.build) for d in result.open_differences())
            groups[min(families)].append(result)
    if not groups:
        return []
    engine = seen.builds[0].engine_sha256
    with store.editing():
        records = [record for record in store.records() if record.observed or record.get("rated")]
        homes: dict[Record | None, list[Sighting]] = defaultdict(list)
        home = None
        for family in sorted(groups):
            # What has no record of its own is taken for a side effect of the graver change.
            home = _find_home(records, family, groups[family], engine) or home
            homes[home] += groups[family]
        filings = [
            _update(record, results, seen) if record else _create(store, results, seen)
            for record, results in homes.items()
        ]
        for filing in filings:
            store.save(filing.record)
    return filings


def _family(fault: Pin | Difference, build: str) -> Family:
    """A fault in broad terms. A ready-made program's faults are its own, and not the engine's."""
    return _BROAD.get(fault.kind or "", ANSWER), fault.aspect, build.partition(":")[2]


def _find_home(
    records: Sequence[Record], family: Family, results: Sequence[Sighting], engine: str
) -> Record | None:
    cases = {result.case for result in results}
    for record in sorted(records, key=lambda record: not record.is_open):
        pins = (*record.observed, *record.pins)
        overlap = cases & {pin.case for pin in pins if _family(pin, pin.build) == family}
        same_engine = engine and record.get("engine_sha256") == engine
        if record.is_open and (overlap or (same_engine and not record.pins)):
            return record
        # A wide regression that touches one case of a closed record is not its return.
        if record.status == "fixed" and overlap and (same_engine or 2 * len(overlap) >= len(cases)):
            return record
    return None


def _create(store: Store, results: list[Sighting], seen: Sightings) -> Filing:
    severity, build = wording.severity(results), seen.builds[0]
    body = wording.new_body(results, seen)
    record = store.draft(wording.title(results), severity, "estimation", build.engine, body)
    observed = merged((), tuple(pin for result in results for pin in result.unexplained))
    record = record.updated(
        rated=severity, engine_sha256=build.engine_sha256, seen_in=build.engine, observed=observed
    )
    return Filing(record, "filed", results)


def _update(record: Record, results: list[Sighting], seen: Sightings) -> Filing:
    action = "updated" if record.is_open else "reopened"
    earlier = record.observed
    if not record.is_open:
        record, earlier = record.updated(status="open", fixed_in="", pins=()), ()
    rated = record.get("rated")
    if rated in SEVERITIES and rated == record.get("severity"):  # otherwise a person chose it
        rated = max(rated, wording.severity(results), key=SEVERITIES.index)
        record = record.updated(severity=rated, rated=rated)
    # Only what the latest run of a case showed may be accepted.
    rerun = {(result.case, result.build) for result in seen.results}
    earlier = tuple(pin for pin in earlier if (pin.case, pin.build) not in rerun)
    record = record.updated(
        wording.renewed_body(record.body, results, seen),
        engine_sha256=seen.builds[0].engine_sha256,
        seen_in=seen.builds[0].engine,
        observed=merged(earlier, tuple(pin for result in results for pin in result.unexplained)),
    )
    return Filing(record, action, results)
