"""`bugs close`: mark a record fixed, once a run shows that its fault has gone."""

from collections.abc import Sequence

from harness.accepting.baselines import NewBaselines, new_baselines
from harness.accepting.records import gone_everywhere, require_engine_that_had
from harness.bugs.record import Record, merged
from harness.bugs.store import Store, with_general_faults
from harness.errors import EvidenceError, RefusedError, UsageError
from harness.subjects.program import Program
from harness.suite import selection
from harness.suite.session import Session
from harness.suite.stored import files_to_store
from harness.suite.suite import Suite
from harness.values.checks import BASELINE
from harness.values.finding import ExpectedFailure, Finding, Occurrence
from harness.values.run import Run
from harness.values.text import visible

_SHOWN = 20
_STATUS_WORDS = {
    "failed": "fails",
    "skipped": "was skipped",
    "passed": "passes only within rounding, or because the baseline has the fault too",
    None: "fails, or did not run",
}


def close_record(
    session: Session, name: str, programs: Sequence[Program]
) -> tuple[Record, list[Finding]]:
    """The closed record, and the results that replace the baselines which held its fault."""
    workspace, store = session.workspace, Store(session.workspace)
    workspace.require_writable()
    record = with_general_faults(store.find(name))
    if record.status == "fixed":
        raise UsageError(f"{record.id} is closed already")
    mended: list[Finding] = []
    baselines: NewBaselines = {}
    if record.get("drift"):
        _require_calm(session, record)
    else:
        suite = _suite_for(session, record, programs)
        run = suite.run(thorough=True)
        _require_gone(suite, run, record)
        mended = [
            finding for finding in run.findings if _replaces_a_faulty_baseline(finding, record)
        ]
        baselines = new_baselines(suite, mended, f"{record.id} is fixed.")
    with workspace.locked():
        latest = with_general_faults(store.find(name))
        if _state(latest) != _state(record):
            raise EvidenceError(f"another run updated {record.id} meanwhile", "Try again.")
        closed = latest.closed(programs[0].name if programs else session.source.label)
        workspace.write_together(files_to_store(workspace, baselines, [closed]))
    return closed, mended


def _state(record: Record) -> tuple[object, ...]:
    return record.listed, record.observed, record.get("drift")


def _require_calm(session: Session, record: Record) -> None:
    from harness.drift.watches import watch_history  # it imports numpy

    alarmed = {watch.identity() for watch in watch_history(session.workspace).alarms}
    if alarmed & set(record.get("drift").split()):
        raise RefusedError(
            f"{record.id} stays open: its chart is still alarmed",
            "Reset it with `fue-harness drift --reset --reason TEXT`, and record a run.",
        )


def _suite_for(session: Session, record: Record, programs: Sequence[Program]) -> Suite:
    occurrences = merged(record.listed, record.observed)
    if not occurrences:
        raise UsageError(
            f"{record.id} lists nothing that a run could check",
            "When it is mended, set `status: fixed` and `fixed_in` in the file.",
        )
    if any(where.is_general for where in occurrences):
        suite = selection.for_accept(session, (), ())
    else:
        suite = selection.for_occurrences(session, record.id, occurrences, programs)
    if suite.recipes.keys() - {program.name for program in programs}:
        require_engine_that_had(session, record)
    return suite


def _require_gone(suite: Suite, run: Run, record: Record) -> None:
    gap = next((gap for gap in run.outcome.gaps if gap.weight != "stated"), None)
    if gap:
        raise EvidenceError(f"{record.id} could not be checked: {gap}")
    findings = {finding.result: finding for finding in run.findings}
    left = []
    for where in merged(record.listed, record.observed):
        if where.is_general:
            has_gone = bool(gone_everywhere(suite, run, [ExpectedFailure(record.id, where)]))
        else:
            has_gone = _has_gone(where, findings.get(where.result), record)
        if not has_gone:
            left.append(where)
    if not left:
        return
    lines = [f"{record.id} stays open, because of {len(left)} result(s):"]
    for where in left[:_SHOWN]:
        finding = findings.get(where.result)
        status = finding.checks.get(where.check) if finding else None
        place = "some case" if where.is_general else f"{visible(where.case)} on {where.build}"
        lines.append(f"  {place}: the check {where.check} {_STATUS_WORDS[status]}")
    raise RefusedError(
        "\n".join(lines),
        "Name the mended engine with --engine. If it moved a baseline, `accept` that first.",
    )


def _has_gone(where: Occurrence, finding: Finding | None, record: Record) -> bool:
    if not (finding and finding.fit) or finding.verdict == "input_changed":
        return False
    if where in record.expected:
        return any(entry.where == where for entry in finding.gone) and not finding.banded
    if any(found.fault == where.fault for found in finding.differences):
        return False
    # A result that is back at its baseline has lost all that its record saw in it.
    had_changed = any(w.result == where.result and w.check == BASELINE for w in record.observed)
    if had_changed and finding.passed(BASELINE):
        is_answered = finding.fit.status not in ("crash", "timeout", "unsupported")
        return is_answered or finding.passed(where.check)
    return finding.passed(where.check) and not finding.banded


def _replaces_a_faulty_baseline(finding: Finding, record: Record) -> bool:
    """Whether `bugs accept` stored its baseline for this record. Others wait for `accept`."""
    baseline = finding.baseline
    is_of_the_record = any(entry.bug == record.id for entry in finding.gone)
    is_mended = finding.verdict == "fixed" and is_of_the_record and not finding.shares
    return bool(is_mended and baseline and baseline.accepted.bug)
