"""A time-series model with its data, as an .inp file states it."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

InputKind = Literal[
    "impulse", "compimp", "step", "ramp", "cos", "sin", "alter", "easter", "trend", "regressor"
]
DATED_INPUTS = ("impulse", "compimp", "step", "ramp")
HARMONIC_INPUTS = ("cos", "sin")
PLAIN_INPUTS = ("alter", "easter", "trend")

# In the order of the file, which is also the order of the engine's estimates.
OPERATORS = ("ar", "yearly_ar", "ma", "yearly_ma", "fixed_ar", "fixed_ma")


class Coefficient(Struct, frozen=True):
    """A value that is estimated, or held."""

    value: float
    free: bool = True


class Input(Struct, frozen=True):
    """A deterministic series, filtered by ω(B)/δ(B)."""

    kind: InputKind
    omega: tuple[Coefficient, ...] = (Coefficient(0.0),)
    delta: tuple[Coefficient, ...] = ()
    at: int = 0  # the observation of a dated input, from 0
    harmonic: float = 0.0
    name: str = ""
    values: tuple[float, ...] = ()


class Factor(Struct, frozen=True):
    """One factor of an operator. A fixed-frequency factor has a single coefficient."""

    coefficients: tuple[Coefficient, ...]
    frequency: float = 0.0


class Model(Struct, frozen=True):
    """All that decides a fit."""

    data: tuple[float, ...]
    period: int = 1  # observations a year
    dated: bool = True
    first_period: int = 1
    first_year: int = 1
    name: str = ""
    inputs: tuple[Input, ...] = ()
    ar: tuple[Factor, ...] = ()
    yearly_ar: tuple[Factor, ...] = ()
    ma: tuple[Factor, ...] = ()
    yearly_ma: tuple[Factor, ...] = ()
    fixed_ar: tuple[Factor, ...] = ()
    fixed_ma: tuple[Factor, ...] = ()
    mean: Coefficient = Coefficient(0.0, free=False)
    box_cox: float = 1.0
    differences: int = 0
    yearly_differences: int = 0
    yearly_factors: tuple[int, ...] = ()  # the frequencies of the factors that are applied
    bands: float = 0.0
    scale: float = 1.0
    forecast: tuple[int, float] | None = None

    def factors(self, operator: str) -> tuple[Factor, ...]:
        factors: tuple[Factor, ...] = getattr(self, operator)
        return factors

    def coefficients(self) -> Iterator[tuple[str, Coefficient]]:
        """Every coefficient with its name, in the engine's order."""
        for number, entry in enumerate(self.inputs, 1):
            yield from ((f"omega{number}.{lag}", c) for lag, c in enumerate(entry.omega))
        for number, entry in enumerate(self.inputs, 1):
            yield from ((f"delta{number}.{lag}", c) for lag, c in enumerate(entry.delta, 1))
        for operator in OPERATORS:
            for number, factor in enumerate(self.factors(operator), 1):
                for lag, coefficient in enumerate(factor.coefficients, 1):
                    yield f"{operator}{number}.{lag}", coefficient
        yield "mu", self.mean

    def parameter_names(self) -> tuple[str, ...]:
        return tuple(name for name, c in self.coefficients() if c.free)

    def seeds(self) -> tuple[float, ...]:
        return tuple(c.value for _, c in self.coefficients() if c.free)

    def seeded(self, values: Sequence[float]) -> "Model":
        """The same model with these values for its free parameters."""
        supply = iter(values)

        def fill(coefficients: tuple[Coefficient, ...]) -> tuple[Coefficient, ...]:
            return tuple(Coefficient(float(next(supply))) if c.free else c for c in coefficients)

        inputs = [replace(entry, omega=fill(entry.omega)) for entry in self.inputs]
        inputs = [replace(entry, delta=fill(entry.delta)) for entry in inputs]
        operators = {
            operator: tuple(
                Factor(fill(factor.coefficients), factor.frequency)
                for factor in self.factors(operator)
            )
            for operator in OPERATORS
        }
        return replace(self, inputs=tuple(inputs), mean=fill((self.mean,))[0], **operators)

    def observations_used(self) -> int:
        """How many observations are left after differencing."""
        factors = sum(1 if 2 * f in (0, self.period) else 2 for f in self.yearly_factors)
        return len(self.data) - self.differences - self.yearly_differences * self.period - factors

    def shortcuts(self) -> set[str]:
        """Those of the engine's departures from the exact likelihood that can matter here."""
        kinds = {entry.kind for entry in self.inputs}
        matters = {
            "pi": kinds & set(HARMONIC_INPUTS) or self.fixed_ar or self.fixed_ma,
            "log_two_pi": True,
            "response_lags": any(entry.delta for entry in self.inputs),
            "exact_easter": "easter" in kinds,
            "closing_march": "easter" in kinds,
        }
        return {name for name, does in matters.items() if does}

    def digest(self) -> str:
        """A hash of all that decides the fit. Baselines store it, so it must never change."""
        content = (
            [self.period, self.first_period, self.first_year, self.box_cox, self.scale],
            [self.differences, self.yearly_differences, self.yearly_factors],
            [(entry.kind, entry.at, entry.harmonic, entry.values) for entry in self.inputs],
            [factor.frequency for factor in self.fixed_ar + self.fixed_ma],
            [(name, c.value, c.free) for name, c in self.coefficients()],
            self.data,
        )
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()
