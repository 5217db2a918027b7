"""The quantities of a result, each with its scale and its two tolerances."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from operator import sub, truediv
from typing import Any, NamedTuple

from harness.values.checks import NAMED_CHECK
from harness.values.finding import Band
from harness.values.fit import FIELDS, LEAKS, OBSERVED, Fit
from harness.values.text import has_same_wording, is_same_answer

_TINY = 1e-300


# The distances of two texts that a package wrote. Rounding can change their digits and drawings.
_OTHER_DIGITS, OTHER_WORDS = 1e-7, 1.0

Scales = Callable[[Fit, Sequence[float]], Sequence[float]]


def _same_or_not(old: str, new: str) -> float:
    return 0.0 if is_same_answer(old, new) else math.inf


class Measure(NamedTuple):
    """A quantity of a result, and how closely two results must agree on it."""

    name: str
    tight: float  # on the baseline's platform, where only the engine can have changed
    rounding: float  # on another, unless the case has a wider band
    scales: Scales
    rounding_scales: Scales | None = None  # where another platform needs other scales
    text_distance: Callable[[str, str], float] = _same_or_not

    def values(self, fit: Fit) -> Sequence[Any]:
        value = fit.outputs.get(self.name) if "." in self.name else getattr(fit, self.name)
        return () if value is None else value if isinstance(value, tuple) else (value,)

    def tolerance(self, band: Band | None) -> float:
        return max(self.rounding, band.widths.get(self.name, 0)) if band else self.tight

    def scales_of(self, fit: Fit, band: Band | None) -> Sequence[float]:
        scales = self.rounding_scales if band and self.rounding_scales else self.scales
        return scales(fit, self.values(fit))

    def distances(self, old: Fit, new: Fit, band: Band | None = None) -> list[float]:
        """Each value's change over its scale. Infinite where the two differ in length."""
        before, now = self.values(old), self.values(new)
        if before == now:
            return [0.0]
        if len(before) != len(now):
            return [math.inf]
        scales = self.scales_of(old, band)
        if str in map(type, (*before, *now)):  # a text, or a word such as nan among numbers
            return list(map(self._distance, before, now, scales))
        return list(map(truediv, map(abs, map(sub, now, before)), scales))

    def _distance(self, before: Any, now: Any, scale: float) -> float:
        if isinstance(before, str) or isinstance(now, str):
            return self.text_distance(str(before), str(now))
        return float(abs(now - before) / scale)


def _by_wording(old: str, new: str) -> float:
    if is_same_answer(old, new):
        return 0.0
    return _OTHER_DIGITS if has_same_wording(old, new) else OTHER_WORDS


def _by_leaking_statement(old: str, new: str) -> float:
    return 0.0 if leaks_by_statement(old) == leaks_by_statement(new) else math.inf


def leaks_by_statement(leaks: object) -> Counter[str]:
    """The leaked blocks by the form of their allocation, which outlives a change of names."""
    blocks: Counter[str] = Counter()
    for count, statement in re.findall(r"^(\d+): (.*)", str(leaks), re.MULTILINE):
        blocks[re.sub(r"[A-Za-z_]\w*", "x", statement)] += int(count)
    return blocks


def _absolute(_: Fit, values: Sequence[float]) -> Sequence[float]:
    return [1.0] * len(values)


def _relative(floor: float) -> Callable[[Fit, Sequence[float]], Sequence[float]]:
    return lambda _, values: [abs(value) + floor for value in values]


def _likelihood(_: Fit, values: Sequence[float]) -> Sequence[float]:
    return [max(1.0, abs(value) / 1000) for value in values]


def _largest(_: Fit, values: Sequence[float]) -> Sequence[float]:
    numbers = (abs(value) for value in values if not isinstance(value, str))
    return [max(numbers, default=0) + _TINY] * len(values)


def _own(_: Fit, values: Sequence[float]) -> Sequence[float]:
    """A row may hold unlike quantities, so a large one must not hide a change in a small one."""
    return [_TINY if isinstance(value, str) else abs(value) + _TINY for value in values]


def _own_and_typical(_: Fit, values: Sequence[float]) -> Sequence[float]:
    """A value near zero may be all rounding error, which another platform changes entirely."""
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
        return Measure(name, 1e-8, 1e-6, _own, _own_and_typical)
    if name == LEAKS:
        return Measure(name, 0, 0, _absolute, text_distance=_by_leaking_statement)
    # Rounding can flip a printed digit, and a library's next version warns of other things.
    if name == "rewrite.seeds" or name.endswith(".library_warnings"):
        return Measure(name, 1e-8, math.inf, _largest)
    is_message = name.endswith((".text", ".warnings", ".stdout", ".exception"))
    if is_message or name.startswith(NAMED_CHECK):
        return Measure(name, 1e-8, 1e-6, _absolute, text_distance=_by_wording)
    return Measure(name, 1e-8, 1e-6, _largest)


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
