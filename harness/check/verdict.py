"""The verdict for one case on one build: a pure function of its evidence and the known faults."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from harness.check import pins, reference
from harness.check.accuracy import gain_in_accuracy
from harness.check.better_or_worse import GAP_THAT_MATTERS, improvement, is_exact, obstacle
from harness.check.evidence import Evidence
from harness.check.known import KnownFaults, bugs_of
from harness.values.checks import BASELINE, EXACT, REFERENCE, CheckStatus
from harness.values.fault import Difference, Fault, gravest
from harness.values.finding import Finding, Known, Pin, Verdict
from harness.values.outcome import Gap

UNSUPPORTED = Gap("case(s) were not fitted", "the engine lacks a feature", weight="stated")
OTHER_ERRORS = Gap(
    "runs' standard errors were not compared", "they come from another Hessian", weight="stated"
)
OLD_BASELINES = Gap(
    "case(s) were compared only in part",
    "their baselines lack some outputs",
    "Run `fue-harness accept` on an engine that you trust.",
    "stated",
)
_ROUNDING = "no larger than rounding: reordered arithmetic in the engine would do this"

Failures = dict[Fault, Sequence[Difference]]  # one pin excuses the differences of one fault


@dataclass
class _Sorted:
    """The failed checks of a result, by what the records say of them."""

    standing: list[Known] = field(default_factory=list)  # exactly as pinned
    moved: list[Known] = field(default_factory=list)  # pinned, with other values
    unexplained: list[Pin] = field(default_factory=list)  # in no record
    unexcused: list[Difference] = field(default_factory=list)  # the differences of those


def judge(evidence: Evidence, known: KnownFaults) -> Finding:
    own = pins.of_this_input(evidence, known.on(evidence.case.name, evidence.build))
    failures = _failures(evidence, own)
    checks = _statuses(evidence, failures)
    general = {fault: _excused_everywhere(evidence, known, fault) for fault in failures}
    failures = {fault: found for fault, found in failures.items() if not general[fault]}
    found = _sort(evidence, failures, own, _borrowed(evidence, known))
    objections = {d.fault for d in found.unexcused if d.against == "oracle"}
    similar = (bug for fault in objections for bug in known.anywhere(fault, [evidence.build]))
    finding = Finding(
        case=evidence.case,
        build=evidence.build,
        verdict="agrees",
        fit=evidence.fit,
        baseline=evidence.stored,
        review=evidence.review,
        checks=checks,
        differences=tuple(d for group in failures.values() for d in group),
        unexcused=tuple(found.unexcused),
        unexplained=tuple(found.unexplained),
        moved=tuple(found.moved),
        gone=tuple(pins.gone(evidence, own, failures, checks)),
        general_bugs=tuple(bug for bugs in general.values() for bug in bugs),
        similar_bugs=tuple(sorted(set(similar))),
        obstacle=evidence.case.broken_reference or obstacle(evidence, found.unexcused),
        banded=evidence.change.banded,
        gap=evidence.change.gap or _stated_gap(evidence),
    )
    verdict, note = _verdict(evidence, finding, found.standing)
    if verdict == "fixed":
        bugs = bugs_of([*finding.gone, *_gone_here(finding, known)])
    else:
        bugs = bugs_of(found.moved if verdict == "regression" else found.standing)
    return replace(finding, verdict=verdict, note=note, bugs=bugs)


def _verdict(
    evidence: Evidence, finding: Finding, standing: Sequence[Known]
) -> tuple[Verdict, str]:
    case, baseline, change = evidence.case, evidence.baseline, evidence.change
    if case.broken_reference:
        return "input_changed" if case.reference else "missing", case.broken_reference
    if not evidence.stored and evidence.needs_baseline:
        return "new", "there is no baseline yet"
    if evidence.stored and not baseline:
        return "input_changed", "the input differs from the one that made the baseline"
    if finding.gone:
        better = "a known fault has gone"
    else:
        better = improvement(evidence, finding.checks) or gain_in_accuracy(evidence)
    if finding.unexcused:
        if better and not finding.obstacle:
            return "fixed", better
        only_rounding = change.rounding_sized and not finding.obstacle
        return "regression", _ROUNDING if only_rounding else ""
    if finding.moved and not change.differences:
        return "regression", "a known fault now gives values that differ from its record's"
    if baseline and baseline.has_lost_reference(case):
        return "missing", "the reference run of this case is missing"
    if finding.gone:
        return "fixed", f"{better}; `bugs close` closes its record" if evidence.held_to else better
    if change.gap:
        return "unavailable", change.gap.reason
    return "known" if standing else "agrees", ""


def _failures(evidence: Evidence, own: Sequence[Known]) -> Failures:
    case, fit, change = evidence.case, evidence.fit, evidence.change
    band = change.band if change.banded else None
    errors = _errors_for_reference(evidence)
    whole = (
        change.differences,
        reference.against_reference(case, evidence.arithmetic, fit, errors, band),
        _shortcut_effect(evidence, own),
    )
    objections = defaultdict(list)
    for objection in evidence.review.objections:
        objections[objection.fault].append(objection)
    return {**{gravest(found).fault: found for found in whole if found}, **objections}


def _shortcut_effect(evidence: Evidence, own: Sequence[Known]) -> Sequence[Difference]:
    """A shortcut is a fault where a record says so, or where the baseline did without it."""
    fit, review, baseline = evidence.fit, evidence.review, evidence.baseline
    was_exact = baseline and is_exact(baseline.fit, baseline.review)
    judged = was_exact or any(entry.pin.check == EXACT for entry in own)
    # Only a logL that is right by the engine's own formula shows what the formula costs.
    status = review.checks().get("fit.loglik")
    explained = status == "passed" or (fit.status == "nothing_free" and status != "failed")
    if not (judged and explained and is_exact(fit, review) is False):
        return ()
    values = (review.exact_loglik, fit.returned_loglik, GAP_THAT_MATTERS)
    return [Difference("exact", "wrong_value", "loglik", *values, check=EXACT)]


def _statuses(evidence: Evidence, failures: Failures) -> dict[str, CheckStatus]:
    checks = evidence.review.checks()
    checks[BASELINE] = "passed" if evidence.baseline and not evidence.change.gap else "skipped"
    checks[EXACT] = "passed" if is_exact(evidence.fit, evidence.review) else "skipped"
    if evidence.case.reference:
        checks[REFERENCE] = "passed"
    checks.update(dict.fromkeys((fault.check for fault in failures), "failed"))
    return checks


def _excused_everywhere(evidence: Evidence, known: KnownFaults, fault: Fault) -> tuple[str, ...]:
    """The records that excuse a fault in every case, unless this baseline was free of it."""
    if evidence.baseline and fault.check in evidence.baseline.review.passed:
        return ()
    return known.everywhere(fault)


def _gone_here(finding: Finding, known: KnownFaults) -> list[Known]:
    """The general pins whose fault the baseline has, and this result has not."""
    before = finding.baseline.review if finding.baseline else None
    return [
        entry
        for entry in known.general
        if before and before.shows(entry.pin.fault) and finding.passed(entry.pin.check)
    ]


def _borrowed(evidence: Evidence, known: KnownFaults) -> list[Known]:
    """The pins of the build whose baselines this one shares, or whose arithmetic a program has."""
    if (build := evidence.held_to or evidence.arithmetic or "sse2") == evidence.build:
        return []
    entries = pins.of_this_input(evidence, known.on(evidence.case.name, build))
    return [entry for entry in entries if evidence.held_to or entry.pin.check != BASELINE]


def _sort(
    evidence: Evidence, failures: Failures, own: Sequence[Known], borrowed: Sequence[Known]
) -> _Sorted:
    found = _Sorted()
    for fault, differences in failures.items():
        alike = [entry for entry in (*own, *borrowed) if pins.covers(entry.pin, fault)]
        if exact := [entry for entry in alike if pins.matches(entry.pin, evidence)]:
            found.standing += exact
            continue
        pin = pins.make_pin(evidence, differences)
        # Another difference from the baseline is another fault, and not a known one that moved.
        owners = [entry for entry in alike if entry in own and entry.pin.check != BASELINE]
        if owners:
            found.moved.append(Known(owners[0].bug, pin))
        else:
            found.unexplained.append(pin)
            found.unexcused += differences
    if evidence.fit.status != "ok":  # a loss that has become the baseline is still a loss
        found.standing += [entry for entry in own if pins.is_baseline(entry.pin, evidence)]
    return found


def _errors_for_reference(evidence: Evidence) -> Sequence[float] | None:
    if evidence.bfgs_fit:
        return evidence.bfgs_fit.std_errors
    past = evidence.case.reference
    return reference.comparable_errors(past.report, evidence.fit) if past else None


def _stated_gap(evidence: Evidence) -> Gap | None:
    fit, baseline = evidence.fit, evidence.baseline
    if fit.status == "unsupported":
        return UNSUPPORTED
    if baseline and baseline.lacks_outputs_of(fit):
        return OLD_BASELINES
    wanted = reference.wants_bfgs_fit(evidence.case, evidence.arithmetic)
    return OTHER_ERRORS if wanted and _errors_for_reference(evidence) is None else None
