"""True values for what the package shows, from textbook formulas in plain numpy.

From a model they take only what the harness's oracle checks on other cases: the estimates, the
residuals, logL and the forecasts. NaN stands where a value does not exist.
"""

import math

import numpy as np


def autocorrelations(data, lags):
    centred = data - np.mean(data)
    products = np.correlate(centred, centred, "full")[len(data) :]
    return np.pad(products, (0, lags))[:lags] / (centred @ centred)


def partial_autocorrelations(data, lags):
    """The last coefficient of each system of Yule and Walker."""
    simple = np.append(1, autocorrelations(data, lags))
    found = []
    for order in range(1, lags + 1):
        steps = np.arange(order)
        matrix = simple[abs(steps[:, None] - steps)]
        found.append(np.linalg.solve(matrix, simple[1 : order + 1])[-1])
    return np.array(found)


def ljung_box(data, lags):
    count = len(data)
    terms = autocorrelations(data, lags) ** 2 / (count - np.arange(1, lags + 1))
    return count * (count + 2) * terms.sum()


def scores(data):
    return (data - data.mean()) / data.std()


def normality(data):
    """Skewness, excess kurtosis and Jarque and Bera's statistic, with a divisor of n."""
    skewness = np.mean(scores(data) ** 3)
    kurtosis = np.mean(scores(data) ** 4) - 3
    return skewness, kurtosis, len(data) / 6 * (skewness**2 + kurtosis**2 / 4)


def years(series, places):
    """Dates as decimal years. Place 0 is the first observation."""
    year, period = series.start
    return year + (period - 1 + np.asarray(places)) / series.freq


def date(series, place):
    """The figures of a printed date: the period and the year, or the year alone."""
    year, period = series.start
    passed, season = divmod(period - 1 + place, series.freq)
    return [season + 1, year + passed] if series.freq > 1 else [year + passed]


def of_fit(model):
    """By label, wherever a fit's figures are printed."""
    count, used = len(model.params), len(model.residuals)
    return {
        "npar #": count,
        "loglik #": model.loglik,
        "sigma2 #": model.forecast(1).sigma2,
        "aic #": 2 * count - 2 * model.loglik,
        "bic #": math.log(used) * count - 2 * model.loglik,
    }


def at(values, places):
    """A place before the first value has none."""
    places = np.asarray(places)
    return np.where(places >= 0, values[np.maximum(places, 0)], np.nan)


def changes(values, lag):
    return values - at(values, np.arange(len(values)) - lag)


def per_cent(levels, lag):
    """The logarithmic rate of change, which the package shows for a model in logarithms."""
    return 100 * changes(np.log(levels), lag)


def errors(model):
    """The residual of each observation, without the rescaling factor."""
    residuals = model.residuals.data / model.refactor
    lost = len(model.series) - len(residuals)
    return np.append(np.full(lost, np.nan), residuals)


def deviations(model, forecast, lag=None):
    """Of the forecasts of the transformed series, or of its change over `lag` periods.

    The model must have one AR factor and no MA factor.
    """
    operator = np.append(1, -np.array(model.ar[0]))
    for span in [1] * model.d + [model.series.freq] * model.D:
        operator = np.convolve(operator, _difference(span))
    weights = [1.0]
    while len(weights) < forecast.horizon:
        earlier = weights[::-1][: len(operator) - 1]
        weights.append(-np.dot(operator[1 : len(earlier) + 1], earlier))
    if lag:
        weights = np.convolve(weights, _difference(lag))[: forecast.horizon]
    return np.sqrt(forecast.sigma2 * np.cumsum(np.square(weights))) / model.refactor


def _difference(lag):
    return [1, *[0] * (lag - 1), -1]
