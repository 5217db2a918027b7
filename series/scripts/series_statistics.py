"""The statistics of a series equal their textbook formulas, computed here another way."""

import math

import fue
import numpy as np
from _samples import close, noise, sales


def observe():
    data = noise(70)
    count, centred = len(data), data - data.mean()
    simple = np.correlate(centred, centred, "full")[count - 1 :] / (centred @ centred)
    assert close(fue.acf(data), simple[1:25]) and close(fue.acf(list(data), 3), simple[1:4])

    def last_of_yule_walker(order):
        lags = np.arange(order)
        return np.linalg.solve(simple[abs(lags[:, None] - lags)], simple[1 : order + 1])[-1]

    assert close(fue.pacf(data), [last_of_yule_walker(order) for order in range(1, 25)])

    scores = centred / centred.std()
    normality = count / 6 * (np.mean(scores**3) ** 2 + (np.mean(scores**4) - 3) ** 2 / 4)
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
        (data, {"lags": [2, 6, 12], "df_correction": 2}, [2, 6, 12], [1, 4, 10]),
    ):
        count = len(series)
        terms = fue.acf(series, max(lags)) ** 2 / (count - np.arange(1, max(lags) + 1))
        statistics = [count * (count + 2) * terms[:lag].sum() for lag in lags]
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
    for options in ({"d": 0}, {"d": 2, "D": 1}, {"ifadf": [0, 1, 1]}, {"freq": 1, "start": (5, 1)}):
        model = sales(**options).fit()
        assert fue.differencing_offset(model) == len(model.series) - len(model.residuals), options
        starts.append(fue.residuals_start(model))
    return starts
