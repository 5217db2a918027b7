"""Forecasts as the exact conditional mean of a Gaussian series, with errors from ψ weights."""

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
from harness.values.model import Coefficient, Model
from harness.values.package import Forecast

MAX_OBSERVATIONS = 3_000  # of a model with an MA part, whose covariance is solved whole


def forecast(
    model: Model,
    variance: float,
    steps: int,
    conventions: Conventions = EXACT,
    innovations: Conventions | None = None,
) -> Forecast:
    """At the model's own values. A regressor is zero in the future, as no file says more.

    `innovations` are the conventions of the past innovations, where another engine made those.
    """
    count = len(model.data)
    ar, ma = arma.operators(model, conventions.pi)
    difference = difference_operator(model)
    effect = _effect_of_inputs(model, count + steps, conventions)
    past = transformed(model)
    noise = past - effect[:count]
    stationary = np.convolve(noise, difference, "valid") - model.mean.value
    behind = Noise(model, innovations).at(model) if innovations else stationary
    ahead = _stationary_forecast(ar, ma, stationary, behind, steps) + model.mean.value
    future = _continued(noise, difference, ahead) + effect[count:]
    level = np.concatenate([past, future]) / model.scale

    impulse = np.concatenate([ma, np.zeros(steps)])[:steps]
    weights = divided(divided(impulse, ar), difference) * np.sqrt(variance) / model.scale
    vectors = [_original_units(level[count:], model), np.sqrt(np.cumsum(weights**2))]
    for lag in (1, model.period):
        # A change since before the first observation is taken from that observation.
        change = level[count:] - level[np.maximum(np.arange(count, count + steps) - lag, 0)]
        errors = weights - np.concatenate([np.zeros(lag), weights])[:steps]
        vectors += [100 * change, 100 * np.sqrt(np.cumsum(errors**2))]
    return Forecast(*(tuple(vector.tolist()) for vector in vectors))


def _effect_of_inputs(model: Model, count: int, conventions: Conventions) -> Vector:
    """Minus the noise of a series of zeros. It runs one month on, to reach an April's Easter."""
    zeros = (0.0,) * (count + 1)
    inputs = tuple(replace(e, values=(e.values + zeros)[: count + 1]) for e in model.inputs)
    empty = Model(
        zeros,
        model.period,
        first_period=model.first_period,
        first_year=model.first_year,
        inputs=inputs,
        mean=Coefficient(0.0, free=False),
    )
    return -Noise(empty, conventions).at(empty)[:count]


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


def _original_units(level: Vector, model: Model) -> Vector:
    """NaN where a forecast of positive data has left the range of the Box–Cox transform."""
    if (power := model.box_cox) in (0, 1):
        return level if power else np.asarray(np.exp(level))
    base = power * level + 1
    return np.where((base < 0) & (min(model.data) > 0), np.nan, base ** (1 / power))
