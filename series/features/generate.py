"""Write the feature cases: python series/features/generate.py

Each case is a model chosen to reach a part of the engine, on a Box–Jenkins series or on data
that is simulated from a seed. A test fails when the files differ from what this writes.
"""

import math
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from harness import storage
from harness.formats.inp import read_inp
from harness.formats.inp_writer import write_inp
from harness.values.fit import Request, Settings
from harness.values.model import Coefficient, Factor, Input, Model

HERE = Path(__file__).parent
Cases = Iterator[tuple[str, Model | Request]]


def free(*values: float) -> tuple[Coefficient, ...]:
    return tuple(Coefficient(float(value)) for value in values)


def held(*values: float) -> tuple[Coefficient, ...]:
    return tuple(Coefficient(float(value), free=False) for value in values)


def factors(*polynomials: Sequence[float]) -> tuple[Factor, ...]:
    return tuple(Factor(free(*values)) for values in polynomials)


def at_frequencies(*pairs: tuple[float, float]) -> tuple[Factor, ...]:
    return tuple(Factor(free(value), frequency) for frequency, value in pairs)


def box_jenkins(name: str) -> Model:
    path = HERE.parent / "box_jenkins" / f"{name}.inp"
    return read_inp(path.read_bytes(), path.name).model


def draws(seed: str, count: int) -> list[float]:
    """Nearly normal. Only random() is the same in every version of Python."""
    source = random.Random(seed)
    return [math.fsum(source.random() for _ in range(12)) - 6 for _ in range(count)]


def simulated(
    seed: str, count: int, ar: dict[int, float], ma: dict[int, float], period: int = 1
) -> Model:
    """An ARMA series from its coefficients by lag, with Box and Jenkins's signs."""
    warm_up = 60
    shocks, values = draws(seed, count + warm_up), []
    for t, shock in enumerate(shocks):
        past = [weight * values[t - lag] for lag, weight in ar.items() if lag <= t]
        past += [-weight * shocks[t - lag] for lag, weight in ma.items() if lag <= t]
        values.append(math.fsum([shock, *past]))
    data = tuple(round(value, 3) for value in values[warm_up:])
    return Model(data, period, first_year=1990, name="SIM")


def plus(model: Model, effect: Sequence[float]) -> Model:
    data = tuple(round(a + b, 3) for a, b in zip(model.data, effect, strict=True))
    return replace(model, data=data)


