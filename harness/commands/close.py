"""`bugs close`: mark a record fixed, once a run shows that its fault has gone."""

from collections.abc import Sequence

from packaging.version import Version

from harness.bugs.record import Record
from harness.bugs.store import Store, merged
from harness.check.pins import Observation, describes, matches
from harness.errors import EvidenceError, RefusedError, UsageError
from harness.subjects.program import Program
from harness.suite.session import Recipe, Session
from harness.suite.suite import Suite
from harness.values.finding import Finding, Pin
from harness.values.text import visible


def close_record(session: Session, name: str, programs: Sequence[Program]) -> Record:
    session.workspace.require_writable()
    store = Store(session.workspace)
    record = store.find(name)
    if record.status == "fixed":
        raise UsageError(f"{record.id} is closed already")
    pins = merged(record.pins, record.observed)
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
        closed = latest.updated(pins=pins).closed(
            programs[0].name if programs else session.source.label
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
    recipes: dict[str, Recipe] = {program.name: program for program in programs}
    for name in sorted({pin.build for pin in pins} - recipes.keys()):
        if ":" in name:
            raise UsageError(f"{record.id} is of {name}", "Name the mended one with --binary.")
        if not may_have_had(session, record):
            cause = f"{record.id} was seen in another engine than the pinned release"
            raise RefusedError(cause, "Name the mended engine with --engine.")
        recipes[name] = session.workspace.build(name)
    suite = Suite(
        session, list(recipes.values()), sorted({pin.case for pin in pins}), added=recipes
    )
    findings = {(f.case.name, f.build): f for f in suite.run(thorough=True).findings}
    if lost := next((pin for pin in pins if (pin.case, pin.build) not in findings), None):
        raise EvidenceError(f"{lost.case} could not be checked on {lost.build}")
    if remaining := [pin for pin in pins if _remains(pin, findings[pin.case, pin.build])]:
        places = list(dict.fromkeys(f"  {visible(pin.case)} on {pin.build}" for pin in remaining))
        raise RefusedError(
            "\n".join([f"{record.id} stays open: {len(places)} result(s) differ:", *places[:20]]),
            "Name the mended engine with --engine. If it moved a baseline, `accept` that first.",
        )


def may_have_had(session: Session, record: Record) -> bool:
    """The pinned release, taken by default, shows nothing about a fault that it never had."""
    seen, releases = record.get("seen_in") or record.get("found_in"), session.workspace.releases()
    earlier = seen in releases.releases and Version(seen) <= Version(releases.pinned)
    return earlier or not session.tests_pinned_by_default


def _remains(pin: Pin, finding: Finding) -> bool:
    if not finding.fit or finding.verdict in ("input_changed", "missing", "new", "unavailable"):
        raise EvidenceError(f"{finding.case.name} cannot be checked: {finding.note}")
    if any(other.against == pin.against for other in finding.to_file):
        return True
    # A difference that a baseline has taken in is still there.
    seen = Observation(finding.case, finding.build, pin.engine, finding.fit, finding.baseline)
    differs = any(
        d.against == pin.against and (pin.against != "oracle" or describes(pin, d.fault, seen))
        for d in finding.differences
    )
    return matches(pin, seen) and (differs or pin.against in ("baseline", "exact"))
