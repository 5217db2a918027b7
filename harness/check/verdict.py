"""The verdict for one case on one build: a pure function of its evidence and the known faults."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from harness.check import reference
from harness.check.accuracy import gain_in_accuracy
from harness.check.better_or_worse import GAP_THAT_MATTERS, improvement, is_exact, obstacle
from harness.check.evidence import Evidence
from harness.check.gone import has_gone
from harness.check.known import KnownFaults, bugs_of
from harness.values.checks import BASELINE, EXACT, REFERENCE, CheckStatus
from harness.values.fault import Difference, Fault, gravest
from harness.values.finding import Band, ExpectedFailure, Finding, Occurrence, Verdict
from harness.values.outcome import Gap

UNSUPPORTED = Gap("case(s) were not fitted", "the engine lacks a feature", weight="stated")
OTHER_ERRORS = Gap(
    "runs' standard errors were not compared", "they come from another Hessian", weight="stated"
)
_ROUNDING = "no larger than rounding: reordered arithmetic in the engine would do this"

Failures = dict[Fault, Sequence[Difference]]  # the differences of each failed check


def judge(evidence: Evidence, known: KnownFaults) -> Finding:
    case, comparison = evidence.case, evidence.comparison
    own = known.on(case.name, evidence.build)
    of_its_twin = known.on(case.name, evidence.twin)
    listed = [*own, *of_its_twin, *known.on(case.name, evidence.like)]
    failures = _failures(evidence, listed)
    checks = _statuses(evidence, failures)
    gone = [entry for entry in own if has_gone(entry.where, evidence, checks)]

    # A change is never expected. It is shown where the input changed too, but is no fault there.
    differences = list(comparison.differences)
    unexcused = list(differences) if evidence.baseline else []
    unexplained = [_occurrence(evidence, gravest(unexcused).fault)] if unexcused else []
    expected = [entry for entry in own if entry not in gone and _is_a_loss(entry, evidence)]
    expected += [entry for entry in of_its_twin if evidence.shares and _is_a_loss(entry, evidence)]
    general_bugs: list[str] = []
    for fault, found in failures.items():
        everywhere = _expected_everywhere(evidence, known, fault)
        if everywhere:
            general_bugs += everywhere
            continue
        differences += found
        expecting = [entry for entry in listed if entry.where.is_of(fault)]
        if expecting:
            expected += expecting
        else:
            unexcused += found
            unexplained.append(_occurrence(evidence, fault))

    finding = Finding(
        case=case,
        build=evidence.build,
        verdict="agrees",
        fit=evidence.fit,
        baseline=evidence.stored,
        shares=evidence.shares,
        review=evidence.review,
        checks=checks,
        differences=tuple(differences),
        unexcused=tuple(unexcused),
        unexplained=tuple(unexplained),
        expected=tuple(expected),
        gone=tuple(gone),
        departure=_departure(evidence, listed),
        general_bugs=tuple(general_bugs),
        similar_bugs=_similar_bugs(evidence, known, unexcused),
        obstacle=case.broken_reference or obstacle(evidence, unexcused),
        banded=comparison.banded,
        gap=comparison.gap or _stated_gap(evidence),
    )
    verdict, note = _verdict(evidence, finding)
    if verdict == "fixed":
        bugs = bugs_of([*gone, *_general_faults_gone_here(finding, known)])
    else:
        bugs = () if verdict == "regression" else bugs_of(expected)
    return replace(finding, verdict=verdict, note=note, bugs=bugs)


def _verdict(evidence: Evidence, finding: Finding) -> tuple[Verdict, str]:
    case, baseline, comparison = evidence.case, evidence.baseline, evidence.comparison
    if case.broken_reference:
        return "input_changed" if case.reference else "missing", case.broken_reference
    if not evidence.stored and evidence.needs_baseline:
        return "new", "there is no baseline yet"
    if evidence.stored and not baseline:
        return "input_changed", "the input differs from the one that made the baseline"
    if baseline and baseline.rival:
        return "regression", "its baseline has a merge conflict"

    # Within a rounding band, a fault may come and go with the platform.
    fault_has_gone = bool(finding.gone) and not comparison.banded
    if fault_has_gone:
        better = "a known fault has gone"
    else:
        better = improvement(evidence, finding.checks) or gain_in_accuracy(evidence)
    if finding.unexcused and finding.obstacle:
        return "regression", ""
    if finding.unexcused and not better:
        return "regression", _ROUNDING if comparison.rounding_sized else ""
    if finding.unexcused:
        return "fixed", better
    if baseline and baseline.has_lost_reference(case):
        return "missing", "the reference run of this case is missing"
    if fault_has_gone:
        return "fixed", better
    if comparison.gap and comparison.is_blocked:
        return "unavailable", comparison.gap.reason
    return "known" if finding.expected else "agrees", ""


def _occurrence(evidence: Evidence, fault: Fault) -> Occurrence:
    return Occurrence(case=evidence.case.name, build=evidence.build, **fault._asdict())


def _is_a_loss(entry: ExpectedFailure, evidence: Evidence) -> bool:
    """Whether the baseline itself is what the record objects to."""
    if entry.where.check != BASELINE or not evidence.baseline:
        return False
    return evidence.baseline.before is not None or evidence.fit.status != "ok"


def _failures(evidence: Evidence, listed: Sequence[ExpectedFailure]) -> Failures:
    band = evidence.comparison.band if evidence.comparison.banded else None
    failures: Failures = {}
    for found in (_against_reference(evidence, band), _shortcut_effect(evidence, listed)):
        if found:
            failures[gravest(found).fault] = found
    objections = defaultdict(list)
    for objection in evidence.review.objections:
        objections[objection.fault].append(objection)
    return {**failures, **objections}


def _against_reference(evidence: Evidence, band: Band | None) -> Sequence[Difference]:
    errors = _errors_for_reference(evidence)
    case, arithmetic, fit = evidence.case, evidence.arithmetic, evidence.fit
    return reference.against_reference(case, arithmetic, fit, errors, band)


def _departure(evidence: Evidence, listed: Sequence[ExpectedFailure]) -> Occurrence | None:
    """How it differs from its reference with no band allowed, unless a record expects that."""
    if evidence.comparison.equal or any(entry.where.check == REFERENCE for entry in listed):
        return None
    found = _against_reference(evidence, None)
    return _occurrence(evidence, gravest(found).fault) if found else None


def _shortcut_effect(evidence: Evidence, listed: Sequence[ExpectedFailure]) -> Sequence[Difference]:
    """A shortcut is a fault where a record says so, or where the baseline did without it."""
    fit, review, baseline = evidence.fit, evidence.review, evidence.baseline
    was_exact = baseline and is_exact(baseline.fit, baseline.review)
    judged = was_exact or any(entry.where.check == EXACT for entry in listed)
    # Only a logL that is right by the engine's own formula shows what the formula costs.
    status = review.checks().get("fit.loglik")
    explained = status == "passed" or (fit.status == "nothing_free" and status != "failed")
    if not (judged and explained and is_exact(fit, review) is False):
        return ()
    values = (review.exact_loglik, fit.returned_loglik, GAP_THAT_MATTERS)
    return [Difference("exact", "wrong_value", "loglik", *values, check=EXACT)]


def _statuses(evidence: Evidence, failures: Failures) -> dict[str, CheckStatus]:
    checks, comparison = evidence.review.checks(), evidence.comparison
    if not evidence.baseline or comparison.is_blocked:
        checks[BASELINE] = "skipped"
    else:
        checks[BASELINE] = "failed" if comparison.differences else "passed"
    checks[EXACT] = "passed" if is_exact(evidence.fit, evidence.review) else "skipped"
    if evidence.case.reference:
        checks[REFERENCE] = "passed"
    checks.update(dict.fromkeys((fault.check for fault in failures), "failed"))
    return checks


def _expected_everywhere(evidence: Evidence, known: KnownFaults, fault: Fault) -> tuple[str, ...]:
    """The records that expect a fault in every case, unless this baseline was free of it."""
    if evidence.baseline and fault.check in evidence.baseline.review.passed:
        return ()
    return known.everywhere(fault)


def _similar_bugs(
    evidence: Evidence, known: KnownFaults, unexcused: Sequence[Difference]
) -> tuple[str, ...]:
    faults = {found.fault for found in unexcused if found.against == "oracle"}
    builds = (evidence.build, evidence.like)
    bugs = {bug for fault in faults for bug in known.similar(fault, builds)}
    return tuple(sorted(bugs))


def _general_faults_gone_here(finding: Finding, known: KnownFaults) -> list[ExpectedFailure]:
    """Those that the baseline has, and this result has not."""
    if not finding.baseline:
        return []
    had = [entry for entry in known.general if finding.baseline.review.shows(entry.where.fault)]
    return [entry for entry in had if finding.passed(entry.where.check)]


def _errors_for_reference(evidence: Evidence) -> Sequence[float] | None:
    if evidence.bfgs_fit:
        return evidence.bfgs_fit.std_errors
    past = evidence.case.reference
    return reference.comparable_errors(past.report, evidence.fit) if past else None


def _stated_gap(evidence: Evidence) -> Gap | None:
    if evidence.fit.status == "unsupported":
        return UNSUPPORTED
    wanted = reference.wants_bfgs_fit(evidence.case, evidence.arithmetic)
    return OTHER_ERRORS if wanted and _errors_for_reference(evidence) is None else None
