"""The numbers of a fit that are compared, each with its scale and its two tolerances."""

import math
import statistics
from collections.abc import Callable, Sequence
from operator import sub, truediv
from typing import Any, NamedTuple

from harness.values.finding import Band
from harness.values.fit import FIELDS, OBSERVED, Fit
from harness.values.text import is_same_answer

_TINY = 1e-300


class Measure(NamedTuple):
    """A quantity of a fit, and how closely two fits must agree on it."""

    name: str
    tight: float  # on the baseline's platform, where only the engine can have changed
    rounding: float  # on another, unless the case has a wider band
    scales: Callable[[Fit, Sequence[float]], Sequence[float]]

    def values(self, fit: Fit) -> Sequence[Any]:
        value = fit.outputs.get(self.name) if "." in self.name else getattr(fit, self.name)
        return () if value is None else value if isinstance(value, tuple) else (value,)

    def tolerance(self, band: Band | None) -> float:
        return max(self.rounding, band.widths.get(self.name, 0)) if band else self.tight

    def distances(self, expected: Fit, observed: Fit) -> list[float]:
        """Each value's change over its scale. Infinite where the two differ in length."""
        wanted, found = self.values(expected), self.values(observed)
        if wanted == found:
            return [0.0]
        if len(wanted) != len(found):
            return [math.inf]
        if str in map(type, (*wanted, *found)):  # words, such as nan, must be the same
            scales = self.scales(expected, wanted)
            return list(map(_distance_with_words, wanted, found, scales))
        return list(map(truediv, map(abs, map(sub, found, wanted)), self.scales(expected, wanted)))


def _distance_with_words(wanted: Any, found: Any, scale: float) -> float:
    if isinstance(wanted, str) or isinstance(found, str):
        return 0.0 if is_same_answer(str(wanted), str(found)) else math.inf
    return float(abs(found - wanted) / scale)


def _absolute(_: Fit, values: Sequence[float]) -> Sequence[float]:
    return [1.0] * len(values)


def _relative(floor: float) -> Callable[[Fit, Sequence[float]], Sequence[float]]:
    return lambda _, values: [abs(value) + floor for value in values]


def _likelihood(_: Fit, values: Sequence[float]) -> Sequence[float]:
    return [max(1.0, abs(value) / 1000) for value in values]


def _largest(_: Fit, values: Sequence[float]) -> Sequence[float]:
    numbers = (abs(value) for value in values if not isinstance(value, str))
    return [max(numbers, default=0) + _TINY] * len(values)


def _own_and_typical(_: Fit, values: Sequence[float]) -> Sequence[float]:
    """A row may hold unlike quantities, so a large one must not hide a change in a small one."""
    sizes = [0.0 if isinstance(value, str) else abs(value) for value in values]
    typical = statistics.median_low([size for size in sizes if size] or [_TINY])
    return [size + typical for size in sizes]


def _correlation(fit: Fit, _: Sequence[float]) -> Sequence[float]:
    return [abs(row * column) + _TINY for row in fit.std_errors for column in fit.std_errors]


LOGLIK = Measure("loglik", 1e-10, 1e-9, _likelihood)
ITERATIONS = Measure("iterations", 0, 0, _absolute)
ESTIMATES = Measure("estimates", 1e-8, 1e-6, _relative(0.01))
MEASURES = (
    LOGLIK,
    ITERATIONS,
    ESTIMATES,
    Measure("std_errors", 1e-7, 1e-3, _relative(_TINY)),
    Measure("covariance", 1e-7, 2e-3, _correlation),
    Measure("sigma2", 1e-9, 1e-6, _relative(_TINY)),
    Measure("residuals", 1e-8, 1e-6, _largest),
    Measure("aic", 2e-10, 2e-9, _likelihood),
    Measure("bic", 2e-10, 2e-9, _likelihood),
    Measure("gradient_norm", 1e-7, 1e-3, _relative(1e-3)),
    Measure("scaled_gradient", 1e-7, 1e-3, _relative(1e-3)),
    Measure("placeholder_loglik", 1e-10, 1e-9, _likelihood),
)
CODES = ("termcode", "announced", "se_method", "ifault")  # equal, or among a band's choices
SETTINGS_TOLERANCE = 1e-12


def measures_of(*fits: Fit) -> list[Measure]:
    """The measures of every fit, and one for each further output that these fits have."""
    names = dict.fromkeys(name for fit in fits for name in fit.outputs if name != FIELDS)
    return [*MEASURES, *map(_measure_of_output, names)]


def _measure_of_output(name: str) -> Measure:
    if name.startswith(OBSERVED):
        return Measure(name, 1e-8, 1e-6, _own_and_typical)
    # On another platform, a rounding can flip a printed digit.
    return Measure(name, 1e-8, math.inf if "printed" in name else 1e-6, _largest)


def settings_of(fit: Fit) -> dict[str, float]:
    """The three tolerances in force and the engine's own defaults."""
    used = {"macheps": fit.macheps, "gradtol": fit.gradtol, "steptol": fit.steptol}
    named = {name: value for name, value in used.items() if value is not None}
    return named | {f"default {name}": value for name, value in fit.defaults.items()}


def matching_digits(expected: float | None, observed: float | None) -> float | None:
    """Significant digits that agree, up to 16."""
    if expected is None or observed is None:
        return None
    size = max(abs(expected), abs(observed), _TINY)
    return min(16.0, max(0.0, -math.log10(max(abs(observed - expected) / size, 1e-16))))
