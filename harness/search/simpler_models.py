"""Simpler forms of a model: those by which it is shrunk, and those that `diagnose` advises."""

from collections.abc import Collection, Iterator
from itertools import chain

from msgspec.structs import replace

from harness.oracle.identification import defects
from harness.values.model import DATED_INPUTS, OPERATORS, Coefficient, Input, Model

_FEWEST = 8  # observations after differencing
_LONGEST_CYCLE = 64  # a cut of every size up to this keeps the length's residue in any such cycle
_DIGITS = (2, 3, 4, 6)
_HELD_ZERO = Coefficient(0.0, free=False)


def simpler_models(model: Model) -> Iterator[Model]:
    """The boldest first. A sound model stays sound, or its fault would become the user's."""
    sound = not defects(model)
    fewest = min(_FEWEST, model.observations_used())
    for simpler in chain(
        _fewer_parts(model),
        _plainer_series(model),
        _fewer_observations(model),
        _fewer_free(model),
        _fewer_digits(model),
    ):
        possible = simpler != model and simpler.observations_used() >= fewest
        if possible and not (sound and defects(simpler)):
            yield simpler


def without_factors(model: Model, names: Collection[str]) -> Model:
    """`names` are such as `ar1` and `yearly_ma2`."""
    for operator in OPERATORS:
        numbered = enumerate(model.factors(operator), 1)
        kept = tuple(factor for number, factor in numbered if f"{operator}{number}" not in names)
        model = replace(model, **{operator: kept})
    return model


def with_lower_orders(model: Model, names: Collection[str]) -> Model:
    """Those factors lose their last lag. What is left may be explosive, so it starts at 0."""
    for operator in OPERATORS:
        factors = []
        for number, factor in enumerate(model.factors(operator), 1):
            rest = tuple(Coefficient(0.0) if c.free else c for c in factor.coefficients[:-1])
            if f"{operator}{number}" not in names:
                factors.append(factor)
            elif rest:
                factors.append(replace(factor, coefficients=rest))
        model = replace(model, **{operator: tuple(factors)})
    return model


def _fewer_parts(model: Model) -> Iterator[Model]:
    yield replace(model, inputs=())
    for part in ("inputs", *OPERATORS):
        entries = getattr(model, part)
        for index in range(len(entries)):
            yield replace(model, **{part: entries[:index] + entries[index + 1 :]})
    yield replace(model, mean=_HELD_ZERO)
    for part in ("inputs", *OPERATORS):
        entries = getattr(model, part)
        least = {"omega": 1, "delta": 0} if part == "inputs" else {"coefficients": 1}
        for index, entry in enumerate(entries):
            for field, count in least.items():
                coefficients = getattr(entry, field)
                if len(coefficients) > count:
                    lower = replace(entry, **{field: coefficients[:-1]})
                    yield replace(model, **{part: (*entries[:index], lower, *entries[index + 1 :])})


def _plainer_series(model: Model) -> Iterator[Model]:
    yield replace(model, box_cox=1.0)
    yield replace(model, scale=1.0)
    yield replace(model, yearly_factors=())
    for dropped in model.yearly_factors:
        yield replace(model, yearly_factors=tuple(f for f in model.yearly_factors if f != dropped))
    yield replace(model, yearly_differences=max(model.yearly_differences - 1, 0))
    yield replace(model, differences=max(model.differences - 1, 0))
    yield replace(model, bands=0.0, forecast=None)


def _fewer_observations(model: Model) -> Iterator[Model]:
    count = len(model.data)
    shares = [count * eighths // 8 for eighths in (6, 4, 2, 1)]
    for cut in shares:
        yield from _window(model, 0, count - cut)
        yield from _window(model, cut, count)
    for cut in range(min(_LONGEST_CYCLE, count - 1), 0, -1):
        yield from _window(model, 0, count - cut)
    for cut in range(min(_LONGEST_CYCLE, count - 1), 0, -1):
        yield from _window(model, cut, count)


def _window(model: Model, start: int, end: int) -> Iterator[Model]:
    """Those observations, unless an input's date is outside them."""

    def moved(entry: Input) -> Input:
        at = entry.at - start if entry.kind in DATED_INPUTS else entry.at
        return replace(entry, at=at, values=entry.values[start:end])

    dates = [entry.at for entry in model.inputs if entry.kind in DATED_INPUTS]
    if end - start > 1 and all(start <= at < end for at in dates):
        years, period = divmod(model.first_period - 1 + start, model.period)
        yield replace(
            model,
            data=model.data[start:end],
            inputs=tuple(map(moved, model.inputs)),
            first_period=period + 1,
            first_year=model.first_year + years,
        )


def _fewer_free(model: Model) -> Iterator[Model]:
    coefficients = [coefficient for _, coefficient in model.coefficients()]
    for index, coefficient in enumerate(coefficients):
        held = Coefficient(coefficient.value, free=False)
        yield _with_coefficients(model, [*coefficients[:index], held, *coefficients[index + 1 :]])


def _fewer_digits(model: Model) -> Iterator[Model]:
    def rounded(values: tuple[float, ...], digits: int) -> tuple[float, ...]:
        return tuple(float(f"{value:.{digits}g}") for value in values)

    for digits in _DIGITS:
        yield replace(model, data=rounded(model.data, digits))
        inputs = (replace(entry, values=rounded(entry.values, digits)) for entry in model.inputs)
        yield replace(model, inputs=tuple(inputs))
    for digits in (1, *_DIGITS):
        short = [
            Coefficient(rounded((c.value,), digits)[0], c.free) for _, c in model.coefficients()
        ]
        yield _with_coefficients(model, short)


def _with_coefficients(model: Model, coefficients: list[Coefficient]) -> Model:
    """`coefficients` are in the order of `Model.coefficients`."""
    supply = iter(coefficients)

    def take(old: tuple[Coefficient, ...]) -> tuple[Coefficient, ...]:
        return tuple(next(supply) for _ in old)

    inputs = [replace(entry, omega=take(entry.omega)) for entry in model.inputs]
    inputs = [replace(entry, delta=take(entry.delta)) for entry in inputs]
    operators = {
        operator: tuple(
            replace(factor, coefficients=take(factor.coefficients))
            for factor in model.factors(operator)
        )
        for operator in OPERATORS
    }
    return replace(model, inputs=tuple(inputs), mean=next(supply), **operators)
