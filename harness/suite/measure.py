"""Fit cases on one subject, and gather the evidence that `judge` needs."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from harness.check.change import Change, against_baseline
from harness.check.evidence import Evidence, same_input
from harness.check.known import KnownFaults
from harness.check.reference import wants_bfgs_fit
from harness.check.verdict import judge
from harness.oracle.all_checks import ask_oracle
from harness.subjects.subject import Subject
from harness.suite.state import FirstFit, check_state
from harness.values.checks import ORACLE_VERSION
from harness.values.finding import Baseline, Case, Finding, Review
from harness.values.fit import Request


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
    state: bool = True,
) -> list[Evidence]:
    """Unless `thorough`, a fit that equals its baseline keeps the baseline's review."""
    made, requests = subject.provenance, requests_for(subject, cases)
    fits = dict(zip(requests, subject.fit(list(requests.values())), strict=True))
    results: list[Evidence] = []
    unsettled: dict[str, FirstFit] = {}
    for case in cases:
        fit, stored, change = fits[case.name, False], baselines.get(case.name), Change()
        if stored and same_input(case, stored):
            change = against_baseline(case.request().model, stored, fit, made.platform())
        review = None
        if stored and change.equal and stored.review.version == ORACLE_VERSION and not thorough:
            review = stored.review
        # Equal answers from one process each say nothing of the state in another source.
        is_settled = review and stored and stored.engine_sha256 == made.engine_sha256
        if state and not is_settled and not case.script:
            unsettled[case.name] = FirstFit(case.request(), fit)
        evidence = Evidence(
            case=case,
            build=subject.name,
            arithmetic=subject.arithmetic,
            engine_sha256=made.engine_sha256,
            fit=replace(fit, calls=None) if fit.calls else fit,
            review=review or ask_oracle(case.request(), fit),
            bfgs_fit=fits.get((case.name, True)),
            stored=stored,
            change=change,
        )
        results.append(evidence)
    checked = check_state(subject, unsettled)
    return [_with_review(result, checked.get(result.case.name)) for result in results]


def _with_review(evidence: Evidence, more: Review | None) -> Evidence:
    return replace(evidence, review=evidence.review.updated_by(more)) if more else evidence


def judge_alone(
    subject: Subject, cases: Sequence[Case], known: KnownFaults, state: bool = True
) -> list[Finding]:
    """Judge with no baseline and no reference. Only faults that every case shows are excused."""
    bare = [replace(case, reference=None, broken_reference="") for case in cases]
    general = KnownFaults(known.general)
    return [judge(evidence, general) for evidence in measure(subject, bare, {}, True, state)]
