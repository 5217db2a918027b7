"""Did it change? One fit against another of the same case."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from harness.check.measures import (
    CODES,
    MEASURES,
    SETTINGS_TOLERANCE,
    Measure,
    measures_of,
    settings_of,
)
from harness.values.fault import Aspect, Difference, Kind
from harness.values.finding import Band, Baseline
from harness.values.fit import FIELDS, SANITIZER, Fit
from harness.values.model import Model
from harness.values.outcome import Gap

SAME_OPTIMUM = 1e-6  # in logL
USUAL_ROUNDING = Band("the usual tolerances for another platform")
_UNCERTAINTY = {"std_errors", "covariance", "se_method"}
_STOP = {"termcode", "announced", "iterations"}
_OUR_NAMES = {"gnorm": "gradient_norm", "sgrad": "scaled_gradient", "cov_matrix": "covariance"}


class Mismatch(NamedTuple):
    """A difference before its kind is known."""

    quantity: str
    expected: float | str | None
    observed: float | str | None
    allowed: float = 0.0


class Change(NamedTuple):
    """A fit against its baseline."""

    differences: tuple[Difference, ...] = ()
    equal: bool = False  # to the tight tolerances
    band: Band | None = None  # the band that was allowed, on another platform
    rounding_sized: bool = False  # no larger than what rounding does to this case
    gap: Gap | None = None  # a control that it needs, and lacks


def against_baseline(model: Model, baseline: Baseline, fit: Fit, platform: str) -> Change:
    if not (tight := differences(model, baseline.fit, fit)):
        return Change(equal=True)
    band = baseline.band or USUAL_ROUNDING
    beyond = differences(model, baseline.fit, fit, band)
    if platform == baseline.platform:
        return Change(tight, rounding_sized=not beyond)
    return Change(beyond, band=band, rounding_sized=not beyond)


def differences(
    model: Model, expected: Fit, observed: Fit, band: Band | None = None
) -> tuple[Difference, ...]:
    found, moved_fields = _other_fields(expected, observed)
    if (expected.status, expected.ending) != (observed.status, observed.ending):
        status = Mismatch("status", expected.in_words(), observed.in_words())
        kind = classify(expected, observed, [status])
        aspect = "memory" if SANITIZER in observed.outputs else "fit"
        if not (found and observed.status == "unsupported"):
            found.insert(
                0, Difference("baseline", kind, *status, cast(Aspect, aspect), observed.ending)
            )
    else:
        by_aspect: dict[str, list[Mismatch]] = defaultdict(list)
        for mismatch in _mismatches(model, expected, observed, band):
            aspect, _, name = mismatch.quantity.partition("[")[0].rpartition(".")
            if name not in moved_fields:
                by_aspect[aspect.partition(".")[0] or "fit"].append(mismatch)
        found[:0] = [
            Difference("baseline", kind, *mismatch, aspect=cast(Aspect, aspect))
            for aspect, group in by_aspect.items()
            for kind in [classify(expected, observed, group) if aspect == "fit" else "other_output"]
            for mismatch in group
        ]
    found = found or _new_leak(expected, observed)
    if expected.defaults and observed.defaults:  # a crash reports none
        before, now = settings_of(expected), settings_of(observed)
        found += [
            Difference("baseline", "settings", name, before.get(name, 0.0), now.get(name, 0.0))
            for name in (before | now if before != now else ())
            if not math.isclose(before.get(name, 0), now.get(name, 0), rel_tol=SETTINGS_TOLERANCE)
        ]
    return tuple(found)


def classify(earlier: Fit, fit: Fit, mismatches: Sequence[Mismatch]) -> Kind:
    """What kind of difference these mismatches with an earlier fit amount to."""
    names = {mismatch.quantity.partition("[")[0].removeprefix("fit.") for mismatch in mismatches}
    if fit.status == "invalid" and fit.termcode == 1 != earlier.termcode:
        return "false_convergence"
    if "status" in names or fit.status not in ("ok", "nothing_free", "invalid"):
        return "fault"
    moved = "loglik" in names and earlier.loglik is not None and fit.loglik is not None
    if moved and abs(rise := (fit.loglik or 0) - (earlier.loglik or 0)) > SAME_OPTIMUM:
        return "higher_optimum" if rise > 0 else "lower_optimum"
    if names & _STOP:
        return "other_stop"
    if fit.status == "invalid":  # its numbers are no likelihood and no estimates
        return "other_output"
    # What one of the two does not give at all says nothing of its values.
    names -= {
        m.quantity.removeprefix("fit.")
        for m in mismatches
        if "0 values" in (m.expected, m.observed)
    } - _UNCERTAINTY
    return "uncertainty" if names and names <= _UNCERTAINTY else "other_estimates"


def _new_leak(expected: Fit, observed: Fit) -> list[Difference]:
    """The released engine leaks in every fit, so only more of it is a fault."""
    before, now = expected.leaked_blocks, observed.leaked_blocks
    same_path = (expected.loglik, expected.iterations) == (observed.loglik, observed.iterations)
    if before is None or now is None or now <= before or not same_path:
        return []
    quantity = "blocks left allocated"
    return [Difference("baseline", "other_output", quantity, before, now, 0, "memory", "a leak")]


def _other_fields(expected: Fit, observed: Fit) -> tuple[list[Difference], set[str]]:
    """One difference for all the fields that came or went, and their names."""
    texts = [str(fit.outputs.get(FIELDS, "")) for fit in (expected, observed)]
    if texts[0] == texts[1] or not all(texts):
        return [], set()
    before, now = (set(text.split()) for text in texts)
    gone, new = (", ".join(sorted(names)) for names in (before - now, now - before))
    mark = "; ".join(filter(None, (gone and f"gone: {gone}", new and f"new: {new}")))
    fields = Difference("baseline", "interface", "fields", gone or None, new or None, mark=mark)
    return [fields], (moved := before ^ now) | {_OUR_NAMES.get(name, name) for name in moved}


def _mismatches(
    model: Model, expected: Fit, observed: Fit, band: Band | None
) -> Iterator[Mismatch]:
    for name in CODES:
        wanted, found = getattr(expected, name), getattr(observed, name)
        if wanted != found and not (band and found in band.choices.get(name, ())):
            yield Mismatch(name, wanted, found)
    # Baselines of the first release have no outputs; a control stands in for them.
    outputs = expected.outputs and expected.outputs != observed.outputs
    for measure in measures_of(expected, observed) if outputs else MEASURES:
        distances = measure.distances(expected, observed)
        if (worst := max(distances)) > (tolerance := measure.tolerance(band)):
            yield _worst(model, measure, expected, observed, distances.index(worst), tolerance)


def _worst(
    model: Model, measure: Measure, expected: Fit, observed: Fit, index: int, tolerance: float
) -> Mismatch:
    wanted, found = measure.values(expected), measure.values(observed)
    if len(wanted) != len(found):
        return Mismatch(measure.name, f"{len(wanted)} values", f"{len(found)} values")
    names = model.parameter_names()
    if measure.name in ("estimates", "std_errors"):
        place = f"[{names[index]}]"
    elif measure.name == "covariance":
        place = f"[{names[index // len(names)]}, {names[index % len(names)]}]"
    else:
        place = f"[{index + 1}]" if len(wanted) > 1 else ""
    allowed = tolerance * measure.scales(expected, wanted)[index]
    return Mismatch(measure.name + place, wanted[index], found[index], allowed)
