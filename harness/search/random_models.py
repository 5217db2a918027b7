"""Random models as users write them, over the whole grammar, with data simulated from each."""

import math
from collections.abc import Callable
from random import Random
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from harness.oracle import arma
from harness.oracle.identification import defects
from harness.oracle.noise import EXACT, Noise, Vector, difference_operator, divided
from harness.values.model import (
    DATED_INPUTS,
    HARMONIC_INPUTS,
    Coefficient,
    Factor,
    Input,
    InputKind,
    Model,
)

Choice = TypeVar("Choice")

_PERIODS = {1: 34, 4: 26, 12: 32, 2: 2, 5: 1, 6: 2, 7: 2, 24: 1}
_LENGTHS = {(10, 30): 8, (30, 80): 37, (80, 200): 45, (200, 400): 10}
_POWERS = {1.0: 55, 0.0: 33, 0.5: 6, -0.5: 2, -1.0: 2, 0.25: 1, 2.0: 1}
_KINDS: dict[InputKind, float] = {
    "impulse": 4,
    "compimp": 2,
    "step": 5,
    "ramp": 2,
    "cos": 2,
    "sin": 2,
    "alter": 1,
    "easter": 3,
    "trend": 2,
    "regressor": 3,
}
_HELD = 0.08  # the chance that a coefficient is held at its true value
_BURN_IN = 100


def draw(
    seed: int,
    number: int,
    length: int | None = None,
    wanted: Callable[[Model], bool] = lambda structure: True,
) -> Model:
    """Model `number` of the sequence `seed`. It is identified, and something in it is free."""
    source = Random(f"{seed}/{number}")
    while True:
        truth = _structure(source, length)
        if truth.observations_used() < len(truth.seeds()) + 5 or not wanted(truth):
            continue
        model = _seeded(source, _simulated(source, truth))
        if model.seeds() and not defects(model):
            return replace(model, name=f"random_{seed}_{number}")


def _pick(source: Random, weights: dict[Choice, float] | dict[Choice, int]) -> Choice:
    return source.choices(list(weights), list(weights.values()))[0]


