"""`bugs accept`: make a record's failures expected.

An expected failure holds while its result equals the baseline. So where the fault changed a result,
the engine that has it is run again, and that result becomes the baseline.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from harness.accepting.baselines import NewBaselines, new_baselines, require_every_build
from harness.bugs.record import Record, markdown, merged
from harness.bugs.store import Store
from harness.check.known import KnownFaults, bugs_of
from harness.errors import RefusedError, UsageError
from harness.subjects.program import Program
from harness.suite.selection import for_occurrences
from harness.suite.session import Session
from harness.suite.stored import files_to_store
from harness.suite.suite import Suite
from harness.values.checks import BASELINE
from harness.values.finding import ExpectedFailure, Finding, Occurrence
from harness.values.fit import Fit
from harness.values.text import visible

_OTHER_ENGINE = "Name that engine with --engine, or `fue-harness run` to record what this one does."


def accept_records(
    session: Session, names: Sequence[str], reason: str, programs: Sequence[Program] = ()
) -> tuple[list[Record], list[Finding]]:
    """All or none. Returns the records as they now are, and the results that became baselines."""
    workspace, store = session.workspace, Store(session.workspace)
    workspace.require_writable()
    records = list({record.id: record for record in map(store.find, names)}.values())
    for record in records:
        _require_acceptable(record, reason)
    expected = [entry for entry in _observed(records) if entry.where.check != BASELINE]
    changed = [entry for entry in _observed(records) if entry.where.check == BASELINE]
    stored: list[Finding] = []
    baselines: NewBaselines = {}
    if changed:
        changing = [record for record in records if record.id in bugs_of(changed)]
        places = [entry.where for entry in changed]
        session = _with_their_engine(session, changing)
        suite = for_occurrences(session, ", ".join(bugs_of(changed)), places, programs)
        stored = _results_to_store(suite, changed, expected)
        losses = [entry for entry in changed if _is_a_loss(suite, entry.where, stored, expected)]
        baselines = _baselines(suite, changed, stored, losses, reason)
        expected += losses

    with workspace.locked():
        accepted = []
        for record in records:
            latest = store.find(record.id)
            if latest.observed != record.observed:
                raise RefusedError(f"another run updated {record.id} meanwhile", "Try again.")
            own = [entry.where for entry in expected if entry.bug == record.id]
            accepted.append(_accepted(latest, own, reason))
        workspace.write_together(files_to_store(workspace, baselines, accepted))
    return accepted, stored


def _observed(records: Sequence[Record]) -> list[ExpectedFailure]:
    return [ExpectedFailure(record.id, where) for record in records for where in record.observed]


def _require_acceptable(record: Record, reason: str) -> None:
    if not reason.strip():
        raise UsageError("a reason is needed")
    if record.status in ("fixed", "duplicate"):
        raise UsageError(f"{record.id} is {record.status}, so it cannot be accepted")
    if not (record.listed or record.observed):
        raise UsageError(f"{record.id} lists no failure that a run has seen")


def _with_their_engine(session: Session, records: Sequence[Record]) -> Session:
    """Unless another is named, the engine of the run that filed the records."""
    if not session.engine_choice and (engine := records[0].get("engine")):
        path = session.workspace.root / engine
        session = session.with_engine(str(path) if path.exists() else engine)
    for record in records:
        digest = record.get("engine_sha256")
        if digest and digest not in (session.source.digest(), session.source.package_digest()):
            cause = f"{record.id} is of engine {record.get('seen_in')}, which is not the one here"
            raise RefusedError(cause, _OTHER_ENGINE)
    return session


def _results_to_store(
    suite: Suite, changed: Sequence[ExpectedFailure], expected: Sequence[ExpectedFailure]
) -> list[Finding]:
    suite.known = KnownFaults([*suite.known.entries, *expected])
    run = suite.run()
    require_every_build(run)
    findings = {finding.result: finding for finding in run.findings}
    stored = {}
    for bug, where in changed:
        finding = findings.get(where.result)
        if finding and finding.verdict in ("missing", "input_changed"):
            continue  # `accept` deals with those
        if not (finding and finding.fit):
            raise RefusedError(f"{visible(where.case)} could not be run on {where.build}")
        if finding.passed(BASELINE):
            continue  # the record of another fault has stored it already
        if where not in finding.unexplained:
            place = f"{visible(where.case)} on {where.build}"
            raise RefusedError(f"{place} does not differ as {bug} says", _OTHER_ENGINE)
        # A result with another fault waits for that fault's record.
        if not any(other.is_objection for other in finding.unexplained):
            stored[where.result] = finding
    return list(stored.values())


def _is_a_loss(
    suite: Suite, where: Occurrence, stored: Sequence[Finding], expected: Sequence[ExpectedFailure]
) -> bool:
    """Whether only the baseline that it replaces shows the fault, which is then kept."""
    if not any(finding.result == where.result for finding in stored):
        return False
    others = (entry.where for entry in expected if entry.where.result == where.result)
    return not any(other.is_objection for other in others) or bool(suite.held_to(where.build))


def _baselines(
    suite: Suite,
    changed: Sequence[ExpectedFailure],
    stored: Sequence[Finding],
    losses: Sequence[ExpectedFailure],
    reason: str,
) -> NewBaselines:
    baselines = new_baselines(suite, stored, reason)
    bugs = {where.result: bug for bug, where in changed}
    lost = {where.result: where for _, where in losses}
    for finding in stored:
        old, new = finding.baseline, baselines[finding.build][finding.case.name]
        if not (old and new):
            continue
        new = replace(new, accepted=replace(new.accepted, bug=bugs[finding.result]))
        if finding.result in lost and not (new.before or suite.held_to(finding.build)):
            new = replace(new, before=_of_aspect(old.fit, lost[finding.result].aspect))
        baselines[finding.build][finding.case.name] = new
    return baselines


def _of_aspect(fit: Fit, aspect: str) -> Fit:
    """Without the outputs that the fault does not concern, such as a long report."""
    outputs = {name: value for name, value in fit.outputs.items() if name.startswith(f"{aspect}.")}
    return replace(fit, outputs=outputs)


def _accepted(record: Record, expected: Sequence[Occurrence], reason: str) -> Record:
    body, earlier = record.body, record.get("accepted")
    if earlier not in ("", reason):
        body += f"\nAccepted before: {markdown(earlier)}\n"
    return record.updated(
        body, accepted=reason, expected=merged(record.listed, expected), observed=()
    )
