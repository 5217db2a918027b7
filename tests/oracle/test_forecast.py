import numpy as np
import pytest
from msgspec.structs import replace
from statsmodels.tsa.statespace.sarimax import SARIMAX

from harness.oracle.forecast import forecast
from harness.values.model import Coefficient, Factor, Input, Model

DATA = np.random.default_rng(1).normal(size=40).cumsum() + 30
STEPS, VARIANCE = 12, 1.7


def one_factor(values):
    return (Factor(tuple(map(Coefficient, values))),) if values else ()


def theirs(series, ar=(), ma=(), yearly_ar=(), yearly_ma=()):
    orders = {"order": (len(ar), 0, len(ma))}
    orders["seasonal_order"] = (len(yearly_ar), 0, len(yearly_ma), 4)
    values = [*ar, *(-v for v in ma), *yearly_ar, *(-v for v in yearly_ma), VARIANCE]
    return SARIMAX(series, tolerance=0, **orders).filter(values).get_forecast(STEPS)


@pytest.mark.parametrize("count", [3, 40])
@pytest.mark.parametrize(
    "operators",
    [
        {"ar": (0.5, -0.3)},
        {"ma": (0.95,)},
        {"ar": (0.6,), "ma": (-0.4, 0.3)},
        {"ar": (0.4,), "yearly_ar": (0.5,)},
        {"ar": (-0.3,), "ma": (0.5,), "yearly_ar": (0.4,), "yearly_ma": (0.9,)},
    ],
)
def test_a_stationary_series_has_the_kalman_filter_s_mean(operators, count):
    factors = {name: one_factor(values) for name, values in operators.items()}
    model = Model(tuple(DATA[:count]), 4, mean=Coefficient(29.0), **factors)
    expected = theirs(DATA[:count] - 29, **operators).predicted_mean + 29
    assert forecast(model, VARIANCE, STEPS).level == pytest.approx(expected, abs=1e-9)


def test_differences_logarithms_and_changes():
    model = Model(tuple(DATA), 4, ar=one_factor([0.5]), ma=one_factor([0.2]), box_cox=0.0)
    ours = forecast(replace(model, yearly_differences=1, scale=10.0), VARIANCE, STEPS)
    logs = 10 * np.log(DATA)
    changes = theirs(logs[4:] - logs[:-4], ar=[0.5], ma=[0.2])
    assert ours.seasonal_diff == pytest.approx(10 * changes.predicted_mean, abs=1e-9)
    assert ours.seasonal_diff_std == pytest.approx(10 * changes.se_mean)
    whole = SARIMAX(logs, order=(1, 0, 1), seasonal_order=(0, 1, 0, 4), use_exact_diffuse=True)
    levels = whole.filter([0.5, -0.2, VARIANCE]).get_forecast(STEPS)
    assert ours.level == pytest.approx(np.exp(levels.predicted_mean / 10))
    assert ours.level_std == pytest.approx(np.array(ours.level) * levels.se_mean / 10)


def test_inputs_go_on_and_the_mean_is_a_drift():
    ramp = Input("ramp", (Coefficient(0.3),), at=30)
    model = Model(tuple(DATA), inputs=(ramp,), ar=one_factor([0.5]), differences=1)
    ours = forecast(replace(model, mean=Coefficient(0.2)), VARIANCE, STEPS)
    changes = theirs(np.diff(DATA) - 0.2 - 0.3 * (np.arange(1, 40) >= 30), ar=[0.5])
    levels = DATA[-1] + np.cumsum(changes.predicted_mean + 0.5)
    assert ours.level == pytest.approx(levels)
    assert ours.diff1 == pytest.approx(100 * np.diff(np.log([DATA[-1], *levels])))
