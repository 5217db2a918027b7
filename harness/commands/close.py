"""`bugs close`: mark a record fixed, once a run shows that its fault has gone."""

from collections.abc import Sequence

from packaging.version import Version

from harness.bank.baselines import builds_with_baselines
from harness.bugs.record import Record
from harness.bugs.store import Store, merged, with_general_pins
from harness.check.known import KnownFaults
from harness.check.pins import is_gone_everywhere
from harness.errors import EvidenceError, RefusedError, UsageError
from harness.subjects.program import Program
from harness.suite import selection
from harness.suite.session import Recipe, Session
from harness.suite.suite import Suite
from harness.values.finding import Known, Pin
from harness.values.run import Run
from harness.values.text import visible

_STATUS_WORDS = {
    "failed": "fails",
    "skipped": "was skipped",
    "passed": "passes only within rounding, or because the baseline has the fault too",
    None: "fails, or did not run",
}


def close_record(session: Session, name: str, programs: Sequence[Program]) -> Record:
    session.workspace.require_writable()
    store = Store(session.workspace)
    record = store.find(name)
    if record.status == "fixed":
        raise UsageError(f"{record.id} is closed already")
    pins = merged(with_general_pins(record).pins, record.observed)
    if record.get("drift"):
        _require_calm(session, record)
    else:
        _require_gone(session, record, pins, programs)
    with store.editing():
        latest = store.find(name)
        if (latest.pins, latest.observed, latest.get("drift")) != (
            record.pins,
            record.observed,
            record.get("drift"),
        ):
            raise EvidenceError(f"another run updated {record.id} meanwhile", "Try again.")
        closed = (
            with_general_pins(latest)
            .updated(pins=pins)
            .closed(programs[0].name if programs else session.source.label)
        )
        store.save(closed)
    return closed


def _require_calm(session: Session, record: Record) -> None:
    from harness.commands.drift.watches import watch_history

    alarmed = {watch.identity() for watch in watch_history(session.workspace).alarms}
    if alarmed & set(record.get("drift").split()):
        raise RefusedError(
            f"{record.id} stays open: its chart is still alarmed",
            "Reset it with `fue-harness drift --reset --reason TEXT`, and record a run.",
        )


def _require_gone(
    session: Session, record: Record, pins: Sequence[Pin], programs: Sequence[Program]
) -> None:
    if not pins:
        raise UsageError(
            f"{record.id} pins nothing that a run could check",
            "When it is mended, set `status: fixed` and `fixed_in` in the file.",
        )
    suite = _suite_for(session, record, pins, programs)
    # Judged as if the record were accepted, each pin that a run finds gone is listed as such.
    entries = [Known(record.id, pin) for pin in pins]
    suite.known = KnownFaults([*(e for e in suite.known.entries if e.bug != record.id), *entries])
    run = suite.run(thorough=True)
    if gap := next((gap for gap in run.outcome.gaps if gap.weight != "stated"), None):
        raise EvidenceError(f"{record.id} could not be checked: {gap}")
    gone = [entry for finding in run.findings for entry in finding.gone]
    gone += gone_everywhere(suite, run, [entry for entry in entries if entry.pin.is_general])
    if left := [entry.pin for entry in entries if entry not in gone]:
        checks = {(f.case.name, f.build): f.checks for f in run.findings}
        lines = [f"{record.id} stays open, because of {len(left)} pin(s):"]
        for pin in left[:20]:
            status = checks.get((pin.case, pin.build), {}).get(pin.check)
            place = "some case" if pin.is_general else f"{visible(pin.case)} on {pin.build}"
            lines.append(f"  {place}: the check {pin.check} {_STATUS_WORDS[status]}")
        raise RefusedError(
            "\n".join(lines),
            "Name the mended engine with --engine. If it moved a baseline, `accept` that first.",
        )


def _suite_for(
    session: Session, record: Record, pins: Sequence[Pin], programs: Sequence[Program]
) -> Suite:
    recipes: dict[str, Recipe] = {program.name: program for program in programs}
    builds = {pin.build for pin in pins if not pin.is_general} - recipes.keys()
    if program := next((name for name in builds if ":" in name), None):
        raise UsageError(f"{record.id} is of {program}", "Name the mended one with --binary.")
    if builds or not programs:
        require_engine_that_had(session, record)
    if any(pin.is_general for pin in pins):
        return selection.for_accept(session, (), ())
    recipes |= {name: session.workspace.build(name) for name in sorted(builds)}
    return Suite(session, list(recipes.values()), sorted({pin.case for pin in pins}))


def gone_everywhere(suite: Suite, run: Run, general: Sequence[Known]) -> list[Known]:
    """The general pins whose check now passes wherever it had failed."""
    session, gone = suite.session, []
    compared = {(finding.case.name, finding.build) for finding in run.findings if finding.fit}
    for entry in general:
        checking = {f.build for f in run.findings if entry.pin.check in f.checks}
        others = (
            baseline
            for build in builds_with_baselines(session.workspace)
            for case, baseline in session.baselines(build).items()
            if (case, build) not in compared and (baseline.review.version or build in checking)
        )
        if is_gone_everywhere(entry.pin, run.findings, others):
            gone.append(entry)
    return gone


def require_engine_that_had(session: Session, record: Record) -> None:
    """The pinned release, taken by default, shows nothing about a fault that it never had."""
    seen, releases = record.get("seen_in") or record.get("found_in"), session.workspace.releases()
    earlier = seen in releases.releases and Version(seen) <= Version(releases.pinned)
    if session.tests_pinned_by_default and not earlier:
        cause = f"{record.id} was seen in another engine than the pinned release"
        raise RefusedError(cause, "Name the mended engine with --engine.")
