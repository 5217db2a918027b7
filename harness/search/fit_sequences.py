"""A seeded sequence of fits around one model, for one process to work through.

A cache that forgets a field shows only if two fits in a row differ in that field alone. So the
sequence is made of excursions: each leaves the model by one feature at a time, and returns the
same way. Some lead to a fit that fails, and one to a model that has nothing in common.
"""

import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

from msgspec.structs import replace

from harness.values.fit import Request, Settings
from harness.values.model import DATED_INPUTS, OPERATORS, Coefficient, Factor, Input, Model

Step = tuple[str, dict[str, Any]]  # a feature, and new values for fields of the model or settings


class Turn(NamedTuple):
    """One fit of a sequence."""

    feature: str  # in which it differs from the fit before it
    request: Request


def draw_fits(request: Request, seed: int) -> list[Turn]:
    source, model = Random(seed), request.model
    home = Request(model, replace(request.settings, sequence=None))
    excursions = [
        *_of_data(model, source),
        *_of_transform(model, source),
        *_of_operators(source),
        *_of_inputs(model, source),
        *_of_settings(),
        *_to_failures(model),
        [("everything", _stranger(source))],
    ]
    source.shuffle(excursions)
    turns = [Turn("nothing", home), Turn("nothing", home)]
    for steps in excursions:
        turns += _there_and_back(home, steps)
    return turns


def _there_and_back(request: Request, steps: Sequence[Step]) -> list[Turn]:
    there, back = [], []
    for feature, values in steps:
        changed = _with(request, values)
        if changed != request:
            there.append(Turn(feature, changed))
            back.append(Turn(feature, request))
        request = changed
    return [*there, *reversed(back)]


def _with(request: Request, values: dict[str, Any]) -> Request:
    settings = {name: value for name, value in values.items() if name in Settings.__struct_fields__}
    fields = {name: value for name, value in values.items() if name not in settings}
    return Request(replace(request.model, **fields), replace(request.settings, **settings))


def _small(source: Random) -> float:
    return round(source.uniform(0.1, 0.4), 3)


def _factor(*values: float) -> Factor:
    return Factor(tuple(map(Coefficient, values)))


def _of_data(model: Model, source: Random) -> Iterator[list[Step]]:
    count, spread = len(model.data), max(model.data) - min(model.data)
    for place in (0, source.randrange(count), count - 1):
        data = list(model.data)
        data[place] += spread * _small(source)
        yield [("one datum", {"data": tuple(data)})]
    data, middle = list(model.data), count // 2
    data[middle - 1], data[middle] = data[middle], data[middle - 1]
    yield [("the order of the data", {"data": tuple(data)})]
    moved = tuple(value + spread * _small(source) for value in model.data)
    yield [("the data", {"data": moved})]
    inputs = tuple(replace(entry, values=entry.values[:-1]) for entry in model.inputs)
    yield [("the length", {"data": model.data[:-1], "inputs": inputs})]
    yield [("the dates", {"dated": not model.dated})]


def _of_transform(model: Model, source: Random) -> Iterator[list[Step]]:
    powers = [power for power in (1.0, 0.0, 0.5, _small(source)) if power != model.box_cox]
    yield [("the Box–Cox power", {"box_cox": power}) for power in powers]
    scale: Step = ("the scale", {"scale": model.scale * 10})
    yield [scale]
    yield [("the Box–Cox power", {"box_cox": powers[0]}), scale]
    yield [("the differences", {"differences": abs(model.differences - 1)})]
    yield [
        ("the yearly differences", {"yearly_differences": abs(model.yearly_differences - 1)}),
        ("the period", {"period": 12 if model.period == 4 else 4}),
    ]
    yield [
        ("the period", {"period": model.period if model.period == 12 else 4}),
        *(("the yearly factors", {"yearly_factors": (frequency,)}) for frequency in (0, 1, 2)),
    ]
    mean = model.mean.value + _small(source)
    yield [
        ("the mean", {"mean": Coefficient(mean, model.mean.free)}),
        ("the flag of the mean", {"mean": Coefficient(mean, not model.mean.free)}),
    ]


def _of_operators(source: Random) -> Iterator[list[Step]]:
    """Each is taken away, and then built up."""
    for operator in OPERATORS:
        is_fixed = operator.startswith("fixed")
        frequency = 1.0 if is_fixed else 0.0
        first, second = -_small(source), -0.05 - _small(source)
        held = Coefficient(second, free=False)
        if is_fixed:
            last = ("a frequency", Factor((held,), 0.5))
        else:
            last = ("the order", Factor((held, Coefficient(0.1))))
        factors = [
            ("a factor", Factor((Coefficient(first),), frequency)),
            ("a coefficient", Factor((Coefficient(second),), frequency)),
            ("a flag", Factor((held,), frequency)),
            last,
        ]
        steps: list[Step] = [(f"a factor of {operator}", {operator: ()})]
        steps += [(f"{part} of {operator}", {operator: (factor,)}) for part, factor in factors]
        yield steps


