"""What an accepted change does to the records: it closes some, and moves or adds pins."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from harness.bank.workspace import SHIPPED, Workspace
from harness.bugs import wording
from harness.bugs.record import Record, fenced, markdown
from harness.bugs.store import Store, merged
from harness.check.pins import Observation, matches
from harness.check.reference import against_reference
from harness.commands.close import may_have_had
from harness.suite.suite import Suite
from harness.values.fault import Fault
from harness.values.finding import Finding, Pin
from harness.values.run import Run
from harness.values.text import command


class Settlement(NamedTuple):
    """A record as it will be, and what was done to it."""

    record: Record
    action: str


def settle(suite: Suite, run: Run, changes: Sequence[Finding], reason: str) -> list[Settlement]:
    """Nothing is saved here."""
    ledger = _Ledger(suite, run.builds[0].engine if run.builds else "", reason)
    for finding in run.findings:
        for bug, pin in finding.gone if finding.verdict == "fixed" else ():
            ledger.drop(bug, pin)
    for finding in changes:
        for bug, pin in finding.moved:
            ledger.move(bug or ledger.home_of_released(pin), pin)
    departures = [pin for finding in changes for pin in _departures(finding)]
    ledger.finish({(f.case.name, f.build): f for f in changes}, departures)
    return [Settlement(ledger.records[bug], action) for bug, action in ledger.actions.items()]


def _departures(finding: Finding) -> list[Pin]:
    """Where this change leaves a past run that the baseline kept to."""
    baseline, moved = finding.baseline, [entry.pin for entry in finding.moved]
    changed = any(difference.against == "baseline" for difference in finding.differences)
    if not (baseline and changed) or against_reference(
        finding.case, "-", baseline.fit, None, baseline.band
    ):
        return []
    return [pin for pin in finding.unexplained if pin.against == "reference" and pin not in moved]


class _Ledger:
    """The records in memory, and what has been done to each."""

    def __init__(self, suite: Suite, engine: str, reason: str) -> None:
        self._session, self._engine, self._reason = suite.session, engine, reason
        self._store = Store(suite.session.workspace)
        self.records = {record.id: record for record in self._store.records()}
        self.actions: dict[str, str] = {}
        self._pins: dict[str, tuple[Pin, ...]] = {}

    def _pins_of(self, bug: str) -> tuple[Pin, ...]:
        return self._pins.get(bug, self.records[bug].active_pins)

    def drop(self, bug: str, pin: Pin) -> None:
        if bug and may_have_had(self._session, self.records[bug]):
            self._pins[bug] = tuple(other for other in self._pins_of(bug) if other != pin)

    def move(self, bug: str, pin: Pin) -> None:
        # An old pin has no mark, and so has another place than the one that replaces it.
        place = (pin.case, pin.build, pin.against, pin.aspect, "")
        kept = (
            p for p in self._pins_of(bug) if (p.case, p.build, p.against, p.aspect, p.mark) != place
        )
        self._pins[bug] = merged(tuple(kept), (pin,))

    def home_of_released(self, pin: Pin) -> str:
        """The record for a fault that the released engine has too: one here, or a copy of ours."""
        if home := _describing(pin, {bug: self._pins_of(bug) for bug in self.records}):
            return home
        shipped = {record.id: record for record in Store(Workspace(SHIPPED)).records()}
        fault = Fault(pin.aspect, pin.kind or "fault", pin.mark)
        title, severity = f"In the released engine: {fault}", "medium"
        body = wording.sections(
            Summary=f"{markdown(title)}.",
            Reproduction=fenced([command("run", pin.case, "--build", pin.build, "-v")]),
        )
        if ours := shipped.get(_describing(pin, {b: r.active_pins for b, r in shipped.items()})):
            title, severity, body = ours.get("title"), ours.get("severity"), ours.body
        pinned = self._session.workspace.releases().pinned
        record = self._draft(title, severity, pinned, body)
        self.records[record.id] = record.updated(accepted="The released engine has this fault.")
        return record.id

    def finish(self, accepted: dict[tuple[str, str], Finding], departures: list[Pin]) -> None:
        for bug, pins in self._pins.items():
            record, before = self.records[bug], self.records[bug].pins
            # A build without baselines is not in use here, and holds no record open.
            left = sorted({pin.build for pin in pins if self._session.baselines(pin.build)})
            if before and not left and set(map(repr, pins)) < set(map(repr, before)):
                self._save(record.closed(self._engine), "closed")
            elif len(pins) < len(before):
                self._save(record.updated(pins=pins), f"narrowed, and open for {', '.join(left)}")
            else:
                self._save(record.updated(pins=pins), "pinned anew" if before else "filed")
        filed = [record for record in self.records.values() if _is_of_change(record, accepted)]
        if departures and not filed:
            body = wording.sections(
                Summary="An accepted change moved results away from past runs.",
                Impact="Published figures of the pinned cases will not be reproduced.",
            )
            filed = [self._draft("Results depart from past runs", "medium", self._engine, body)]
        for record in filed:
            pins = merged(record.pins, tuple(departures))
            settled = record.updated(
                status="wontfix", accepted=self._reason, pins=pins, observed=()
            )
            self._save(settled, "closed as intended" + f", with {len(pins)} pin(s)" * bool(pins))
            departures = []

    def _draft(self, title: str, severity: str, found_in: str, body: str) -> Record:
        return self._store.draft(title, severity, "estimation", found_in, body, taken=self.records)

    def _save(self, record: Record, action: str) -> None:
        self.records[record.id], self.actions[record.id] = record, action


def _describing(pin: Pin, records: dict[str, tuple[Pin, ...]]) -> str:
    """The record with the same fault, and best of all on the same case."""
    scores: dict[str, int] = defaultdict(int)
    for bug, pins in records.items():
        for other in pins:
            here = (other.case, other.against) == (pin.case, pin.against)
            same = (other.against, other.aspect, other.kind, other.mark) == (
                pin.against,
                pin.aspect,
                pin.kind,
                pin.mark,
            )
            akin = here and (pin.against != "oracle" or other.status == pin.status != "ok")
            scores[bug] = max(
                scores[bug], 2 * ((here and same) or akin) + (same and pin.against == "oracle")
            )
    return max((bug for bug in scores if scores[bug]), key=scores.__getitem__, default="")


def _is_of_change(record: Record, accepted: dict[tuple[str, str], Finding]) -> bool:
    """Whether a run filed it for just what is now accepted."""

    def is_taken_in(pin: Pin) -> bool:
        if not ((finding := accepted.get((pin.case, pin.build))) and finding.fit):
            return False
        seen = Observation(finding.case, pin.build, pin.engine, finding.fit, finding.baseline)
        return matches(pin, seen) or (not finding.baseline and pin.against == "baseline")

    return (
        record.is_open
        and not record.pins
        and bool(record.observed)
        and all(map(is_taken_in, record.observed))
    )
