"""Write the cases for the Python package: python series/package/generate.py

Each is a small input for a fault that some release has in its reader, binding, forecast or
writers, or reaches code there that no other case does. A test fails when the files differ.
"""

import re
import runpy
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from harness import storage
from harness.formats.inp_writer import write_inp
from harness.values.model import Coefficient, Factor, Input, Model

HERE = Path(__file__).parent
_FEATURES = runpy.run_path(str(HERE.parent / "features" / "generate.py"))
simulated, factors, free, held = (_FEATURES[n] for n in ("simulated", "factors", "free", "held"))
_ONE_LINE = "coefficients_on_one_line"
Cases = Iterator[tuple[str, Model]]


def summed(model: Model, lag: int) -> Model:
    """The series whose difference at this lag is the model's."""
    data = list(model.data)
    for t in range(lag, len(data)):
        data[t] = round(data[t] + data[t - lag], 3)
    return replace(model, data=tuple(data))


def cases() -> Cases:
    annual = replace(simulated("annual", 40, {1: 0.5}, {}), ar=factors([0.4]))
    quarterly = replace(annual, period=4, first_period=3)
    moving = simulated("moving", 48, {}, {1: 0.7})
    yearly = simulated("yearly", 48, {}, {4: 0.6}, period=4)

    yield "yearly_ma_outside", replace(yearly, yearly_ma=factors([1.5]))
    yield "held_ma_outside", replace(moving, ma=(Factor(held(1.25)),), mean=Coefficient(0.1))
    yield "nothing_free_with_ma", replace(moving, ma=(Factor(held(0.7)),))
    slow = replace(yearly, yearly_ma=(Factor(held(0.95)),), mean=Coefficient(0.1))
    yield "slow_ma_weights", slow
    yield "annual_yearly_difference", replace(summed(annual, 1), yearly_differences=1)
    # The horizon ends in March 1994, and Easter was on 3 April.
    easter = replace(simulated("easter", 51, {1: 0.5}, {}, 12), first_year=1988, ar=annual.ar)
    yield "easter_after_the_horizon", replace(easter, inputs=(Input("easter", held(2)),))
    yield "fixed_ar_seed_of_zero", replace(quarterly, fixed_ar=(Factor(free(-0.0), 1.0),))
    yield "ar_of_order_17", replace(annual, ar=(Factor((*free(0.4), *held(*[0] * 15, 0.1))),))
    yield "drift", replace(summed(annual, 1), differences=1, mean=Coefficient(0.5))
    yield "forecast_file", replace(quarterly, forecast=(6, 1.5), inputs=(Input("step", at=1),))
    yield (
        "long_annual",
        replace(simulated("long annual", 201, {1: 0.5}, {}), ar=annual.ar, bands=0.25),
    )
    dated = tuple(
        Input(kind, at=at) for kind, at in (("impulse", 5), ("compimp", 12), ("ramp", 30))
    )
    yield "annual_inputs", replace(annual, inputs=dated)
    filtered = Input("step", free(0.5, 0.25), held(0.5, -0.25), at=20)
    yield _ONE_LINE, replace(annual, inputs=(filtered,), ar=factors([0.5, -0.25]))
    exact = Input("cos", held(0.123456789), held(1 / 3), harmonic=1 / 3)
    yield (
        "held_to_many_digits",
        replace(
            quarterly,
            data=tuple(5 + value / 3 for value in annual.data),
            inputs=(exact,),
            fixed_ma=(Factor(held(-1 / 7), 2 / 3),),
            mean=held(16 / 7)[0],
            box_cox=1 / 3,
        ),
    )


def easter_cases() -> Cases:
    effect = (Input("easter", free(3.0)),)
    monthly = replace(simulated("easter", 51, {1: 0.5}, {}, 12), ar=factors([0.4]), inputs=effect)
    # It ends in March 2018, and Easter was on 1 April.
    yield "easter_after_the_sample", replace(monthly, first_year=2014)
    # Easter was on 31 March in 1861 and 1872. The rule of 1900 to 2099 has it on 1 April.
    longer = simulated("easter", 130, {1: 0.5}, {}, 12).data
    yield "easter_before_1900", replace(monthly, data=longer, first_year=1861)


def forecast_files() -> Cases:
    """The package writes the report of the command fuf for these."""
    noise = simulated("forecast", 30, {1: 0.5}, {}, 12)
    sales = tuple(round(1200 + 9 * t + 20 * value, 2) for t, value in enumerate(noise.data))
    walk = replace(noise, data=sales, first_period=7, ar=factors([0.1]), differences=1)
    logarithm = replace(walk, box_cox=0.0, scale=100.0, mean=Coefficient(0.5))
    yield "forecast_long_horizon", replace(logarithm, forecast=(60, 2.5))
    yield "forecast_short_series", replace(walk, data=sales[:10], forecast=(3, 400.0))
    annual = replace(walk, period=1, first_period=1, box_cox=0.5, forecast=(10, 0.3))
    yield "forecast_annual_root", annual
    # A falling series that ends at zero, whose forecast leaves the range of the transform.
    falling = tuple(round((30 - t + value / 4) ** 2, 2) for t, value in enumerate(noise.data))
    falling = (*falling[:-1], 0.0)
    yield "box_cox_from_zero", replace(annual, data=falling, mean=Coefficient(-2.0), forecast=None)


def report_cases() -> Cases:
    # An outlier halves the width of the histogram's bars, where a count has three digits.
    noise = simulated("histogram", 600, {1: 0.5}, {})
    yield "wide_histogram", replace(noise, data=(*noise.data[:-1], 7.0), ar=factors([0.4]))


def generate(folder: Path) -> None:
    for name, model in chain(cases(), easter_cases(), forecast_files(), report_cases()):
        title = f"Package case: {name.replace('_', ' ')}"
        text = write_inp(model, title)
        if name == _ONE_LINE:
            text = re.sub(r"^(0\.5 [01])\n", r"\1 ", text, flags=re.MULTILINE)
        storage.write_atomically(folder / f"{name}.inp", text)


if __name__ == "__main__":
    generate(HERE)
