"""Make today's fits the baselines: all of them with their records, or nothing."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from harness import storage
from harness.bank.baselines import baseline_files, baseline_of
from harness.bugs.store import Store
from harness.check.bands import disturbed, measure_band
from harness.check.fixes import is_lower, new_objections
from harness.check.verdict import same_input
from harness.commands.accept.preview import show_preview
from harness.commands.accept.records import Settlement, settle
from harness.errors import HarnessError, RefusedError, UsageError
from harness.parallel import in_parallel
from harness.report.documents import run_document
from harness.report.reply import Reply
from harness.subjects.subject import Subject
from harness.suite.suite import Suite
from harness.toolchain.source import remember
from harness.values.fault import KIND_WORDS
from harness.values.finding import Baseline, Finding
from harness.values.run import Run
from harness.values.text import visible

_CASES_AT_ONCE = 200
_OBSTACLES_SHOWN = 10


def accept(suite: Suite, reason: str | None, strict: bool) -> Reply:
    suite.session.workspace.require_writable()
    run = suite.run(strict=strict)
    changes = [finding for finding in run.findings if _changes_baseline(finding)]
    if error := _refusal(changes, reason):
        settled = [] if isinstance(error, RefusedError) else settle(suite, run, changes, "TEXT")
    else:
        settled = _store(suite, run, changes, reason or "")
    accepted = replace(run, findings=() if error else tuple(changes))
    # What is left to judge is whether every case could be had.
    rest = replace(run, findings=tuple(f for f in run.findings if not f.fit)).outcome
    outcome = replace(
        rest,
        compared=sum(not finding.case.gap for finding in run.findings),
        failures=0,
        gaps=tuple(gap for gap in rest.gaps if "fue-harness accept" not in gap.remedy),
        summary=f"{len(changes)} baseline(s) changed on {', '.join(b.build for b in run.builds)}",
    )
    records = [{"id": record.id, "action": action} for record, action in settled]
    return Reply(
        lambda: {"accepted": run_document(accepted)["results"], "records": records},
        lambda: show_preview(changes, settled, done=not error),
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
        head = f"nothing was accepted, because of {len(lines)} result(s):"
        return RefusedError(
            "\n".join([head, *lines[:_OBSTACLES_SHOWN]]),
            "If that is intended, `fue-harness run` files a record and `bugs accept` accepts it.",
        )
    if not (reason and reason.strip()):
        return UsageError("nothing was accepted: a reason is needed", "Add --reason TEXT.")
    return None


def _obstacle(finding: Finding) -> str | None:
    case, baseline, fit = finding.case, finding.baseline, finding.fit
    if case.broken_reference or not fit:
        return case.broken_reference
    if objections := new_objections(finding):
        return f"the oracle objects ({objections[0]})"
    if finding.verdict == "fixed":
        return None
    if baseline and not same_input(case, baseline):
        baseline = None
    if fit.status == "unsupported" and not baseline:
        return f"{fit.message}, so there is no fit to accept: remove the case"
    for difference in finding.unexcused:
        against, kind = difference.against, difference.kind
        # A difference from history that the baseline already has is not this change's doing.
        if against == "oracle" or (against == "reference" and baseline):
            continue
        lower = kind == "lower_optimum" and (against != "baseline" or is_lower(finding))
        if lower or (kind == "fault" and fit.status != "ok"):
            return f"{KIND_WORDS[kind]} against the {against}: {fit.in_words()}"
    return None


def _store(suite: Suite, run: Run, changes: Sequence[Finding], reason: str) -> list[Settlement]:
    def rows_of(subject: Subject) -> dict[str, Baseline | None]:
        own = [finding for finding in changes if finding.build == subject.name]
        rows: dict[str, Baseline | None] = dict.fromkeys(finding.case.name for finding in own)
        fitted = [finding for finding in own if finding.fit]
        for start in range(0, len(fitted), _CASES_AT_ONCE):
            measured = _baselines(subject, fitted[start : start + _CASES_AT_ONCE], reason)
            rows |= {baseline.case: baseline for baseline in measured}
        return rows

    workspace, store = suite.session.workspace, Store(suite.session.workspace)
    pairs = zip(suite.subjects, in_parallel(rows_of, suite.subjects, 2), strict=True)
    rows = {subject.name: changed for subject, changed in pairs if changed}
    if rows and any(made.engine_sha256 for made in run.builds):
        remember(suite.session.source)
    with storage.locked(workspace.references), storage.locked(store.folder):
        settled = settle(suite, run, changes, reason)
        records = store.files_of([record for record, _ in settled])
        storage.write_together(baseline_files(workspace, rows) | records)
    return settled


def _baselines(subject: Subject, findings: Sequence[Finding], reason: str) -> Iterator[Baseline]:
    """Each fit with its measured band."""
    trials = {
        f.case.name: list(filter(subject.supports, disturbed(f.case.request(), subject.nudges)))
        for f in findings
        if f.fit
        and f.fit.status in ("ok", "invalid", "nothing_free")
        and not f.case.request().malformed
    }
    refits = iter(subject.fit([trial for group in trials.values() for trial in group]))
    by_case = {name: [next(refits) for _ in group] for name, group in trials.items()}
    for finding in findings:
        assert finding.fit and finding.review
        baseline = baseline_of(
            finding.case, subject.provenance, finding.fit, finding.review, reason
        )
        yield replace(baseline, band=measure_band(finding.fit, by_case.get(baseline.case, ())))