def _of_inputs(model: Model, source: Random) -> Iterator[list[Step]]:
    count = len(model.data)
    at, omega, delta = source.randint(count // 3, count // 2), _small(source), _small(source)
    yield _input_built_up(
        Input("step", at=at),
        ("the date", {"at": at + 1}),
        *(("the kind", {"kind": kind}) for kind in DATED_INPUTS),
        ("ω", {"omega": (Coefficient(omega),)}),
        ("the flag of ω", {"omega": (Coefficient(omega, free=False),)}),
        ("the order of ω", {"omega": (Coefficient(omega, free=False), Coefficient(0.0))}),
        ("the order of δ", {"delta": (Coefficient(delta, free=False),)}),
        ("δ", {"delta": (Coefficient(-delta, free=False),)}),
        ("the flag of δ", {"delta": (Coefficient(-delta),)}),
    )
    waves = _input_built_up(
        Input("cos", harmonic=0.3),
        *(("the kind", {"kind": kind}) for kind in ("alter", "trend", "sin")),
        ("the harmonic", {"harmonic": 0.4}),
    )
    yield [*waves, ("the period", {"period": 12 if model.period == 4 else 4})]
    values = [round(source.gauss(0, 1), 2) for _ in range(count)]
    other_values = [*values[:at], values[at] + 1, *values[at + 1 :]]
    yield _input_built_up(
        Input("regressor", name="x", values=tuple(values)),
        ("one value", {"values": tuple(other_values)}),
    )
    # Dates reach the fit through Easter, which was in April in 1990 and in March in 1991.
    yield [
        ("the dates", {"period": 12, "dated": True, "first_year": 1990, "first_period": 1}),
        ("the inputs", {"inputs": (Input("easter"),)}),
        ("the first year", {"first_year": 1991}),
        ("the first period", {"first_period": 2}),
    ]


def _input_built_up(entry: Input, *changes: Step) -> list[Step]:
    steps: list[Step] = [("the inputs", {"inputs": ()}), ("the inputs", {"inputs": (entry,)})]
    for part, values in changes:
        entry = replace(entry, **values)
        steps.append((f"{part} of an input", {"inputs": (entry,)}))
    return steps


def _of_settings() -> Iterator[list[Step]]:
    yield [("the Hessian", {"hessian": "bfgs"})]
    yield [("the iteration limit", {"max_iterations": 2})]
    yield [("the gradient tolerance", {"gradtol": 0.01})]
    yield [("the step tolerance", {"steptol": 0.1})]
    yield [
        ("a factor of ma", {"ma": (_factor(0.6),)}),
        ("the kind of likelihood", {"likelihood": "approximate"}),
    ]
    yield [
        ("a factor of ma", {"ma": (_factor(0.3, 1.2),)}),
        ("the check of invertibility", {"invertible": False}),
    ]


def _to_failures(model: Model) -> Iterator[list[Step]]:
    """The engine leaves these by other paths, which may skip its cleaning up."""
    yield [("an explosive seed", {"ar": (_factor(1.5),)})]
    yield [("a seed with a unit root", {"ar": (_factor(0.5, 0.5),)})]
    yield [("a fixed factor with real roots", {"fixed_ar": (Factor((Coefficient(0.5),), 1.0),)})]
    yield [("constant data", {"data": (1.0,) * len(model.data)})]
    nothing = dict.fromkeys(("inputs", *OPERATORS), ())
    yield [("nothing free", nothing | {"mean": Coefficient(0.0, free=False)})]


def _stranger(source: Random) -> dict[str, Any]:
    """A model with every part, which leaves values behind where another sets none."""

    def held(value: float, frequency: float = 0.0) -> tuple[Factor, ...]:
        return (Factor((Coefficient(value, free=False),), frequency),)

    data = (50 + t / 4 + 3 * math.sin(t) + source.gauss(0, 1) for t in range(37))
    model = Model(
        tuple(round(value, 2) for value in data),
        period=4,
        first_period=2,
        first_year=1990,
        inputs=(Input("step", (Coefficient(0.1),), (Coefficient(0.3, free=False),), at=20),),
        ar=(_factor(0.2), *held(-0.1)),
        yearly_ar=held(0.1),
        ma=held(0.3),
        yearly_ma=held(0.2),
        fixed_ar=held(-0.2, 1.0),
        fixed_ma=held(-0.1, 1.0),
        mean=Coefficient(0.5, free=False),
        box_cox=0.0,
        differences=1,
        yearly_factors=(2,),
        scale=100.0,
    )
    return {name: getattr(model, name) for name in Model.__struct_fields__}
