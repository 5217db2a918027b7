"""The baselines that today's results would become."""

from collections.abc import Sequence

from msgspec.structs import replace

from harness.bank.baselines import baseline_of
from harness.check.bands import disturbed, measure_band
from harness.check.diff import diff
from harness.errors import EvidenceError, RefusedError
from harness.parallel import in_parallel
from harness.subjects.subject import Subject
from harness.suite.suite import Suite
from harness.values.checks import BASELINE
from harness.values.finding import Baseline, Finding
from harness.values.run import Run
from harness.values.text import visible

NewBaselines = dict[str, dict[str, Baseline | None]]  # by build and case; None removes one

_CASES_AT_ONCE = 200
# Each start of Python orders a set of words anew, and two words have only two orders.
_RUNS_OF_A_SCRIPT = 6


def require_every_build(run: Run) -> None:
    for gap in run.gaps:
        if gap.weight == "blocking":
            raise EvidenceError(f"nothing was accepted: {gap}")


def is_stored_anew(finding: Finding) -> bool:
    """Whether `accept` would store its result, or remove its baseline."""
    baseline = finding.baseline
    if not finding.fit:
        return finding.verdict == "missing"  # only a case whose input is gone loses its baseline
    if not baseline or baseline.rival or baseline.has_lost_reference(finding.case):
        return True
    return not finding.passed(BASELINE) or (bool(baseline.format1) and not finding.shares)


def new_baselines(suite: Suite, findings: Sequence[Finding], reason: str) -> NewBaselines:
    """For these results, with their bands. It refuses one that does not repeat."""

    def of_build(subject: Subject) -> dict[str, Baseline | None]:
        own = [finding for finding in findings if finding.build == subject.name]
        baselines: dict[str, Baseline | None] = dict.fromkeys(f.case.name for f in own)
        kept = [finding for finding in own if not _loses_its_baseline(suite, finding)]
        _require_repeatable(subject, kept)
        for start in range(0, len(kept), _CASES_AT_ONCE):
            baselines |= _with_bands(subject, kept[start : start + _CASES_AT_ONCE], reason)
        if suite.held_to(subject.name):  # what such a case gave before is the shared baseline
            return {case: new and replace(new, before=None) for case, new in baselines.items()}
        return baselines

    stored = in_parallel(of_build, suite.subjects, 2)
    return {subject.name: new for subject, new in zip(suite.subjects, stored, strict=True) if new}


def renewed_reviews(suite: Suite, findings: Sequence[Finding]) -> NewBaselines:
    """The same results, where a newer oracle has other checks of them."""
    renewed: NewBaselines = {}
    for finding in findings:
        old, review = finding.baseline, finding.review
        if not (old and review) or is_stored_anew(finding) or finding.banded or finding.shares:
            continue
        if (old.review.version, old.review.checks()) != (review.version, review.checks()):
            as_stored = suite.session.baselines(finding.build)[finding.case.name]
            renewed.setdefault(finding.build, {})[finding.case.name] = replace(
                as_stored, review=review
            )
    return renewed


def _loses_its_baseline(suite: Suite, finding: Finding) -> bool:
    """A build that shares baselines gives up its own once it no longer differs."""
    shares_again = bool(suite.held_to(finding.build)) and _loss_has_gone(finding)
    return not finding.fit or shares_again


def _loss_has_gone(finding: Finding) -> bool:
    return any(entry.where.check == BASELINE for entry in finding.gone)


def _require_repeatable(subject: Subject, findings: Sequence[Finding]) -> None:
    """Otherwise the next run would blame an engine that has not changed."""
    answered = [f for f in findings if f.fit and not f.fit.ended_its_process]
    scripts = [finding for finding in answered if finding.case.script]
    for again in (answered, *[scripts] * (_RUNS_OF_A_SCRIPT - 1)):
        subject.restart()
        fits = subject.fit([finding.case.request() for finding in again])
        for finding, fit in zip(again, fits, strict=True):
            assert finding.fit
            differences = diff(finding.fit, fit)
            if differences:
                place = f"{visible(finding.case.name)} on {subject.name}"
                raise RefusedError(
                    f"nothing was accepted: {place} is not repeatable. "
                    f"A second run gave {differences[0]}",
                    "A result must not depend on the time, a path, or the order of a set.",
                )


def _with_bands(subject: Subject, findings: Sequence[Finding], reason: str) -> dict[str, Baseline]:
    trials = {}
    for finding in filter(_needs_a_new_band, findings):
        copies = disturbed(finding.case.request(), subject.nudges)
        trials[finding.case.name] = list(filter(subject.supports, copies))
    refits = iter(subject.fit([trial for group in trials.values() for trial in group]))
    baselines = {}
    for finding in findings:
        baseline = _baseline(subject, finding, reason)
        group = trials.get(finding.case.name)
        if group is not None:
            assert finding.fit
            baseline = replace(
                baseline, band=measure_band(finding.fit, [next(refits) for _ in group])
            )
        baselines[finding.case.name] = baseline
    return baselines


def _needs_a_new_band(finding: Finding) -> bool:
    assert finding.fit
    if finding.fit.status not in ("ok", "invalid", "nothing_free"):
        return False
    return not (finding.case.request().malformed or _has_same_numbers(finding))


def _has_same_numbers(finding: Finding) -> bool:
    """Whether at most its texts differ from the baseline's. Its band then stands."""
    old = finding.baseline
    if not (old and old.is_of(finding.case)) or old.rival or finding.banded or finding.shares:
        return False
    if old.format1 and finding.gap:  # it lacked some quantities, so its band does too
        return False
    return all(difference.diff for difference in finding.against("baseline"))


def _baseline(subject: Subject, finding: Finding, reason: str) -> Baseline:
    assert finding.fit and finding.review
    old = finding.baseline
    new = baseline_of(finding.case, subject.provenance, finding.fit, finding.review, reason)
    if not (old and old.is_of(finding.case)):
        return new
    if _has_same_numbers(finding):
        new = replace(new, band=old.band)
    if old.format1 and finding.passed(BASELINE):  # it is only converted, so its story stands
        story = {"reason": old.accepted.reason, "date": old.accepted.date, "bug": old.accepted.bug}
        new = replace(new, accepted=replace(new.accepted, **story))
    return new if _loss_has_gone(finding) else replace(new, before=old.before)
