"""Close a record, once a run shows that its difference has gone."""

from harness.bugs.record import Record
from harness.bugs.store import Store, merged
from harness.check.pins import matches
from harness.errors import EvidenceError, RefusedError, UsageError
from harness.suite.session import Session
from harness.suite.suite import Suite
from harness.values.finding import Finding, Pin
from harness.values.run import visible


def close_record(session: Session, name: str) -> Record:
    session.workspace.require_writable()
    store = Store(session.workspace)
    record = store.find(name)
    if record.status == "fixed":
        raise UsageError(f"{record.id} is closed already")
    pins = merged(record.pins, record.observed)
    if record.get("drift"):
        _require_calm(session, record)
    else:
        _require_gone(session, record, pins)
    with store.editing():
        latest = store.find(name)
        if (latest.pins, latest.observed, latest.get("drift")) != (
            record.pins,
            record.observed,
            record.get("drift"),
        ):
            raise EvidenceError(f"another run updated {record.id} meanwhile", "Try again.")
        # `observed` lets the record recognise its own return.
        closed = latest.updated(
            status="fixed", fixed_in=session.source.label, pins=(), observed=pins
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


def _require_gone(session: Session, record: Record, pins: tuple[Pin, ...]) -> None:
    if not pins or any(pin.against == "program" for pin in pins):
        raise UsageError(
            f"{record.id} pins nothing that a run could check",
            "When it is mended, set `status: fixed` and `fixed_in` in the file.",
        )
    suite = Suite(session, sorted({pin.build for pin in pins}), sorted({pin.case for pin in pins}))
    findings = {(f.case.name, f.build): f for f in suite.run().findings}
    if remaining := [pin for pin in pins if _remains(pin, findings[pin.case, pin.build])]:
        places = list(dict.fromkeys(f"  {visible(pin.case)} on {pin.build}" for pin in remaining))
        raise RefusedError(
            "\n".join([f"{record.id} stays open: {len(places)} result(s) differ:", *places[:20]]),
            "Name the mended engine with --engine. If it moved a baseline, `accept` that first.",
        )


def _remains(pin: Pin, finding: Finding) -> bool:
    if not finding.fit or finding.verdict == "input_changed":
        raise EvidenceError(f"{finding.case.name} cannot be checked: {finding.note}")
    if any(other.against == pin.against for other in finding.unexplained):
        return True
    # A difference that a baseline has taken in is still there.
    still_pinned = matches(pin, finding.case, finding.fit)
    differs = any(difference.against == pin.against for difference in finding.differences)
    return still_pinned and (differs or pin.against in ("baseline", "exact"))
