"""The parts of a change that could alter what a user concludes, in order of weight."""

import math
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from harness.check.diff import REAL_GAIN
from harness.values.change import Change
from harness.values.fit import FITTED, Fit

CRITICAL_T = 1.96  # two-sided, at 5%
_MUCH_OF_AN_ERROR = 0.25  # a move, in standard errors
_MUCH_OTHER_ERROR = 1.1  # the ratio of two standard errors


class Weight(IntEnum):
    """From the heaviest."""

    FIT = 0
    SIGNIFICANCE = 1
    MOVE = 2
    CONVERGENCE = 3
    ERROR = 4
    LIKELIHOOD = 5


class Notable(NamedTuple):
    """One such part."""

    weight: Weight
    size: float  # compares it with others of its weight
    name: str  # of its quantity
    text: str
    part: str = ""  # of the model: its inputs, its ARMA factors, its mean or its forecasts


class Estimate(NamedTuple):
    """A coefficient, with its standard error if it has one."""

    value: float
    error: float | None

    @property
    def t_ratio(self) -> float | None:
        return self.value / self.error if self.error else None


def estimates_of(fit: Fit) -> dict[str, Estimate]:
    errors = fit.std_errors or [None] * len(fit.estimates)
    return dict(zip(fit.parameters, map(Estimate, fit.estimates, errors), strict=False))


def numbers_of(fit: Fit, name: str) -> list[float]:
    """An output's numbers, in which a word such as nan is a number again."""
    output = fit.outputs.get(name, ())
    return [] if isinstance(output, str) else [float(value) for value in output]


def box_cox(value: float, power: float) -> float:
    """The scale of a forecast's standard error. NaN where the value has no transform."""
    if power == 1:
        return value
    if not value > 0:
        return math.nan
    try:
        return (math.pow(value, power) - 1) / power if power else math.log(value)
    except OverflowError:
        return math.inf


def notables(change: Change) -> list[Notable]:
    old, new = change.old.fit, change.new.fit
    if (old.status in FITTED) != (new.status in FITTED):
        what = "a fit gained" if new.status in FITTED else "a fit lost"
        text = f"{what}: {old.in_words()} → {new.in_words()}"
        return [Notable(Weight.FIT, float(old.status in FITTED), "status", text)]
    found = [*_of_coefficients(old, new), *_of_forecasts(change), *_of_the_search(old, new)]
    differing = {difference.name for difference in change.differences}
    return sorted((notable for notable in found if notable.name in differing), key=heaviest_first)


def one_of_each_part(found: Sequence[Notable]) -> list[Notable]:
    """The first of each, so that thirty inputs do not hide the mean."""
    firsts: dict[str, Notable] = {}
    for notable in found:
        firsts.setdefault(notable.part, notable)
    return list(firsts.values())


def heaviest_first(notable: Notable) -> tuple[int, float]:
    return notable.weight, -notable.size


def _of_coefficients(old_fit: Fit, new_fit: Fit) -> Iterator[Notable]:
    before, now = estimates_of(old_fit), estimates_of(new_fit)
    for name in (name for name in now if name in before):
        old, new = before[name], now[name]
        if old.t_ratio is None or new.t_ratio is None or not (old.error and new.error):
            continue
        move = abs(new.value - old.value) / min(abs(old.error), abs(new.error))
        ratio = max(abs(old.error / new.error), abs(new.error / old.error))
        part = _part_of(name)
        t_ratios = f"t {old.t_ratio:.2f} → {new.t_ratio:.2f}"
        if move >= _MUCH_OF_AN_ERROR or ratio == 1:
            quantity, text = "estimates", f"{name}: {old.value:.4g} → {new.value:.4g}"
        else:
            quantity, text = "std_errors", f"error of {name}: {old.error:.3g} → {new.error:.3g}"
        is_significant = abs(new.t_ratio) > CRITICAL_T
        if is_significant != (abs(old.t_ratio) > CRITICAL_T):
            verdict = "now" if is_significant else "no longer"
            flip = f"{name} is {verdict} significant ({t_ratios})"
            yield Notable(Weight.SIGNIFICANCE, abs(new.t_ratio - old.t_ratio), quantity, flip, part)
        if move >= _MUCH_OF_AN_ERROR:
            yield Notable(
                Weight.MOVE, move, quantity, f"{text}, by {move:.2g} standard errors", part
            )
        elif ratio >= _MUCH_OTHER_ERROR:
            yield Notable(Weight.ERROR, ratio, quantity, f"{text} ({t_ratios})", part)


def _part_of(coefficient: str) -> str:
    if coefficient.startswith(("omega", "delta")):
        return "inputs"
    return "mean" if coefficient == "mu" else "ARMA"


def _of_forecasts(change: Change) -> Iterator[Notable]:
    """The step whose level moves most, and the one whose standard error does."""
    power = change.case.model.box_cox if change.case.model else 1.0
    old_levels, new_levels = _both(change, "forecast.level")
    old_errors, new_errors = _both(change, "forecast.level_std")
    steps = zip(old_levels, new_levels, old_errors, new_errors, strict=False)
    moves, ratios = [], []
    for step, (old, new, old_error, new_error) in enumerate(steps, 1):
        if not (old_error > 0 and new_error > 0):
            continue
        move = abs(box_cox(new, power) - box_cox(old, power)) / min(old_error, new_error)
        if move >= _MUCH_OF_AN_ERROR:
            text = f"forecast {step}: {old:.5g} → {new:.5g}, by {move:.2g} standard errors"
            moves.append(Notable(Weight.MOVE, move, "forecast.level", text, "forecast"))
        ratio = max(old_error / new_error, new_error / old_error)
        if ratio >= _MUCH_OTHER_ERROR:
            text = f"error of forecast {step}: {old_error:.3g} → {new_error:.3g}"
            ratios.append(Notable(Weight.ERROR, ratio, "forecast.level_std", text, "forecast"))
    for found in (moves, ratios):
        yield from sorted(found, key=heaviest_first)[:1]


def _both(change: Change, name: str) -> tuple[Sequence[float], Sequence[float]]:
    return numbers_of(change.old.fit, name), numbers_of(change.new.fit, name)


def _of_the_search(old: Fit, new: Fit) -> Iterator[Notable]:
    if old.termcode and new.termcode and old.converged != new.converged:
        verdict = "it now converges" if new.converged else "it no longer converges"
        text = f"{verdict}: termcode {old.termcode} → {new.termcode}"
        yield Notable(Weight.CONVERGENCE, float(old.converged), "termcode", text)
    if old.loglik is not None and new.loglik is not None:
        gain = new.loglik - old.loglik
        if abs(gain) > REAL_GAIN:
            text = f"logL: {old.loglik:.4f} → {new.loglik:.4f}"
            yield Notable(Weight.LIKELIHOOD, abs(gain), "loglik", text)
