"""Forecasts as the exact conditional mean of a Gaussian series, with errors from ψ weights.

The errors are asymptotic, as the package documents. Off the Box–Cox scale they follow by the delta
method. A change in per cent is 100 times that of the logarithm.
"""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from harness.oracle import arma
from harness.oracle.noise import (
    EXACT,
    Conventions,
    Noise,
    Vector,
    difference_operator,
    divided,
    transformed,
)
from harness.oracle.slips import FIRST_YEAR, LEVEL_UNITS, PERCENT, Slips
from harness.values.model import Coefficient, Model
from harness.values.package import Forecast

MAX_OBSERVATIONS = 3_000  # of a model with an MA part, whose covariance is solved whole


class Prediction(NamedTuple):
    """A forecast on the Box–Cox scale, without the rescaling factor."""

    path: Vector  # the observations, and then the forecasts
    weights: Vector  # σψ₀, σψ₁, …: one for each step


def forecast(model: Model, variance: float, steps: int) -> Forecast:
    """At the model's own values. Each regressor must have values up to the last step."""
    return columns(model, predict(model, variance, steps))


def predict(
    model: Model,
    variance: float,
    steps: int,
    conventions: Conventions = EXACT,
    innovations: Conventions | None = None,
) -> Prediction:
    """`innovations` are the conventions of the past innovations, if another engine made those."""
    count = len(model.data)
    ar, ma = arma.operators(model, conventions.pi)
    difference = difference_operator(model)
    effect = _effect_of_inputs(model, count + steps, conventions)
    past = transformed(model)
    noise = past - effect[:count]
    behind = past - _effect_of_inputs(model, count, innovations) if innovations else noise
    stationary = np.convolve(noise, difference, "valid") - model.mean.value
    behind = np.convolve(behind, difference, "valid") - model.mean.value
    ahead = _stationary_forecast(ar, ma, stationary, behind, steps) + model.mean.value
    future = _continued(noise, difference, ahead) + effect[count:]

    impulse = np.concatenate([ma, np.zeros(steps)])[:steps]
    weights = divided(divided(impulse, ar), difference) * np.sqrt(variance)
    return Prediction(np.concatenate([past, future]) / model.scale, weights / model.scale)


def columns(model: Model, prediction: Prediction, slips: Slips = frozenset()) -> Forecast:
    """What a forecast reports. NaN stands for a figure that does not exist."""
    path, weights = prediction
    steps, power = len(weights), model.box_cox
    level = levels(model, path[-steps:])
    # Row h has the weight of each future innovation in the error of step h.
    step = np.arange(steps)
    errors = np.tril(weights[step[:, None] - step])
    level_std = np.linalg.norm(errors, axis=1)
    if LEVEL_UNITS not in slips:
        level_std *= abs(level) ** (1 - power)
    if PERCENT not in slips and power:
        errors /= np.where(level > 0, level, np.nan)[:, None] ** power
    vectors = [level, level_std]
    for lag in (1, model.period):
        of_change = errors.copy()
        of_change[lag:] -= errors[:-lag]
        vectors.append(changes(model, path, lag, slips)[-steps:])
        vectors.append(100 * np.linalg.norm(of_change, axis=1))
    return Forecast(*(tuple(vector.tolist()) for vector in vectors))


def changes(model: Model, path: Vector, lag: int, slips: Slips, since_zero: bool = False) -> Vector:
    """In per cent, at each date of a path on the Box–Cox scale.

    With the slip, a value before the first is taken to be the first, or else zero.
    """
    if PERCENT not in slips and model.box_cox:
        path = np.log(levels(model, path))
    before = np.nan
    if FIRST_YEAR in slips:
        before = 0.0 if since_zero else path[0]
    earlier = np.concatenate([np.full(lag, before), path])[: len(path)]
    return np.asarray(100 * (path - earlier))


def levels(model: Model, path: Vector) -> Vector:
    """The inverse of the Box–Cox transform. NaN where no level has that transform."""
    power = model.box_cox
    if power in (0, 1):
        return path if power else np.asarray(np.exp(path))
    base = power * path + 1
    size = abs(base) ** (1 / power)
    # Only an odd power of a series with negative values can be negative.
    is_signed = power % 2 == 1 and min(model.data) < 0
    return np.where(base < 0, -size if is_signed else np.nan, size)


def _effect_of_inputs(model: Model, count: int, conventions: Conventions) -> Vector:
    """Minus the noise of a series of zeros."""
    if any(entry.kind == "regressor" and len(entry.values) < count for entry in model.inputs):
        raise ValueError("a regressor has no values for the steps of the forecast")
    empty = Model(
        (0.0,) * count,
        model.period,
        first_period=model.first_period,
        first_year=model.first_year,
        inputs=tuple(replace(entry, values=entry.values[:count]) for entry in model.inputs),
        mean=Coefficient(0.0, free=False),
    )
    return -Noise(empty, conventions).at(empty)


def _stationary_forecast(
    ar: Vector, ma: Vector, series: Vector, behind: Vector, steps: int
) -> Vector:
    """After its first p values, φ(B)w is a moving average, which stays well conditioned."""
    p, q, count = len(ar) - 1, len(ma) - 1, len(series)
    if not q and count >= p:
        return _continued(series, ar, np.zeros(steps))
    size = max(count + steps, p)
    index = np.arange(size)
    distance = abs(index[:, None] - index)
    gamma, cross = arma.autocovariances(ar, ma)
    covariance = np.pad(np.correlate(ma, ma, "full")[q:], (0, size))[distance]
    covariance[:p] = np.pad(cross, (0, size))[distance[:p]]
    covariance[:, :p] = covariance[:p].T
    covariance[:p, :p] = gamma[distance[:p, :p]]
    filtered = np.concatenate([behind[:p], np.convolve(behind, ar)[p:count]])
    ahead = covariance[count:, :count] @ np.linalg.solve(covariance[:count, :count], filtered)
    unfiltered = ahead[: max(p - count, 0)]
    later = _continued(np.concatenate([series, unfiltered]), ar, ahead[len(unfiltered) :])
    return np.concatenate([unfiltered, later])[:steps]


def _continued(past: Vector, operator: Vector, targets: Vector) -> Vector:
    """The next values of a series, such that operator(B) of it gives the targets."""
    values = np.concatenate([past, targets])
    for t in range(len(past), len(values)):
        values[t] -= operator[:0:-1] @ values[t + 1 - len(operator) : t]
    return values[len(past) :]
