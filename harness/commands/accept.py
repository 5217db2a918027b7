"""`accept`: make today's fits the baselines, unless that would bless a fault."""

import datetime
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from harness import storage
from harness.bank.baselines import update_baselines
from harness.check.bands import disturbed, measure_band
from harness.check.verdict import same_input
from harness.errors import HarnessError, RefusedError, UsageError
from harness.report import documents, terminal
from harness.report.console import say
from harness.report.reply import Reply
from harness.subjects.subject import Subject
from harness.suite.suite import Suite
from harness.toolchain.source import remember
from harness.values.fault import KIND_WORDS
from harness.values.finding import Baseline, Finding
from harness.values.run import Run
from harness.values.text import visible

_CASES_AT_ONCE = 200


def accept(suite: Suite, reason: str | None, strict: bool) -> Reply:
    """All or nothing: half of a broken engine must not become the baseline."""
    suite.session.workspace.require_writable()
    run = suite.run(strict=strict)
    changes = [finding for finding in run.findings if _changes_baseline(finding)]
    if not (error := _refusal(changes, reason)):
        _store(suite, changes, reason or "")
    accepted = [] if error else changes
    # What is left to judge is whether every case could be had.
    rest = replace(run, findings=tuple(f for f in run.findings if not f.fit)).outcome
    outcome = replace(
        rest,
        compared=sum(not f.case.gap for f in run.findings),
        failures=0,
        summary=f"{len(accepted)} baseline(s) changed",
    )
    return Reply(
        lambda: {
            "accepted": documents.run_document(replace(run, findings=tuple(accepted)))["results"]
        },
        lambda: _show(run, changes),
        outcome,
        error,
    )


def _changes_baseline(finding: Finding) -> bool:
    if not (finding.fit and finding.baseline):
        return not finding.case.gap
    outdated = finding.fit.outputs and not finding.baseline.fit.outputs
    moved = any(difference.against == "baseline" for difference in finding.differences)
    return bool(moved or outdated or finding.verdict in ("missing", "input_changed", "unavailable"))


def _refusal(changes: Sequence[Finding], reason: str | None) -> HarnessError | None:
    lines = [
        f"  {visible(f.case.name)} on {f.build}: {why}" for f in changes if (why := _obstacle(f))
    ]
    if lines:
        return RefusedError(
            "\n".join([f"nothing was accepted, because of {len(lines)} result(s):", *lines[:20]]),
            "If that is intended, `fue-harness run` files a record and `bugs accept` accepts it.",
        )
    if not (reason and reason.strip()):
        return UsageError("nothing was accepted: a reason is needed", "Add --reason TEXT.")
    return None


def _obstacle(finding: Finding) -> str | None:
    case, baseline, fit = finding.case, finding.baseline, finding.fit
    if case.broken_reference:
        return case.broken_reference
    if not fit:
        return None
    if baseline and not same_input(case, baseline):
        baseline = None
    if fit.status == "unsupported" and not baseline:
        return f"{fit.message}, so there is no fit to accept: remove the case"
    for difference in finding.unexcused:
        if difference.against == "oracle":
            return f"the oracle objects ({difference})"
        # A difference from history that the baseline already has is not this change's doing.
        if difference.against == "reference" and baseline:
            continue
        kind = difference.kind
        if kind == "lower_optimum" or (kind == "fault" and fit.status != "ok"):
            return f"{KIND_WORDS[kind]} against the {difference.against}: {fit.in_words()}"
    return None


def _store(suite: Suite, changes: Sequence[Finding], reason: str) -> None:
    rows: dict[str, dict[str, Baseline | None]] = {}
    for subject in suite.subjects:
        if own := [finding for finding in changes if finding.build == subject.name]:
            rows[subject.name] = dict.fromkeys(finding.case.name for finding in own)
            fitted = [finding for finding in own if finding.fit]
            for start in range(0, len(fitted), _CASES_AT_ONCE):
                measured = _baselines(subject, fitted[start : start + _CASES_AT_ONCE], reason)
                rows[subject.name] |= {baseline.case: baseline for baseline in measured}
    if any(subject.provenance.engine_sha256 for subject in suite.subjects):
        remember(suite.session.source)
    update_baselines(suite.session.workspace, rows)


def _baselines(subject: Subject, findings: Sequence[Finding], reason: str) -> Iterator[Baseline]:
    """Each fit with its measured band."""
    made = subject.provenance
    trials = {
        f.case.name: list(filter(subject.supports, disturbed(f.case.request(), subject.nudges)))
        for f in findings
        if f.fit and f.fit.status in ("ok", "invalid", "nothing_free")
    }
    refits = iter(subject.fit([trial for group in trials.values() for trial in group]))
    by_case = {name: [next(refits) for _ in group] for name, group in trials.items()}
    for finding in findings:
        case, fit = finding.case, finding.fit
        assert case.model and case.sha256 and fit and finding.review
        yield Baseline(
            format=storage.FORMAT,
            case=case.name,
            input_sha256=case.sha256,
            model_sha256=case.model.digest(),
            reference_sha256=case.reference.sha256 if case.reference else None,
            settings=case.settings,
            engine=made.engine,
            engine_sha256=made.engine_sha256,
            platform=made.platform(),
            accepted=datetime.date.today().isoformat(),
            reason=reason,
            band=measure_band(fit, by_case.get(case.name, ())),
            review=finding.review,
            fit=fit.stored(),
        )


def _show(run: Run, changes: Sequence[Finding]) -> None:
    terminal.show_builds(run.builds)
    for finding in changes:
        before = finding.baseline.fit.in_words() if finding.baseline else "no baseline"
        after = finding.fit.in_words() if finding.fit else "removed"
        say(f"{finding.build:<5} {finding.case.name}: {before} -> {after}")
        if before == after:
            say(f"    {next(iter(finding.differences), finding.note or 'its outputs are added')}")
