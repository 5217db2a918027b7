"""Make today's fits the baselines: all of them with their records, or nothing."""

from collections.abc import Sequence

from msgspec.structs import replace

from harness.bank.baselines import baseline_files, baseline_of
from harness.bugs.store import Store
from harness.check.bands import disturbed, measure_band
from harness.commands.accept.preview import show_preview
from harness.commands.accept.records import Rows, settle
from harness.errors import EvidenceError, RefusedError, UsageError
from harness.parallel import in_parallel
from harness.report.documents import run_document
from harness.report.reply import Reply
from harness.subjects.subject import Subject
from harness.suite.suite import Suite
from harness.suite.text_diffs import with_text_diffs
from harness.values.finding import Baseline, Finding, Review
from harness.values.run import Run
from harness.values.text import visible

_CASES_AT_ONCE = 200
_OBSTACLES_SHOWN = 10


def accept(suite: Suite, reason: str | None, strict: bool) -> Reply:
    workspace = suite.session.workspace
    workspace.require_writable()
    run = suite.run(strict=strict)
    if lacking := [gap for gap in run.gaps if gap.weight == "blocking"]:
        raise EvidenceError(f"nothing was accepted: {lacking[0]}")
    run = with_text_diffs(suite, run, suite.subjects)
    changes = [finding for finding in run.findings if _changes_baseline(finding)]
    error: RefusedError | UsageError | None = _refusal(run)
    if error:
        settled = []
    elif not (reason and reason.strip()):
        error = UsageError("nothing was accepted: a reason is needed", "Add --reason TEXT.")
        settled = settle(suite, run, _new_rows(suite, run, "", bands=False), "")
    else:
        rows = _new_rows(suite, run, reason, bands=True)
        with workspace.locked():
            settled = settle(suite, run, rows, reason)
            files = Store(workspace).files_of([record for record, _ in settled])
            workspace.write_together({**baseline_files(workspace, rows), **files})

    accepted = replace(run, findings=() if error else tuple(changes))
    # What is left to judge is whether every case could be had.
    absent = replace(run, findings=tuple(f for f in run.findings if f.case.gap))
    outcome = replace(
        absent.outcome,
        compared=len(run.findings) - len(absent.findings),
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
    if not finding.fit:
        return finding.verdict == "missing"  # only a case whose input is gone loses its baseline
    if not finding.baseline:
        return True
    if finding.against("baseline") or finding.baseline.lacks_outputs_of(finding.fit):
        return True
    return finding.baseline.has_lost_reference(finding.case) or not finding.passed("baseline")


def _refusal(run: Run) -> RefusedError | None:
    if not (refused := [finding for finding in run.findings if finding.obstacle]):
        return None
    lines = [f"nothing was accepted, because of {len(refused)} result(s):"]
    for finding in refused[:_OBSTACLES_SHOWN]:
        lines.append(f"  {visible(finding.case.name)} on {finding.build}: {finding.obstacle}")
    if similar := sorted({bug for finding in refused for bug in finding.similar_bugs}):
        lines.append(f"On other cases, this check fails because of {' or '.join(similar)}.")
    rerun = run.rerun.command_on("run", [finding.build for finding in refused])
    return RefusedError(
        "\n".join(lines),
        f"If that is intended, `{rerun}` files it, and `fue-harness bugs accept` accepts it.",
    )


def _new_rows(suite: Suite, run: Run, reason: str, *, bands: bool) -> Rows:
    """The baselines that change, by build and case. None removes one."""

    def of(subject: Subject) -> dict[str, Baseline | None]:
        rows: dict[str, Baseline | None] = {}
        moved = []
        for finding in run.on(subject.name).findings:
            case, fit, review, old = finding.case, finding.fit, finding.review, finding.baseline
            if _changes_baseline(finding):
                rows[case.name] = None
                if fit and review:
                    moved.append(
                        (finding, baseline_of(case, subject.provenance, fit, review, reason))
                    )
            elif old and review and _is_renewed(old.review, review) and not finding.banded:
                rows[case.name] = replace(old, review=review)  # the same fit, by a newer oracle
        for start in range(0, len(moved), _CASES_AT_ONCE):
            some = moved[start : start + _CASES_AT_ONCE]
            renewed = _with_bands(subject, some) if bands else [row for _, row in some]
            rows |= {row.case: row for row in renewed}
        return rows

    pairs = zip(suite.subjects, in_parallel(of, suite.subjects, 2), strict=True)
    return {subject.name: rows for subject, rows in pairs if rows}


def _is_renewed(old: Review, new: Review) -> bool:
    return (old.version, old.checks()) != (new.version, new.checks())


def _with_bands(subject: Subject, moved: Sequence[tuple[Finding, Baseline]]) -> list[Baseline]:
    trials = []
    for finding, row in moved:
        request = finding.case.request()
        has_numbers = row.fit.status in ("ok", "invalid", "nothing_free") and not request.malformed
        copies = disturbed(request, subject.nudges) if has_numbers else []
        trials.append(list(filter(subject.supports, copies)))
    refits = iter(subject.fit([trial for group in trials for trial in group]))
    return [
        replace(row, band=measure_band(finding.fit or row.fit, [next(refits) for _ in group]))
        for (finding, row), group in zip(moved, trials, strict=True)
    ]
