"""From the data to the stationary series: Box–Cox, inputs, differences and the mean."""

import math
from collections.abc import Iterable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.values.model import Coefficient, Input, Model

Vector = NDArray[np.floating[Any]]


class Conventions(NamedTuple):
    """Exact by default; the engine's are its shortcuts."""

    pi: float = math.pi
    log_two_pi: float = math.log(2 * math.pi)
    response_lags: int | None = None  # where a δ(B) response is cut
    exact_easter: bool = True  # otherwise by the rule of 1900 to 2099
    closing_march: bool = True  # whether a series that ends in March has its half of an Easter


EXACT = Conventions()
ENGINE = Conventions(3.141592654, 1.837877066, 40, exact_easter=False, closing_march=False)


def polynomial(coefficients: Iterable[Coefficient], step: int = 1) -> Vector:
    """1 − c₁Bˢ − c₂B²ˢ − …, lowest power first."""
    values = [-c.value for c in coefficients]
    spread = np.zeros(len(values) * step + 1)
    spread[::step] = [1.0, *values]
    return spread


def product(polynomials: Iterable[Vector]) -> Vector:
    return reduce(np.convolve, polynomials, np.ones(1))


def divided(series: Vector, denominator: Vector) -> Vector:
    """series / denominator(B), started from zeros."""
    values = series.tolist()
    taps = [(lag, tap) for lag, tap in enumerate(denominator.tolist()) if lag and tap]
    for t in range(len(values) if taps else 0):
        for lag, tap in taps:
            if lag <= t:
                values[t] -= tap * values[t - lag]
    return np.array(values)


def difference_operator(model: Model) -> Vector:
    unit = [Coefficient(1.0)]
    factors = [polynomial(unit)] * model.differences
    factors += [polynomial(unit, model.period)] * model.yearly_differences
    for frequency in model.yearly_factors:
        cosine = math.cos(2 * math.pi * frequency / model.period)
        real_root = 2 * frequency in (0, model.period)
        factors.append(np.array([1.0, -cosine] if real_root else [1.0, -2 * cosine, 1.0]))
    return product(factors)


def transformed(model: Model) -> Vector:
    data, power = np.array(model.data), model.box_cox
    if power != 1:
        data = np.log(data) if power == 0 else (data**power - 1) / power
    return np.asarray(model.scale * data)


class Noise:
    """The series that the ARMA model describes, at any values of one model's parameters."""

    def __init__(self, model: Model, conventions: Conventions) -> None:
        self._lags = conventions.response_lags
        self._level = transformed(model)
        self._inputs = [_indicator(entry, model, conventions) for entry in model.inputs]
        self._difference = difference_operator(model)

    def at(self, model: Model) -> Vector:
        rest = self._level.copy()
        for response in self.responses(model):
            rest -= response
        return np.convolve(rest, self._difference, "valid") - model.mean.value

    def responses(self, model: Model) -> list[Vector]:
        """What each input adds to the transformed series."""
        return list(map(self._response, model.inputs, self._inputs))

    def _response(self, entry: Input, indicator: Vector) -> Vector:
        first, *later = entry.omega
        if not later and not entry.delta:
            return first.value * indicator
        weights = np.array([first.value, *(-c.value for c in later)])
        if entry.delta and self._lags is not None:
            padded = np.concatenate([weights, np.zeros(self._lags)])[: self._lags + 1]
            weights = divided(padded, polynomial(entry.delta))
        response = np.convolve(indicator, weights)[: len(indicator)]
        return divided(response, polynomial(entry.delta)) if self._lags is None else response


def _indicator(entry: Input, model: Model, conventions: Conventions) -> Vector:
    t = np.arange(1.0, len(model.data) + 1)
    since = t - 1 - entry.at
    angle = 2 * conventions.pi * entry.harmonic / model.period * t
    match entry.kind:
        case "impulse":
            return np.where(since == 0, 1.0, 0.0)
        case "compimp":
            return np.select([since == 0, since == 1], [1.0, -1.0])
        case "step":
            return np.where(since >= 0, 1.0, 0.0)
        case "ramp":
            return np.where(since >= 0, since + 1, 0.0)
        case "cos":
            return np.cos(angle)
        case "sin":
            return np.sin(angle)
        case "alter":
            return 1 - 2 * (t % 2)
        case "trend":
            return t
        case "easter":
            return _easter_months(model, conventions)
        case "regressor":
            return np.array(entry.values)


def _easter_months(model: Model, conventions: Conventions) -> Vector:
    """1 in the month of Easter; halves in March and April when it falls on 1 to 3 April."""
    elapsed, month = np.divmod(model.first_period - 1 + np.arange(len(model.data)), 12)
    year = model.first_year + elapsed
    # Gauss's rule. The engine has the terms of 1900 to 2099 for every century.
    century = year // 100 if conventions.exact_easter else 19
    moon = (19 * (year % 19) + 15 + century - century // 4 - (8 * century + 13) // 25) % 30
    weekday = (2 * (year % 4) + 4 * (year % 7) + 6 * moon + 4 + century - century // 4) % 7
    day_of_april = moon + weekday - 9
    april = np.select([day_of_april >= 4, day_of_april >= 1], [1.0, 0.5], 0.0)
    shares: Vector = np.select([month == 2, month == 3], [1 - april, april], 0.0)
    if not conventions.closing_march and shares[-1] == 0.5 and month[-1] == 2:
        shares[-1] = 0.0  # the engine fills in March's half only on reaching April
    return shares
