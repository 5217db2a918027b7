"""Whether a known fault has gone. Its check must have run and passed: a crash ends no fault."""

from collections.abc import Iterable, Mapping, Sequence

from harness.check.better_or_worse import improvement
from harness.check.diff import USUAL_ROUNDING, diff
from harness.check.evidence import Evidence
from harness.values.checks import BASELINE, CheckStatus
from harness.values.fault import gravity
from harness.values.finding import Baseline, Finding, Occurrence


def has_gone(where: Occurrence, evidence: Evidence, checks: Mapping[str, CheckStatus]) -> bool:
    if evidence.stored and not evidence.baseline:
        return False  # another input says nothing of the fault
    if where.check == BASELINE:
        return _is_as_before(where, evidence, checks)
    return checks.get(where.check) == "passed"


def _is_as_before(where: Occurrence, evidence: Evidence, checks: Mapping[str, CheckStatus]) -> bool:
    """For a fault that no check sees, and that was let into the baseline."""
    baseline = evidence.baseline
    if not baseline or evidence.comparison.equal:
        return False
    if not baseline.before:
        return bool(improvement(evidence, checks))
    on_another_platform = evidence.comparison.band is not None or bool(evidence.like)
    tolerance = (baseline.band or USUAL_ROUNDING) if on_another_platform else None
    left = diff(baseline.before, evidence.fit, tolerance or "tight")
    if any(found.quantity == "status" for found in left):
        return False
    kinds = (found.kind for found in left if found.aspect == where.aspect)
    return all(gravity(kind) > gravity(where.kind) for kind in kinds)


def is_gone_everywhere(
    where: Occurrence, findings: Sequence[Finding], others: Iterable[Baseline]
) -> bool:
    """Whether no case has a general fault. `others` are the baselines that were not run."""
    for finding in findings:
        had_it = finding.baseline and finding.baseline.review.shows(where.fault)
        if finding.checks.get(where.check) == "failed":
            return False
        if had_it and finding.fit and not finding.passed(where.check):
            return False
    for baseline in others:
        was_reviewed = bool(baseline.review.version)
        if baseline.review.shows(where.fault) or not was_reviewed:
            return False
    return any(finding.passed(where.check) for finding in findings)
