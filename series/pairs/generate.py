"""Write the cases that complete every pair of model features: python series/pairs/generate.py

Some faults need two features at once. A model has one calendar and one transform, and can have all
other features together, so one full model for each calendar covers most pairs. A test checks that
none is missing from the bank.
"""

import runpy
from collections.abc import Iterator
from itertools import combinations, product
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from harness import storage
from harness.formats.inp_writer import write_inp
from harness.oracle import arma
from harness.oracle.noise import EXACT, Noise, difference_operator, divided
from harness.values.model import OPERATORS, Coefficient, Factor, Input, Model

HERE = Path(__file__).parent
_FEATURES = runpy.run_path(str(HERE.parent / "features" / "generate.py"))
draws, factors, free, held = (_FEATURES[name] for name in ("draws", "factors", "free", "held"))
CALENDARS = {"undated": 1, "annual": 1, "quarterly": 4, "monthly": 12}
TRANSFORMS = {"levels": 1.0, "logarithm": 0.0, "power": 0.5}
# No five full models have all the pairs that the other cases lack.
CHOSEN = (
    *(("undated", "logarithm"), ("undated", "power"), ("annual", "power")),
    *(("quarterly", "levels"), ("monthly", "logarithm"), ("monthly", "power")),
)
_COUNT = 96


def features(model: Model) -> set[str]:
    calendar = {1: "annual", 4: "quarterly", 12: "monthly"}.get(model.period, "another period")
    present = {
        calendar if model.dated else "undated": True,
        {1: "levels", 0: "logarithm"}.get(model.box_cox, "power"): True,
        **{operator: model.factors(operator) for operator in OPERATORS},
        **{entry.kind: True for entry in model.inputs},
        "omega lags": any(len(entry.omega) > 1 for entry in model.inputs),
        "delta": any(entry.delta for entry in model.inputs),
        "mean": model.mean.free or model.mean.value,
        "held value": any(c.value and not c.free for _, c in model.coefficients()),
        "difference": model.differences,
        "yearly difference": model.yearly_differences,
        "yearly factor": model.yearly_factors,
        "rescaling": model.scale != 1,
        "start within a year": model.first_period > 1,
    }
    return {name for name, has in present.items() if has}


def pairs(model: Model) -> set[tuple[str, str]]:
    return set(combinations(sorted(features(model)), 2))


def possible_pairs() -> set[tuple[str, str]]:
    return set().union(*(pairs(full(*choice)) for choice in product(CALENDARS, TRANSFORMS)))


def full(calendar: str, transform: str) -> Model:
    """With every feature that the calendar allows, and zeros for data."""
    period = CALENDARS[calendar]
    inputs = [
        Input("step", (*free(6), *held(-2)), held(0.3), at=40),
        Input("impulse", held(3), at=_COUNT - 2),
        Input("compimp", held(-2), at=_COUNT - 5),
        Input("ramp", held(0.5), at=70),
        Input("cos", held(1.5), harmonic=0.3 * period),
        Input("sin", held(-1), harmonic=0.2 * period),
        Input("alter", held(0.5)),
        Input("trend", held(0.1)),
        Input(
            "regressor", held(2), name="x", values=tuple(round(v, 2) for v in draws("x", _COUNT))
        ),
    ]
    model = Model(
        (0.0,) * _COUNT,
        period,
        dated=calendar != "undated",
        first_year=1 if calendar == "undated" else 1990,
        name="SIM",
        ar=factors([0.5]),
        ma=factors([-0.3]),
        mean=Coefficient(0.05),
        box_cox=TRANSFORMS[transform],
        differences=1,
        scale=100.0,
    )
    if period > 1:
        model = replace(
            model,
            first_period=3,
            yearly_ar=factors([-0.4]),
            yearly_ma=factors([0.2]),
            fixed_ar=(Factor(free(-0.5), period / 4),),
            fixed_ma=(Factor(held(-0.1), 1.0),),
            yearly_differences=1,
            yearly_factors=(period // 2,),
        )
    easter = [Input("easter", held(1))] if period == 12 else []
    return replace(model, inputs=(*inputs, *easter))


def with_data(truth: Model, seed: str) -> Model:
    ar, ma = arma.operators(truth)
    stationary = divided(np.convolve(draws(seed, _COUNT), ma)[:_COUNT], ar) + truth.mean.value
    effects = sum(Noise(replace(truth, box_cox=1.0), EXACT).responses(truth))
    path = (divided(stationary, difference_operator(truth)) + effects) / truth.scale
    power = truth.box_cox
    data = np.exp(path) if power == 0 else (2 + power * path) ** (1 / power)
    return replace(truth, data=tuple(round(value, 5) for value in data.tolist()))


def cases() -> Iterator[tuple[str, Model]]:
    for calendar, transform in CHOSEN:
        name = f"{calendar}_{transform}"
        yield name, with_data(full(calendar, transform), name)


def generate(folder: Path) -> None:
    for name, model in cases():
        title = f"Every feature together: {name.replace('_', ', ')}"
        storage.write_atomically(folder / f"{name}.inp", write_inp(model, title))


if __name__ == "__main__":
    generate(HERE)
