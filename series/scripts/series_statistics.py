"""The statistics of a series equal their textbook formulas, computed here another way."""

import math

import _theory as theory
import fue
import numpy as np
from _samples import close, noise, sales


def observe():
    data = noise(70)
    simple = theory.autocorrelations(data, 24)
    assert close(fue.acf(data), simple) and close(fue.acf(list(data), 3), simple[:3])
    assert close(fue.pacf(data), theory.partial_autocorrelations(data, 24))
    *_, normality = theory.normality(data)
    assert close([*fue.jarque_bera(data)], [normality, chi_squared_tail(normality, 2)])
    check_ljung_box(np.diff(data))
    return {"default_lags": default_lags(), "models": of_models()}


def chi_squared_tail(value, freedom):
    """In closed form, for one degree of freedom or an even number."""
    if freedom == 1:
        return math.erfc(math.sqrt(value / 2))
    terms = ((value / 2) ** k / math.factorial(k) for k in range(freedom // 2))
    return math.exp(-value / 2) * sum(terms)


def check_ljung_box(data):
    for series, options, lags, freedoms in (
        (data, {}, [10], [10]),
        (data[:30], {}, [6], [6]),
        (data, {"lags": 7, "df_correction": 3}, [7], [4]),
        (data, {"lags": [3, 6, 12], "df_correction": 2}, [3, 6, 12], [1, 4, 10]),
    ):
        statistics = [theory.ljung_box(series, lag) for lag in lags]
        found = fue.ljung_box(series, **options)
        assert found["lags"] == lags and close(found["statistic"], statistics), options
        assert close(found["pvalue"], list(map(chi_squared_tail, statistics, freedoms))), options


def default_lags():
    counts = (1, 2, 3, 4, 5, 6, 10, 11, 12, 14, 15, 16, 17, 18, 38, 39, 40, 41, 200, 201)
    return {freq: [fue.default_lags(count, freq) for count in counts] for freq in (0, 1, 2, 4, 12)}


def of_models():
    cycles = [fue.FixedFreqFactor(1), fue.FixedFreqFactor(1, free=False)]
    held = sales(ar=[[0.1, 0.2], [0.3]], ar_free=[[True, False], [True]], ma_s=[[0.1, 0.1]])
    mixed = sales(ma=[[0.1]], ar_s=[[0.1]], ar_f=cycles, ma_f=[*cycles, fue.FixedFreqFactor(1)])
    assert [fue.free_arma_count(model) for model in (sales(ar=[]), held, mixed)] == [0, 4, 6]
    starts = []
    undifferenced = {"d": 0, "ar": []}  # with its AR factor, the search would stop at a unit root
    annual = {"freq": 1, "start": (5, 1)}
    for options in (undifferenced, {"d": 2, "D": 1}, {"ifadf": [0, 1, 1]}, annual):
        model = sales(**options).fit()
        assert fue.differencing_offset(model) == len(model.series) - len(model.residuals), options
        starts.append(fue.residuals_start(model))
    return starts
