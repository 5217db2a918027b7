"""Random models of the kinds that users meet, and that chance alone would almost never draw."""

from collections.abc import Callable
from random import Random

from msgspec.structs import replace

from harness.oracle.identification import defects
from harness.search.random_models import draw
from harness.values.model import Coefficient, Factor, Input, Model

_ONE_IN = 5  # of the models that `draw_any` gives
_EASTER_IN_EARLY_APRIL = (1972, 1983, 1988, 1994, 2018, 2021)  # so March has half of it


def draw_any(seed: int, number: int) -> Model:
    """As `draw`, but every fifth model is of one of the kinds below, in turn."""
    turn, place = divmod(number + 1, _ONE_IN)
    if place:
        return draw(seed, number)
    suits, change = _KINDS[turn % len(_KINDS)]
    source = Random(f"edge {seed}/{number}")
    model = draw(seed, number, wanted=suits)
    changed = change(source, model)
    return model if defects(changed) else changed


def _with_factors_that_cancel(source: Random, model: Model) -> Model:
    """Held AR and MA factors that are equal, regular and yearly, with a free mean."""

    def held() -> tuple[Factor, ...]:
        value = round(source.uniform(-0.9, 0.95), 2)
        return (Factor((Coefficient(value, free=False),)),)

    regular, yearly = held(), held()
    return replace(
        model,
        ar=regular,
        ma=regular,
        yearly_ar=yearly,
        yearly_ma=yearly,
        fixed_ar=(),
        fixed_ma=(),
        mean=Coefficient(model.mean.value),
    )


def _with_a_future_step(source: Random, model: Model) -> Model:
    """Such as an announced tax rise. Its size is held, since the sample cannot show it."""
    size = Coefficient(round(source.uniform(0.01, 0.05), 3), free=False)
    step = Input("step", (size,), at=len(model.data) + source.randrange(4))
    return replace(model, inputs=(*model.inputs, step))


def _ending_in_march(source: Random, model: Model) -> Model:
    """Either the sample ends before an Easter in early April, or its forecast of two years does."""
    last_year = source.choice(_EASTER_IN_EARLY_APRIL) - source.choice((0, 2))
    march = 12 * last_year + 2
    first_year, first_month = divmod(march - (len(model.data) - 1), 12)
    return replace(model, first_year=first_year, first_period=first_month + 1)


def _falling_to_zero(source: Random, model: Model) -> Model:
    """Its square root falls in a line, so that a forecast leaves the range of the transform."""
    steps_left = range(len(model.data) - 1, 0, -1)
    roots = [step + source.gauss(0, 0.3) for step in steps_left]
    data = (*(round(root**2, 2) for root in roots), 0.0)
    return replace(model, data=data, box_cox=0.5, scale=1.0, mean=Coefficient(-2.0))


def _with_a_yearly_ma_outside(source: Random, model: Model) -> Model:
    """The same likelihood has a twin beyond the unit circle, and this seed lies there."""
    seed = Coefficient(round(source.uniform(1.2, 2.5), 2))
    return replace(model, yearly_ma=(Factor((seed,)),))


def _has_easter(model: Model) -> bool:
    return any(entry.kind == "easter" for entry in model.inputs)


def _is_a_plain_walk(model: Model) -> bool:
    yearly = model.yearly_differences or model.yearly_factors
    return model.differences == 1 and not yearly and not model.inputs


_KINDS: list[tuple[Callable[[Model], bool], Callable[[Random, Model], Model]]] = [
    (lambda model: model.period > 1, _with_factors_that_cancel),
    (lambda model: model.dated, _with_a_future_step),
    (_has_easter, _ending_in_march),
    (_is_a_plain_walk, _falling_to_zero),
    (lambda model: bool(model.yearly_ma), _with_a_yearly_ma_outside),
]