def operator_cases() -> Cases:
    mean = Coefficient(0.1)
    series = simulated("arma", 90, {1: 0.9, 2: -0.4}, {1: -0.5, 2: -0.3})
    yield "arma_2_1", replace(series, ar=factors([0.7, -0.3]), ma=factors([-0.3]), mean=mean)
    yield "arma_1_3", replace(series, ar=factors([0.4]), ma=factors([-0.6, -0.4, -0.1]))
    yield "arma_2_2", replace(series, ar=factors([0.8, -0.3]), ma=factors([-0.4, -0.2]))
    series = simulated("long", 110, {1: 0.6, 2: -0.3, 4: 0.3}, {1: -0.8})
    yield "arma_4_1", replace(series, ar=factors([0.5, -0.2, 0, 0.2]), ma=factors([-0.4]))
    subset = Factor((*free(0.5), *held(-0.3, 0), *free(0.2)))
    yield (
        "held_coefficients",
        replace(series, ar=(subset,), ma=(Factor((*free(-0.4), *held(0.05))),), mean=held(0.2)[0]),
    )
    series = simulated("factored", 110, {1: 1.2, 2: -0.95, 3: 0.42}, {1: -0.2, 2: 0.48})
    yield "factored_ar", replace(series, ar=factors([0.6], [0.4, -0.5], [-0.2]))
    yield (
        "factored_ma",
        replace(series, ar=factors([1.1, -0.9, 0.4]), ma=factors([0.5], [-0.7], [0.1, -0.2])),
    )
    series = simulated("yearly", 100, {1: 0.5, 4: 0.6, 5: -0.3}, {4: -0.5}, period=4)
    yield "yearly_ar", replace(series, ar=factors([0.4]), yearly_ar=factors([0.8, -0.3]), mean=mean)
    yield "yearly_ar_factored", replace(series, yearly_ar=factors([0.5], [0.3, -0.3]))
    yield (
        "yearly_ma_factored",
        replace(series, ar=factors([0.4]), yearly_ma=factors([-0.6], [-0.3, -0.3])),
    )
    yield (
        "yearly_arma",
        replace(series, ar=factors([0.4]), yearly_ar=factors([0.5]), yearly_ma=factors([-0.4])),
    )
    yield "yearly_ma_flipped", replace(series, yearly_ma=factors([-1.3]), ma=factors([-0.4]))
    series = simulated("flip", 70, {}, {1: 0.6})
    yield "ma_flipped", replace(series, ma=factors([1.5]))
    yield "ma_at_one", replace(series, ma=(Factor(held(1)),), ar=factors([-0.3]), differences=1)
    series = simulated("cycle", 110, {1: 1.2, 2: -0.49}, {2: -0.5}, period=12)
    cycle, echo = at_frequencies((1, -0.4)), at_frequencies((3, -0.4))
    cycles = simulated("cycles", 110, {1: 1.56, 2: -1.41, 3: 0.77, 4: -0.24}, {}, period=12)
    yield "fixed_ar", replace(cycles, fixed_ar=at_frequencies((1, -0.5), (2.5, -0.3)))
    yield "fixed_ma", replace(series, fixed_ma=at_frequencies((5, -0.5), (3, -0.4)))
    yield "fixed_ma_flipped", replace(series, fixed_ar=cycle, fixed_ma=at_frequencies((3, -1.8)))
    yield (
        "fixed_with_regular",
        replace(
            series, ar=factors([0.1]), ma=factors([0.1]), fixed_ar=cycle, fixed_ma=echo, mean=mean
        ),
    )
    yield (
        "fixed_held",
        replace(
            series,
            fixed_ar=(Factor(held(-0.49), 1.0),),
            fixed_ma=(Factor(held(-0.5), 3.0),),
            yearly_ar=(Factor(held(0.1)),),
            yearly_ma=(Factor(held(0.2)),),
            mean=mean,
        ),
    )
    yield "no_arma", replace(box_jenkins("a1"), ar=(), ma=(), mean=Coefficient(17.0))
    yield (
        "airline_with_ar",
        replace(
            box_jenkins("g"),
            ar=factors([0.1]),
            ma=(),
            yearly_ma=factors([0.5]),
            mean=Coefficient(0.0),
            scale=100.0,
        ),
    )
    # With φ1² + φ2² = 1, the equations for the autocovariances need their last row as a pivot.
    series = simulated("pivot", 40, {1: 0.8, 2: -0.6}, {})
    yield "last_pivot", replace(series, ar=(Factor(held(0.8, -0.6)),), mean=mean)
    # The zeros leave pivots of zero, which choldcp raises to the smallest that it allows. A first
    # coefficient just above macheps^(1/4) keeps the matrix from being taken for zero as a whole.
    series = simulated("pivot", 40, {}, {})
    yield "smallest_pivot", replace(series, ar=(Factor(held(1.5e-4, 0, 0, 0)),), mean=mean)
    short = simulated("short", 9, {1: 0.5}, {}, period=12)
    yield "shorter_than_a_year", replace(short, yearly_ma=(Factor(held(0.4)),), mean=mean)


