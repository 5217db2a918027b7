"""The verdict for one case on one build."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.check import pins
from harness.check import reference as history
from harness.check.change import Change
from harness.values.finding import (
    Against,
    Band,
    Baseline,
    Case,
    Difference,
    Finding,
    Pin,
    Review,
    Verdict,
    gravest,
)
from harness.values.fit import Fit

GAP_THAT_MATTERS = 1e-3  # between the engine's logL and the exact one


class Known(NamedTuple):
    """A pin of an accepted record."""

    bug: str
    pin: Pin


class Evidence(NamedTuple):
    fit: Fit
    bfgs_fit: Fit | None
    baseline: Baseline | None
    change: Change
    review: Review


class Explanation(NamedTuple):
    known: list[str]
    gone: list[str]
    unexplained: list[Pin]


def same_input(case: Case, baseline: Baseline) -> bool:
    """Line ends and comments are not the input; the model and its settings are."""
    if not case.model or case.settings != baseline.settings:
        return False
    return case.sha256 == baseline.input_sha256 or case.model.digest() == baseline.model_sha256


def judge(case: Case, build: str, evidence: Evidence, known: Sequence[Known]) -> Finding:
    fit, bfgs_fit, baseline, change, review = evidence
    comparable = baseline is not None and same_input(case, baseline)
    banded = change.band is not None and change.rounding_sized
    if case.reference_is_stale:
        note = "its reference was made from another input: restore the file, or unlist the run"
        return Finding(case, build, "input_changed", fit, baseline, review, note=note)

    found: dict[Against, Sequence[Difference]] = {
        "reference": history.against_reference(
            case, build, fit, bfgs_fit, change.band if banded else None
        ),
        "oracle": review.objections,
    }
    if comparable:
        found = {"baseline": change.differences, **found}
    if any(entry.pin.against == "exact" for entry in known):
        found["exact"] = exact_gap(fit, review)
    own_band = baseline.band if baseline and comparable else None
    explanation = explain(case, build, fit, found, known, change.band, own_band)

    verdict: Verdict = "known" if explanation.known else "agrees"
    bugs, note = explanation.known, ""
    if not comparable:
        verdict = "input_changed" if baseline else "new"
        note = "the input is not the baseline's" if baseline else "there is no baseline yet"
    elif explanation.unexplained:
        verdict, bugs = "regression", []
        if change.rounding_sized and change.differences:
            note = "no larger than rounding: reordered arithmetic in the engine would do this"
    elif explanation.gone and not banded:
        verdict, bugs, note = "fixed", explanation.gone, "the known difference has gone"
    differences = tuple(difference for group in found.values() for difference in group)
    return Finding(
        case,
        build,
        verdict,
        fit,
        baseline,
        review,
        differences,
        tuple(explanation.unexplained),
        tuple(dict.fromkeys(bugs)),
        banded and not change.differences,
        note,
    )


def explain(
    case: Case,
    build: str,
    fit: Fit,
    found: dict[Against, Sequence[Difference]],
    known: Sequence[Known],
    band_in_force: Band | None = None,
    own_band: Band | None = None,
) -> Explanation:
    """Each group of differences needs a pin of its own."""
    explanation = Explanation([], [], [])
    for against, differences in found.items():
        candidates = [entry for entry in known if entry.pin.against == against]
        matching = [entry for entry in candidates if pins.matches(entry.pin, case, fit)]
        if not differences:
            # A pinned fit that `accept` has made the baseline has not gone.
            stays = matching if against == "baseline" else []
            explanation.gone.extend(entry.bug for entry in candidates if entry not in stays)
            continue
        if against == "oracle":  # a record of one objection does not excuse another
            kind = gravest([difference.kind for difference in differences])
            matching = [entry for entry in matching if entry.pin.kind in (None, kind)]
        explanation.known.extend(entry.bug for entry in matching)
        if not matching:
            band = band_in_force if against == "baseline" else own_band
            explanation.unexplained.append(pins.make_pin(case, build, fit, differences, band))
    return explanation


def exact_gap(fit: Fit, review: Review) -> tuple[Difference, ...]:
    """Where the engine's shortcuts matter. Judged only where a record pins it."""
    returned = fit.placeholder_loglik if fit.status == "nothing_free" else fit.loglik
    exact = review.exact_loglik
    if returned is None or exact is None or abs(returned - exact) <= GAP_THAT_MATTERS:
        return ()
    return (Difference("exact", "wrong_value", "loglik", exact, returned, GAP_THAT_MATTERS),)
