"""The oracle's forecasts and their errors, against statsmodels and against simulated futures."""

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.signal import lfilter
from scipy.special import boxcox, inv_boxcox
from statsmodels.tsa.statespace.sarimax import SARIMAX

from harness.oracle.forecast import forecast
from harness.values.model import Coefficient, Factor, Input, Model

COUNT, STEPS, PERIOD = 120, 10, 4
AR, MA, YEARLY_MA, EFFECT = 0.5, 0.3, 0.4, 0.02
PRICE = 100 + np.random.default_rng(2).normal(size=COUNT + STEPS).cumsum()
POWERS = [1.0, 0.5, 0.0, -0.5]


def single(value):
    return (Factor((Coefficient(value),)),)


def simulated(innovations):
    """Each row is a path of ARIMA(1,1,1)(0,1,1), with a regressor, on the Box–Cox scale."""
    moving = np.convolve([1, -MA], [1, 0, 0, 0, -YEARLY_MA])
    denominator = np.convolve(np.convolve([1, -AR], [1, -1]), [1, 0, 0, 0, -1])
    return lfilter(moving, denominator, innovations)


def setting(power):
    """A model whose level is near 50, with its σ and its series on the Box–Cox scale."""
    unit = 50.0**power  # a change of the logarithm by 1, on the Box–Cox scale
    sigma = 0.001 * unit
    effect = EFFECT * unit / 10
    source = np.random.default_rng(3)
    innovations = source.normal(size=(4000, COUNT + STEPS))
    innovations[:, :COUNT] = innovations[0, :COUNT]  # one past, and many futures
    start = 50.0 if power == 1 else boxcox(50.0, power)
    paths = start + sigma * simulated(innovations) + effect * (PRICE - 100)
    model = Model(
        tuple(levels(paths[0, :COUNT], power)),
        PERIOD,
        inputs=(Input("regressor", (Coefficient(effect),), values=tuple(PRICE)),),
        ar=single(AR),
        ma=single(MA),
        yearly_ma=single(YEARLY_MA),
        box_cox=power,
        differences=1,
        yearly_differences=1,
    )
    return model, sigma, paths


def levels(path, power):
    return path if power == 1 else inv_boxcox(path, power)


@pytest.mark.parametrize("power", POWERS)
def test_levels_and_intervals_equal_those_of_statsmodels(power):
    model, sigma, paths = setting(power)
    orders = {"order": (1, 1, 1), "seasonal_order": (0, 1, 1, PERIOD), "use_exact_diffuse": True}
    # In units of σ, since the filter's own tolerances are absolute.
    whole = SARIMAX(paths[0, :COUNT] / sigma, PRICE[:COUNT], **orders)
    effect = model.inputs[0].omega[0].value / sigma
    theirs = whole.filter([effect, AR, -MA, -YEARLY_MA, 1.0]).get_forecast(
        STEPS, exog=PRICE[COUNT:]
    )
    mean, error = sigma * theirs.predicted_mean, sigma * theirs.se_mean

    ours = forecast(model, sigma**2, STEPS)
    assert ours.level == pytest.approx(levels(mean, power), rel=1e-9)
    slope = (levels(mean + 1e-3 * error, power) - levels(mean - 1e-3 * error, power)) / 2e-3
    assert ours.level_std == pytest.approx(slope, rel=1e-6)


@pytest.mark.parametrize("power", POWERS)
def test_each_interval_covers_95_of_100_futures(power):
    model, sigma, paths = setting(power)
    ours = forecast(model, sigma**2, STEPS)
    level = levels(paths, power)
    percent = 100 * np.log(level)
    outcomes = {
        "level": level[:, COUNT:],
        "diff1": percent[:, COUNT:] - percent[:, COUNT - 1 : -1],
        "seasonal_diff": percent[:, COUNT:] - percent[:, COUNT - PERIOD : -PERIOD],
    }
    for name, outcome in outcomes.items():
        scores = (outcome - getattr(ours, name)) / getattr(ours, f"{name}_std")
        # Four standard errors of a share of 4,000.
        assert (abs(scores) < 1.96).mean(axis=0) == pytest.approx([0.95] * STEPS, abs=0.014), name


def test_the_rescaling_factor_changes_no_figure():
    model, sigma, _ = setting(0.5)
    (entry,) = model.inputs
    larger = replace(entry, omega=(Coefficient(100 * entry.omega[0].value),))
    rescaled = forecast(replace(model, scale=100.0, inputs=(larger,)), (100 * sigma) ** 2, STEPS)
    plain = forecast(model, sigma**2, STEPS)
    for name in plain.__struct_fields__:
        assert getattr(rescaled, name) == pytest.approx(getattr(plain, name))


def test_there_is_no_forecast_beyond_the_last_value_of_a_regressor():
    model, sigma, _ = setting(1.0)
    with pytest.raises(ValueError, match="regressor"):
        forecast(model, sigma**2, STEPS + 1)


def test_there_is_no_change_since_before_the_first_observation():
    ours = forecast(Model((10.0, 11.0), PERIOD, differences=1), 1.0, 3)
    assert ours.seasonal_diff == pytest.approx([np.nan, np.nan, 100 * np.log(1.1)], nan_ok=True)
