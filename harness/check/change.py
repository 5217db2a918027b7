"""Did it change? One fit against another of the same case."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness.check.measures import CODES, MEASURES, SETTINGS_TOLERANCE, Measure, settings_of
from harness.values.finding import Band, Baseline, Difference, Kind
from harness.values.fit import Fit
from harness.values.model import Model

SAME_OPTIMUM = 1e-6  # in logL
USUAL_ROUNDING = Band("the usual tolerances for another platform")
_UNCERTAINTY = {"std_errors", "covariance", "se_method"}
_STOP = {"termcode", "announced", "iterations"}


class Gap(NamedTuple):
    quantity: str
    expected: float | str | None
    observed: float | str | None
    allowed: float = 0.0


class Change(NamedTuple):
    differences: tuple[Difference, ...] = ()
    equal: bool = False  # to the tight tolerances
    band: Band | None = None  # the band that was allowed, on another platform
    rounding_sized: bool = False  # no larger than what rounding does to this case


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
    if expected.status != observed.status:
        gaps = [Gap("status", expected.outcome(), observed.outcome())]
    else:
        gaps = list(_gaps(model, expected, observed, band))
    kind = classify(expected.loglik, observed, gaps, expected.termcode)
    found = [Difference("baseline", kind, *gap) for gap in gaps]
    if expected.defaults and observed.defaults:  # a crash reports none
        before, now = settings_of(expected), settings_of(observed)
        found += [
            Difference("baseline", "settings", name, before.get(name, 0.0), now.get(name, 0.0))
            for name in (before | now if before != now else ())
            if not math.isclose(before.get(name, 0), now.get(name, 0), rel_tol=SETTINGS_TOLERANCE)
        ]
    return tuple(found)


def classify(loglik: float | None, fit: Fit, gaps: Sequence[Gap], termcode: int | None) -> Kind:
    """What kind of difference these gaps from an earlier logL and termcode amount to."""
    names = {gap.quantity.partition("[")[0] for gap in gaps}
    if fit.status == "invalid" and fit.termcode == 1 != termcode:
        return "false_convergence"
    if "status" in names or fit.status != "ok":
        return "fault"
    moved = "loglik" in names and loglik is not None and fit.loglik is not None
    if moved and abs(rise := (fit.loglik or 0) - (loglik or 0)) > SAME_OPTIMUM:
        return "higher_optimum" if rise > 0 else "lower_optimum"
    if names & _STOP:
        return "other_stop"
    return "uncertainty" if names <= _UNCERTAINTY else "other_estimates"


def _gaps(model: Model, expected: Fit, observed: Fit, band: Band | None) -> Iterator[Gap]:
    for name in CODES:
        wanted, found = getattr(expected, name), getattr(observed, name)
        reworded = name == "announced" and None in (wanted, found)
        if wanted != found and not reworded and not (band and found in band.choices.get(name, ())):
            yield Gap(name, wanted, found)
    for measure in MEASURES:
        distances = measure.distances(expected, observed)
        if (worst := max(distances)) > (tolerance := measure.tolerance(band)):
            yield _worst(model, measure, expected, observed, distances.index(worst), tolerance)


def _worst(
    model: Model, measure: Measure, expected: Fit, observed: Fit, index: int, tolerance: float
) -> Gap:
    wanted, found = measure.values(expected), measure.values(observed)
    if len(wanted) != len(found):
        return Gap(measure.name, f"{len(wanted)} values", f"{len(found)} values")
    names = model.parameter_names()
    if measure.name in ("estimates", "std_errors"):
        place = f"[{names[index]}]"
    elif measure.name == "covariance":
        place = f"[{names[index // len(names)]}, {names[index % len(names)]}]"
    else:
        place = f"[{index + 1}]" if measure.name == "residuals" else ""
    allowed = tolerance * measure.scales(expected, wanted)[index]
    return Gap(measure.name + place, wanted[index], found[index], allowed)
