"""What an accepted change does to the records: it closes some, and moves or adds pins.

Each result is judged again with its new baseline, as the next run will. Whatever that run would
still report is settled here, so it passes.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from harness.bugs import wording
from harness.bugs.record import Record
from harness.bugs.store import Store, merged, with_general_pins
from harness.check import pins
from harness.check.change import Change
from harness.check.evidence import Evidence
from harness.check.known import KnownFaults
from harness.check.verdict import judge
from harness.commands.close import gone_everywhere, require_engine_that_had
from harness.suite.session import Session
from harness.suite.suite import Suite
from harness.values.checks import BASELINE
from harness.values.finding import Baseline, Pin
from harness.values.run import Run

Rows = Mapping[str, Mapping[str, Baseline | None]]  # by build and case
Results = Mapping[tuple[str, str], Evidence]  # by case and build


class Settlement(NamedTuple):
    """A record as it will be, and what was done to it."""

    record: Record
    action: str


class _Changes(NamedTuple):
    """What becomes of one record's pins."""

    gone: list[Pin]
    replaced: list[Pin]  # they pinned a difference from a baseline that is no more
    moved: list[Pin]


def settle(suite: Suite, run: Run, rows: Rows, reason: str) -> list[Settlement]:
    """The records as they will be once these baselines are accepted. Nothing is saved here."""
    changes: dict[str, _Changes] = defaultdict(lambda: _Changes([], [], []))
    departures: list[Pin] = []
    renewed = {}
    for finding in (finding for finding in run.findings if finding.fit):
        result = (finding.case.name, finding.build)
        evidence, entries = suite.evidence[result], suite.known.on(*result)
        known = suite.known
        if row := rows.get(finding.build, {}).get(finding.case.name):
            renewed[result] = evidence = replace(evidence, stored=row, change=Change(equal=True))
            outdated = [entry for entry in entries if _is_outdated(entry.pin, evidence)]
            for bug, pin in outdated:
                dropped = changes[bug].gone if finding.verdict == "fixed" else changes[bug].replaced
                dropped.append(pin)
            if outdated:
                known = KnownFaults(entry for entry in known.entries if entry not in outdated)
        after = judge(evidence, known)
        for bug, pin in after.gone:
            changes[bug].gone.append(pin)
        for bug, pin in after.moved:
            changes[bug].moved.append(pin)
        departures += after.unexplained
    for bug, pin in gone_everywhere(suite, run, suite.known.general):
        changes[bug].gone.append(pin)

    store, engine = Store(suite.session.workspace), run.builds[0].engine
    records = store.records()
    settled = [
        _changed(suite, r, changes[r.id], engine, reason) for r in records if r.id in changes
    ]
    filed = [record for record in records if _is_of_this_change(record, renewed)]
    if departures and not filed:
        body = wording.sections(
            Summary="An accepted change moved results away from past runs.",
            Impact="Published figures of the pinned cases will not be reproduced.",
        )
        filed = [store.draft("Results depart from past runs", "medium", "estimation", engine, body)]
    for record in filed:
        record = record.updated(status="wontfix", accepted=reason, pins=departures, observed=())
        action = f", with {len(departures)} pin(s)" if departures else ""
        settled.append(Settlement(record, f"closed as intended{action}"))
        departures = []
    return settled


def _is_outdated(pin: Pin, renewed: Evidence) -> bool:
    return pin.check == BASELINE and not pins.is_baseline(pin, renewed)


def _changed(
    suite: Suite, record: Record, changes: _Changes, engine: str, reason: str
) -> Settlement:
    if changes.gone:
        require_engine_that_had(suite.session, record)
    dropped = [*changes.gone, *changes.replaced]
    record = with_general_pins(record)
    left = merged([pin for pin in record.pins if pin not in dropped], changes.moved)
    # A build without baselines is not in use here, and holds no record open.
    in_use = {pin.build for pin in left if pin.is_general or _is_in_use(suite.session, pin.build)}
    if not dropped:
        return Settlement(record.updated(pins=left), "given today's values")
    if in_use or changes.moved:
        builds = ", ".join(sorted(in_use)).replace("*", "every build")
        return Settlement(record.updated(pins=left), f"narrowed, and open for {builds}")
    if not changes.gone:
        superseded = record.updated(status="wontfix", accepted=reason, pins=())
        return Settlement(superseded, "closed as intended")
    return Settlement(record.closed(engine), "closed")


def _is_in_use(session: Session, build: str) -> bool:
    if build in session.workspace.build_names():
        return bool(session.baselines_for(session.workspace.build(build)))
    return bool(session.baselines(build))


def _is_of_this_change(record: Record, renewed: Results) -> bool:
    """Whether a run filed it for just what is now accepted."""

    def is_accepted(pin: Pin) -> bool:
        result = renewed.get((pin.case, pin.build))
        return bool(result and pin.against != "oracle" and pins.matches(pin, result))

    is_fresh = record.is_open and not record.pins and bool(record.observed)
    return is_fresh and all(map(is_accepted, record.observed))