def _structure(source: Random, length: int | None) -> Model:
    """The true model for unit innovations, with zeros for data."""
    period = _pick(source, _PERIODS)
    seasonal, dated = period > 1, period > 1 or source.random() < 0.8
    yearly = _pick(source, {0: 65, 1: 34, 2: 1}) if seasonal else 0
    # The engine has the yearly difference's factors for quarterly and monthly data only.
    factored = period in (4, 12) and not yearly and source.random() < 0.2
    model = Model(
        data=(0.0,) * (length or source.randrange(*_pick(source, _LENGTHS))),
        period=period,
        dated=dated,
        first_period=source.randint(1, period),
        first_year=source.randint(1850, 2020) if dated else 1,
        ar=_factors(source, {0: 45, 1: 48, 2: 7}, {1: 62, 2: 28, 3: 7, 4: 3}),
        ma=_factors(source, {0: 50, 1: 46, 2: 4}, {1: 75, 2: 20, 3: 5}),
        yearly_ar=_factors(source, {0: 78, 1: 21, 2: 1}, {1: 9, 2: 1}) if seasonal else (),
        yearly_ma=_factors(source, {0: 70, 1: 29, 2: 1}, {1: 19, 2: 1}) if seasonal else (),
        fixed_ar=_fixed_factors(source, period),
        fixed_ma=_fixed_factors(source, period),
        mean=Coefficient(source.gauss(0, 0.3), free=source.random() > _HELD),
        box_cox=_pick(source, _POWERS),
        differences=_pick(source, {0: 45, 1: 48, 2: 7}),
        yearly_differences=yearly,
        yearly_factors=tuple(
            f for f in range(period // 2 + 1) if factored and source.random() < 0.4
        ),
    )
    count = _pick(source, {0: 50, 1: 25, 2: 13, 3: 8, 5: 4})
    return replace(model, inputs=tuple(_input(source, model, index + 1) for index in range(count)))


def _stable(source: Random, order: int) -> tuple[Coefficient, ...]:
    """From partial autocorrelations, by Levinson's rule. Some are next to a unit root."""
    values: list[float] = []
    for lag in range(order):
        partial = source.uniform(-0.6, 0.6) if lag else source.uniform(-0.7, 0.9)
        if not lag and source.random() < 0.1:
            partial = source.uniform(0.9, 0.99)
        values = [*(a - partial * b for a, b in zip(values, values[::-1], strict=True)), partial]
    return tuple(Coefficient(round(value, 3), source.random() > _HELD) for value in values)


def _factors(source: Random, counts: dict[int, int], orders: dict[int, int]) -> tuple[Factor, ...]:
    count = _pick(source, counts)
    return tuple(Factor(_stable(source, _pick(source, orders))) for _ in range(count))


def _fixed_factors(source: Random, period: int) -> tuple[Factor, ...]:
    frequencies = range(1, (period + 1) // 2)
    count = min(_pick(source, {0: 88, 1: 10, 2: 2}), len(frequencies))
    return tuple(
        Factor(
            (Coefficient(-source.randint(20, 95) / 100, source.random() > _HELD),), float(frequency)
        )
        for frequency in sorted(source.sample(frequencies, count))
    )


def _input(source: Random, model: Model, number: int) -> Input:
    count, period = len(model.data), model.period
    kind = _pick(source, {k: w for k, w in _KINDS.items() if k != "easter" or period == 12})
    dynamic = kind in DATED_INPUTS or kind == "regressor"
    size = 10 / count if kind in ("ramp", "trend") else 4
    omega = tuple(
        Coefficient(source.gauss(0, size), source.random() > _HELD)
        for _ in range(_pick(source, {1: 78, 2: 17, 3: 5}) if dynamic else 1)
    )
    delta = _stable(source, _pick(source, {0: 75, 1: 21, 2: 4}) if dynamic else 0)
    entry = Input(kind, omega, delta)
    if kind in DATED_INPUTS:
        return replace(entry, at=source.randrange(count))
    if kind in HARMONIC_INPUTS:
        whole = period > 2 and source.random() < 0.8
        harmonic = source.randint(1, period // 2) if whole else source.uniform(0.05, 0.45) * period
        return replace(entry, harmonic=float(round(harmonic, 2)))
    if kind == "regressor":
        memory = np.array([1.0, -source.uniform(0, 0.95)])
        values = divided(_shocks(source, count), memory).round(2) + 0.0
        return replace(entry, name=f"x{number}", values=tuple(values.tolist()))
    return entry


def _shocks(source: Random, count: int) -> Vector:
    return np.array([source.gauss(0, 1) for _ in range(count)])


def _simulated(source: Random, truth: Model) -> Model:
    """The model with its data, and with its ω and μ in their units."""
    operator, power = difference_operator(truth), truth.box_cox
    has_level = abs(operator.sum()) > 1e-9  # no difference removes it
    if not has_level and source.random() < 0.55:
        truth = replace(truth, mean=Coefficient(0.0, free=False))
    ar, ma = arma.operators(truth)
    count = len(truth.data) + _BURN_IN
    shocks = np.convolve(_shocks(source, count), ma)[:count]
    path = divided(divided(shocks, ar)[_BURN_IN:] + truth.mean.value, operator)
    path = path + sum(Noise(replace(truth, box_cox=1.0), EXACT).responses(truth))

    if power == 1:
        unit = 10 ** _pick(source, {0: 55, 1: 15, -1: 12, 2: 7, -2: 5, 3: 3, -3: 2, 4: 1})
        unit *= source.uniform(0.5, 3)
        level = unit * source.choice((0, 0, 5, 20, 100))
        data, precision = level + unit * path, unit
        scale = _pick(source, {1.0: 88, 100.0: 4, 10.0: 3, 0.1: 2, 0.01: 3})
    else:
        # Innovations of a few per cent, but small enough for the data to stay positive.
        typical = 10 ** source.uniform(0.5, 4)
        share = min(
            10 ** source.uniform(-2.5, -1), (0.8 / abs(power) if power else 3) / abs(path).max()
        )
        unit = share * typical**power
        level = (typical**power - 1) / power if power else math.log(typical)
        series = level + unit * path
        data = (1 + power * series) ** (1 / power) if power else np.exp(series)
        precision = share * data.min()
        scale = _pick(source, {1.0: 50, 100.0: 45, 10.0: 5})
    decimals = source.choice((1, 2, 2, 3)) - math.floor(math.log10(precision))

    def in_units(coefficient: Coefficient, shift: float = 0.0) -> Coefficient:
        value = scale * (unit * coefficient.value + shift)
        return Coefficient(float(f"{value:.6g}"), coefficient.free)

    return replace(
        truth,
        data=tuple(round(value, max(decimals, 0)) + 0.0 for value in data.tolist()),
        inputs=tuple(replace(e, omega=tuple(map(in_units, e.omega))) for e in truth.inputs),
        mean=in_units(truth.mean, level * operator.sum() if has_level else 0.0),
        scale=scale,
    )


def _seeded(source: Random, truth: Model) -> Model:
    """Seeds as from an earlier fit, from a look at the data, from habit, or from a bad guess."""
    style = _pick(source, {"earlier": 25, "rough": 40, "habit": 25, "poor": 10})

    def seed(name: str, value: float) -> float:
        linear = name.startswith(("omega", "mu"))
        if style == "earlier":
            return float(f"{value * source.uniform(0.97, 1):.4g}")
        if style == "rough":
            near = source.uniform(0.9, 1.1) if name == "mu" else source.uniform(0.5, 1)
            return float(f"{value * near:.2g}")
        if linear:
            return float(f"{value * source.uniform(-3, 10):.1g}") if style == "poor" else 0.0
        if name.startswith("fixed"):
            return -0.5 if style == "habit" else -round(source.uniform(0.05, 0.95), 2)
        return (
            0.1 if style == "habit" or name[-2:] != ".1" else round(source.uniform(-0.85, 0.85), 2)
        )

    return truth.seeded(list(map(seed, truth.parameter_names(), truth.seeds())))
