"""Fit cases on one subject, and gather the evidence that `judge` needs."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from harness.check.diff import diff
from harness.check.evidence import Comparison, Evidence, against_baseline
from harness.check.known import KnownFaults
from harness.check.reference import wants_bfgs_fit
from harness.check.verdict import judge
from harness.format1 import results as format1
from harness.oracle.all_checks import ask_oracle
from harness.subjects.subject import Subject
from harness.suite.sequences import check_sequence
from harness.values.checks import ORACLE_VERSION
from harness.values.finding import Baseline, Case, Finding
from harness.values.fit import Fit, Request


def requests_for(subject: Subject, cases: Sequence[Case]) -> dict[tuple[str, bool], Request]:
    """The requests by case. The flag marks the second fit that a reference's errors may need."""
    requests = {(case.name, False): case.request() for case in cases if case.model}
    for case in cases:
        if wants_bfgs_fit(case, subject.arithmetic):
            requests[case.name, True] = case.request().with_settings(hessian="bfgs")
    return {key: request for key, request in requests.items() if subject.supports(request)}


def measure(
    subject: Subject,
    cases: Sequence[Case],
    baselines: Mapping[str, Baseline],
    thorough: bool,
) -> list[Evidence]:
    """Unless `thorough`, a result that wholly equals its baseline keeps the baseline's review."""
    made, requests = subject.provenance, requests_for(subject, cases)
    fits = dict(zip(requests, subject.fit(list(requests.values())), strict=True))
    results: list[Evidence] = []
    for case in cases:
        fit = fits[case.name, False]
        stored, comparison = _compared(case, baselines.get(case.name), fit, made.platform())
        review = None
        is_whole_and_equal = comparison.equal and not comparison.gap
        if stored and is_whole_and_equal and not thorough:
            review = stored.review if stored.review.version == ORACLE_VERSION else None
        review = review or ask_oracle(case.request(), fit)
        if case.settings.sequence is not None and not fit.ended_its_process:
            sequence = check_sequence(subject, case.request(), fit, case.settings.sequence)
            review = review.updated_by(sequence)
        evidence = Evidence(
            case=case,
            build=subject.name,
            arithmetic=subject.arithmetic,
            engine_sha256=made.engine_sha256,
            fit=fit,
            review=review,
            bfgs_fit=fits.get((case.name, True)),
            stored=stored,
            comparison=comparison,
        )
        results.append(evidence)
    return results


def _compared(
    case: Case, stored: Baseline | None, fit: Fit, platform: str
) -> tuple[Baseline | None, Comparison]:
    if not stored:
        return None, Comparison()
    gap = None
    if stored.format1:
        gap = None if format1.is_whole(stored.fit, fit) else format1.IN_PART
        stored = format1.completed_baseline(stored, fit)
    if not stored.is_of(case):
        return stored, Comparison(diff(stored.fit, fit))
    return stored, against_baseline(stored, fit, platform)._replace(gap=gap)


def judge_alone(subject: Subject, cases: Sequence[Case], known: KnownFaults) -> list[Finding]:
    """Judge with no baseline and no reference. Only faults that every case shows are excused."""
    bare = [replace(case, reference=None, broken_reference="") for case in cases]
    general = KnownFaults(known.general, known.on_record)
    return [judge(evidence, general) for evidence in measure(subject, bare, {}, True)]