def input_cases() -> Cases:
    noise = replace(simulated("inputs", 72, {1: 0.5}, {}, 12), ar=factors([0.4]), first_period=5)
    last = len(noise.data) - 1

    def with_inputs(*inputs: Input) -> Model:
        return replace(noise, inputs=inputs)

    for kind in ("impulse", "compimp", "step", "ramp"):
        places = (0, 30, last - 1, last) if kind == "compimp" else (0, 30, last)
        yield kind, with_inputs(*(Input(kind, free(0.1), at=at) for at in places))
    waves = [Input(kind, harmonic=k) for k in (1.0, 2.5) for kind in ("cos", "sin")]
    yield "harmonics", with_inputs(*waves, Input("alter"))
    yield "trend", replace(with_inputs(Input("trend")), mean=Coefficient(0.0))
    yield (
        "omega_lags",
        with_inputs(
            Input("impulse", free(0.5, -0.2, 0.1), at=20),
            Input("step", (*held(0.3), *free(0)), at=40),
        ),
    )
    rise = [0.0] * 10 + [8 * 0.93**lag for lag in range(last - 9)]
    yield (
        "delta_cut_at_40_lags",
        plus(with_inputs(Input("impulse", free(7), free(0.9), at=10)), rise),
    )
    prices, sales = (tuple(round(x, 2) for x in draws(name, last + 1)) for name in "ps")
    response = [0.0, 0.0]
    for now, before in zip(prices, (0.0, *prices), strict=False):
        response.append(2 * now + before + 0.6 * response[-1] - 0.3 * response[-2])
    yield (
        "transfer_function",
        plus(
            with_inputs(
                Input("regressor", free(1.8, -0.8), free(0.5, -0.2), name="price", values=prices),
                Input("regressor", free(0), held(0.5), name="sales", values=sales),
            ),
            response[2:],
        ),
    )
    # Together these years have Easter on 31 March and on each of 1 to 4 April.
    for year, month, count in ((1983, 4, 170), (1956, 1, 170), (2018, 3, 73), (1933, 11, 150)):
        series = simulated(f"easter{year}", count, {1: 0.4}, {}, 12)
        yield (
            f"easter_from_{year}",
            replace(
                series, first_year=year, first_period=month, inputs=(Input("easter"),), ar=noise.ar
            ),
        )
    annual = replace(noise, period=1, first_period=1, inputs=(Input("step", at=35),))
    yield "undated", replace(annual, dated=False, first_year=1)


def transformation_cases() -> Cases:
    airline = box_jenkins("g")
    airline = replace(airline, data=airline.data[:84], yearly_ma=(), ma=(), ar=factors([0.1]))
    for name, power, scale in (("root", 0.5, 1.0), ("inverse", -1.0, 1e4), ("square", 2.0, 1e-3)):
        yield f"box_cox_{name}", replace(airline, box_cox=power, scale=scale)
    level = replace(box_jenkins("f"), mean=Coefficient(6.0), scale=0.5, box_cox=0.5)
    yield "box_cox_with_mean", level
    airline = replace(airline, scale=10.0)
    yield "differences_3_and_2", replace(airline, differences=3, yearly_differences=2)
    plain = replace(airline, differences=0, yearly_differences=0, mean=Coefficient(0.1))
    yield "monthly_factors_all", replace(plain, yearly_factors=tuple(range(7)))
    for frequency in range(7):
        yield (
            f"monthly_factor_{frequency}",
            replace(plain, differences=1, yearly_factors=(frequency,)),
        )
    yield "monthly_factors_and_difference", replace(airline, yearly_factors=(1, 4, 6))
    quarters = replace(plain, period=4, data=airline.data[::3] + box_jenkins("g").data[84::3])
    for chosen in ((0,), (1,), (2,), (0, 1, 2)):
        name = "quarterly_factors_" + "".join(map(str, chosen))
        yield name, replace(quarters, yearly_factors=chosen, differences=int(0 not in chosen))
    halves = simulated("halves", 30, {1: 0.5}, {}, period=2)
    yield "half_yearly", replace(halves, ar=factors([0.4]))
    week = simulated("week", 84, {7: 1.0}, {7: 0.5}, period=7)
    yield "period_7", replace(week, yearly_differences=1, yearly_ma=factors([0.4]))


