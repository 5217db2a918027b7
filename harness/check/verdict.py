"""The verdict for one case on one build."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from harness.check import fixes, pins, reference
from harness.check.change import Change
from harness.check.fixes import bugs_of
from harness.check.pins import Observation
from harness.values.fault import Against, Difference, Fault, gravest
from harness.values.finding import Baseline, Case, Finding, Known, Pin, Review
from harness.values.fit import Fit
from harness.values.outcome import Gap

GAP_THAT_MATTERS = 1e-3  # between the engine's logL and the exact one
OTHER_ERRORS = Gap(
    "runs' standard errors were not compared", "they come from another Hessian", weight="stated"
)
UNSUPPORTED = Gap("case(s) were not fitted", "the engine lacks a feature", weight="stated")


class Evidence(Struct, frozen=True, kw_only=True):
    """All that was measured about one case on one build."""

    case: Case
    build: str
    fit: Fit
    review: Review
    arithmetic: str | None = None
    engine_sha256: str = ""
    bfgs_fit: Fit | None = None
    baseline: Baseline | None = None
    change: Change = Change()
    needs_baseline: bool = True


class _Group(NamedTuple):
    """Differences that one pin excuses together."""

    against: Against
    fault: Fault
    differences: Sequence[Difference]


def same_input(case: Case, baseline: Baseline) -> bool:
    """Line ends and comments are not the input; the model and its settings are."""
    if not case.model or case.settings != baseline.settings:
        return False
    same_file = case.sha256 == baseline.input_sha256
    return same_file or (bool(case.model.data) and case.model.digest() == baseline.model_sha256)


def judge(evidence: Evidence, known: Sequence[Known]) -> Finding:
    """`known` may hold the pins of the build whose arithmetic a program has."""
    finding, change = _against_records(evidence, known), evidence.change
    case, baseline = finding.case, finding.baseline
    if note := case.broken_reference:
        stale = "input_changed" if case.reference else "missing"
        return replace(finding, verdict=stale, note=note, unexcused=(), unexplained=())
    if baseline and not same_input(case, baseline):
        return replace(finding, verdict="input_changed", note="the input is not the baseline's")
    if not baseline and evidence.needs_baseline:
        return replace(finding, verdict="new", note="there is no baseline yet")
    if finding.unexcused and fixes.follows_from_a_fix(finding):
        return fixes.as_fixed(finding, bugs_of(finding.gone))
    if finding.unexcused:
        rounding = change.rounding_sized and change.differences
        note = "no larger than rounding: reordered arithmetic in the engine would do this"
        bugs = bugs_of(finding.moved)
        return replace(finding, verdict="regression", bugs=bugs, note=note if rounding else "")
    reference_sha256 = case.reference and case.reference.sha256
    if baseline and baseline.reference_sha256 not in (None, reference_sha256):
        return replace(finding, verdict="missing", note="the baseline's reference has gone")
    if finding.gone:
        return fixes.as_fixed(finding, bugs_of(finding.gone))
    if change.gap and change.gap.weight != "stated":
        return replace(finding, verdict="unavailable", note=change.gap.reason)
    return finding


def _against_records(evidence: Evidence, known: Sequence[Known]) -> Finding:
    """Sort the differences into those that stand as pinned, that moved, and that are new."""
    case, fit, baseline, change = evidence.case, evidence.fit, evidence.baseline, evidence.change
    comparable = baseline if baseline and same_input(case, baseline) else None
    seen = Observation(case, evidence.build, evidence.engine_sha256, fit, comparable)
    groups = list(_groups(evidence, known))
    own = [entry for entry in known if entry.pin.build == evidence.build]
    standing: list[Known] = []
    fresh: list[Difference] = []
    shifted: list[Difference] = []
    unexplained, moved = [], []
    for group in groups:
        alike = [entry for entry in known if _is_of(entry.pin, group, seen)]
        standing += (excuses := [entry for entry in alike if pins.matches(entry.pin, seen)])
        if excuses and all(entry.bug for entry in excuses):
            continue
        pin = pins.make_pin(seen, group.against, group.fault)
        owners = excuses or [e for e in alike if e in own and e.pin.against != "baseline"]
        moved += [Known(owner.bug, pin) for owner in owners[:1]]
        if not excuses:
            (shifted if owners else fresh).extend(group.differences)
            unexplained.append(pin)
    banded, gone = change.band is not None and not change.differences, []
    for entry in own:
        if any(_is_of(entry.pin, group, seen) for group in groups):
            continue
        # A pinned fit that `accept` has made the baseline has not gone; without an answer,
        # it does not agree either.
        if not (entry.pin.against == "baseline" and pins.matches(entry.pin, seen)):
            gone += [] if banded else [entry]
        elif fit.status != "ok":
            standing.append(entry)
    return Finding(
        case=case,
        build=evidence.build,
        verdict="known" if standing else "agrees",
        fit=fit,
        baseline=baseline,
        review=evidence.review,
        differences=tuple(d for group in groups for d in group.differences),
        unexcused=tuple(fresh or shifted),  # a known fault that moved is a side effect
        unexplained=tuple(unexplained),
        moved=tuple(moved),
        gone=tuple(gone),
        bugs=bugs_of(standing),
        banded=banded,
        gap=change.gap or _stated_gap(evidence),
    )


def _groups(evidence: Evidence, known: Sequence[Known]) -> Iterator[_Group]:
    """One for each objection of the oracle, and one for each other source."""
    case, fit, change = evidence.case, evidence.fit, evidence.change
    band = None if change.differences else change.band
    errors = _errors_for_reference(evidence)
    pinned_exact = any(entry.pin.against == "exact" for entry in known)
    sources: dict[Against, Sequence[Difference]] = {
        "baseline": change.differences,
        "reference": reference.against_reference(case, evidence.arithmetic, fit, errors, band),
        "exact": shortcut_effect(fit, evidence.review) if pinned_exact else (),
    }
    for against, found in sources.items():
        if found:
            kind = gravest(difference.kind for difference in found)
            yield _Group(against, next(d.fault for d in found if d.kind == kind), found)
    objections = defaultdict(list)
    for objection in evidence.review.objections:
        objections[objection.fault].append(objection)
    yield from (_Group("oracle", fault, found) for fault, found in objections.items())


def _is_of(pin: Pin, group: _Group, seen: Observation) -> bool:
    if pin.against != group.against:
        return group.against == "oracle" and pins.predates(pin, group.fault)
    return pin.against != "oracle" or pins.describes(pin, group.fault, seen)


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


def shortcut_effect(fit: Fit, review: Review) -> tuple[Difference, ...]:
    """Where the engine's shortcuts matter. Judged only where a record pins it."""
    returned = fit.placeholder_loglik if fit.status == "nothing_free" else fit.loglik
    exact = review.exact_loglik
    if returned is None or exact is None or abs(returned - exact) <= GAP_THAT_MATTERS:
        return ()
    return (Difference("exact", "wrong_value", "loglik", exact, returned, GAP_THAT_MATTERS),)
