"""Other starting points and scales for a model."""

import math
import random
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from harness.oracle.noise import EXACT, Noise
from harness.values.model import OPERATORS, Coefficient, Model

_MEAN_MULTIPLES = (0.0, 0.1, 0.25, 0.5, 0.75, 1.25, 2.0)
_SHRINKAGE = (0.1, 0.5)
_NOTCH_MODULI = (0.9, 0.98)  # of the inverse roots of an AR and an MA factor that nearly cancel
_NOTCH_FREQUENCIES = 6  # between 0 and π


def with_natural_mean(model: Model) -> Model:
    """μ seeded with the mean of the transformed, differenced series, less its inputs."""
    if not model.mean.free:
        return model
    with np.errstate(all="ignore"):
        mean = float(Noise(model, EXACT).at(replace(model, mean=Coefficient(0.0))).mean())
    return replace(model, mean=Coefficient(mean)) if np.isfinite(mean) else model


def swept(model: Model) -> Iterator[tuple[str, Model]]:
    natural = with_natural_mean(model)
    for multiple in _MEAN_MULTIPLES if model.mean.free else ():
        value = multiple * natural.mean.value or 0.0
        yield f"mu {value:.4g}", replace(model, mean=Coefficient(value))
    if any(map(_is_arma, model.parameter_names())):
        for share in _SHRINKAGE:
            pairs = zip(natural.parameter_names(), natural.seeds(), strict=True)
            shrunk = [share * seed if _is_arma(name) else seed for name, seed in pairs]
            yield f"ARMA seeds × {share}", natural.seeded(shrunk)


def arma_starts(model: Model, draws: int) -> Iterator[tuple[str, Model]]:
    """Starts for the other maxima of an ARMA likelihood, which lie mostly near the unit circle."""
    if not any(map(_is_arma, model.parameter_names())):
        return
    natural = with_natural_mean(model)
    yield from _notches(natural, "ar", "ma")
    yield from _notches(natural, "yearly_ar", "yearly_ma")
    for seed in range(draws):
        yield f"random ARMA seeds {seed + 1}", drawn(natural, seed, spread=0, extreme=True)


def _notches(model: Model, *operators: str) -> Iterator[tuple[str, Model]]:
    """An AR and an MA factor that nearly cancel can fit any chance dip in the periodogram."""
    orders: dict[str, int] = {}  # of the longest wholly free factor of each operator
    for operator in operators:
        free = {
            f"{operator}{number}": len(factor.coefficients)
            for number, factor in enumerate(model.factors(operator), 1)
            if all(coefficient.free for coefficient in factor.coefficients)
        }
        if not free:
            return
        longest = max(free, key=free.__getitem__)
        orders[longest] = free[longest]

    # Each is the coefficients of a factor with its roots on the unit circle.
    shapes: dict[str, tuple[float, ...]] = {"0°": (1.0,), "180°": (-1.0,)}
    if min(orders.values()) > 1:
        for step in range(_NOTCH_FREQUENCIES):
            degrees = 180 * (step + 0.5) / _NOTCH_FREQUENCIES
            shapes[f"{degrees:g}°"] = (2 * math.cos(math.radians(degrees)), -1.0)
    for angle, shape in shapes.items():
        seeds = dict(zip(model.parameter_names(), model.seeds(), strict=True))
        for (name, order), modulus in zip(orders.items(), _NOTCH_MODULI, strict=True):
            padded = (*shape, *[0.0] * (order - len(shape)))
            seeds |= {f"{name}.{lag}": c * modulus**lag for lag, c in enumerate(padded, 1)}
        yield f"roots of {' and '.join(orders)} at {angle}", model.seeded(list(seeds.values()))


def drawn(model: Model, seed: int, spread: float = 0.5, extreme: bool = False) -> Model:
    """Random stationary and invertible factors; other seeds move by up to the share `spread`.

    `extreme` favours roots near the unit circle.
    """
    source = random.Random(seed)

    def uniform(size: float) -> float:
        return size * (2 * source.random() - 1)

    fresh: dict[str, float] = {}
    for operator in OPERATORS:
        for number, factor in enumerate(model.factors(operator), 1):
            values: list[float] = []
            for _ in factor.coefficients:  # from partial autocorrelations, by Levinson's rule
                if extreme:
                    partial = 0.99 * math.sin(uniform(math.pi / 2))
                else:
                    partial = uniform(0.9 if len(factor.coefficients) < 3 else 0.5)
                values = [a - partial * b for a, b in zip(values, values[::-1], strict=True)]
                values.append(-abs(partial) if operator.startswith("fixed") else partial)
            fresh |= {f"{operator}{number}.{lag}": value for lag, value in enumerate(values, 1)}
    pairs = zip(model.parameter_names(), model.seeds(), strict=True)
    return model.seeded(
        [
            fresh.get(name, value if name.startswith("delta") else value * (1 + uniform(spread)))
            for name, value in pairs
        ]
    )


def scale_ratios(model: Model) -> list[float]:
    """Powers of ten near 1, and those that bring the differenced series near unit size."""
    with np.errstate(all="ignore"):
        size = np.log10(Noise(model, EXACT).at(model).std())
    unit = -round(size) if np.isfinite(size) and abs(size) < 100 else 0
    powers = dict.fromkeys([unit, unit + 1, unit - 1, -3, -2, -1, 1, 2, 3])
    return [10.0**power for power in powers if power]


def rescaled(model: Model, ratio: float) -> Model:
    """The same model for the series times `ratio`. Its logL is lower by n·log(ratio)."""

    def scaled(coefficient: Coefficient) -> Coefficient:
        return Coefficient(coefficient.value * ratio, coefficient.free)

    inputs = tuple(replace(entry, omega=tuple(map(scaled, entry.omega))) for entry in model.inputs)
    return replace(model, scale=model.scale * ratio, inputs=inputs, mean=scaled(model.mean))


def _is_arma(name: str) -> bool:
    return name.startswith(OPERATORS)