def search_cases() -> Cases:
    series = simulated("search", 80, {1: 0.7}, {1: -0.4})
    arma = replace(series, ar=factors([0.3]), ma=factors([0.1]), mean=Coefficient(0.5))
    yield "iteration_limit", Request(arma, Settings(max_iterations=3))
    yield "step_test", Request(arma, Settings(steptol=1e-2))
    yield "bfgs_standard_errors", Request(arma, Settings(hessian="bfgs"))
    yield "approximate", Request(arma, Settings(likelihood="approximate"))
    yield "approximate_yearly", Request(box_jenkins("g"), Settings(likelihood="approximate"))
    cycle = replace(simulated("approx", 90, {}, {1: 0.9, 2: -0.6}), ma=factors([0.7, -0.4]))
    yield "approximate_ma_2", Request(cycle, Settings(likelihood="approximate"))
    yield "unconstrained", Request(cycle, Settings(invertible=False))
    yield "far_seeds", replace(arma, ar=factors([-0.9]), ma=factors([0.6]), mean=Coefficient(-2.0))
    yield "seed_near_unit_root", replace(arma, ar=factors([0.999]), ma=())
    yield "small_scale", replace(arma, scale=0.01, mean=Coefficient(0.02))
    average = Coefficient(math.fsum(series.data) / len(series.data))
    yield "starts_at_the_optimum", replace(series, mean=average)
    # Beside the optimum, with gradtol 2% either side of one parameter's scaled gradient.
    for name, seeds, slope in (
        ("first", (0.5987961, -0.305267, 0.2249066), 2.553e-5),
        ("last", (0.5987861, -0.305267, 0.2250066), 1.346e-5),
    ):
        for side, share in (("inside", 1.02), ("outside", 0.98)):
            settings = Settings(gradtol=round(share * slope, 8))
            yield f"{name}_seed_{side}_gradtol", Request(arma.seeded(seeds), settings)
    silent = Input("regressor", name="zeros", values=(0.0,) * len(series.data))
    yield "unidentified", replace(arma, inputs=(silent,))
    yield "unidentified_at_the_optimum", replace(series, inputs=(silent,), mean=average)
    yield "unidentified_first", replace(series, inputs=(silent, silent), ar=factors([0.3]))
    yield "tiny_coefficient", replace(series, ar=(Factor(held(1e-5)),), mean=Coefficient(0.5))
    yield (
        "trailing_zero",
        replace(
            arma, ar=(Factor((*free(0.3), *held(0))),), ma=(Factor((*free(0.1), *held(0, 0))),)
        ),
    )
    far = plus(replace(series, mean=Coefficient(0.0)), [20_000.0] * len(series.data))
    yield "maximum_steps", Request(far, Settings(hessian="bfgs"))


def fault_cases() -> Cases:
    series = replace(box_jenkins("a1"), ma=(), mean=Coefficient(17.0), ar=factors([0.5]))
    yield "constant", replace(series, data=(17.0,) * len(series.data))
    yield "nothing_free", replace(series, ar=(Factor(held(0.5)),), mean=held(17)[0])
    series = replace(series, data=series.data[:40], period=4)
    yield "explosive_seed", replace(series, ar=factors([1.2]))
    yield "unit_root_seed", replace(series, ar=factors([0.5, 0.5]), ma=factors([0.2]))
    yield "non_invertible_seed", replace(series, ma=factors([0.5, 0.6]))
    yield "non_invertible_complex_seed", replace(series, ma=factors([1.2, -1.01]))
    yield "non_invertible_negative_seed", replace(series, ma=factors([-0.7, 0.31]))
    # Its one root outside is the last that the eigenvalue routine gives.
    yield "non_invertible_last_root", replace(series, ma=factors([-1.5, -0.5, -0.3]))
    yield "fixed_ar_positive_seed", replace(series, fixed_ar=at_frequencies((1, 0.3)))
    yield "fixed_ma_positive_seed", replace(series, fixed_ma=at_frequencies((1, 0.3)))


def generate(folder: Path) -> None:
    groups = (operator_cases, input_cases, transformation_cases, search_cases, fault_cases)
    for name, case in (pair for group in groups for pair in group()):
        request = case if isinstance(case, Request) else Request(case)
        title = f"Feature case: {name.replace('_', ' ')}"
        storage.write_atomically(folder / f"{name}.inp", write_inp(request.model, title))
        if request.settings != Settings():
            storage.save_yaml(folder / f"{name}.settings.yaml", request.settings)


if __name__ == "__main__":
    generate(HERE)
