"""`forecast_graph_data` gives pyfug the values that its docstring describes."""

from functools import partial

import _theory as theory
import numpy as np
from _outlooks import outlooks
from _shown import merged, require_shape, skip
from fue.forecast import forecast_graph_data


def observe():
    graphs = [forecast_graph_data(model, forecast) for _, model, forecast in outlooks(10.0)]
    return {"titles": [graph["title"] for graph in graphs]}


def checks():
    found = []
    for kind, model, forecast in outlooks(10.0):
        sample = f"with lambda {model.boxlam:g}" if model.boxlam else kind
        truths = true_values(model, forecast)
        for key, value in forecast_graph_data(model, forecast).items():
            name = f"graph {sample}, {key}"
            if key in truths:
                found.append((name, partial(require_values, value, truths[key])))
            elif not isinstance(value, str):
                found.append((name, partial(skip, "no true value is known for this key")))
    return merged(found)


def require_values(values, truth):
    require_shape([np.atleast_1d(values)], np.atleast_1d(truth))


def true_values(model, forecast):
    series, horizon, power = model.series, forecast.horizon, model.boxlam
    past = np.arange(len(series) - horizon, len(series))
    year, season = divmod(series.start[1] - 1 + past[0], series.freq)
    history, ahead, upper, lower = (of_level if power < 0 else of_changes)(model, forecast)
    # As in the C program, the errors are in hundredths unless λ is above 0.
    unit = 1 if power > 0 else 100
    return {
        "y": [*theory.at(history, past), *ahead],
        "band": [*np.zeros(horizon), *upper],
        "band2": [*np.zeros(horizon), *lower],
        "err": unit * theory.at(theory.errors(model), past),
        "sigma": unit * np.sqrt(forecast.sigma2) / model.refactor,
        "L": horizon,
        "freq": series.freq,
        "first_year": series.start[0] + year,
        "first_season": season + 1,
    }


def of_level(model, forecast):
    """With bands of two standard deviations, which are even on the transformed scale."""
    power = model.boxlam
    width = 2 * power * theory.deviations(model, forecast)
    upper = (forecast.level**power + width) ** (1 / power)
    lower = (forecast.level**power - width) ** (1 / power)
    return model.series.data, forecast.level, upper, lower


def of_changes(model, forecast):
    """In per cent for a model in logs, and otherwise in the units of the series."""
    series, power = model.series, model.boxlam
    levels = np.append(series.data, forecast.level)
    deviation = theory.deviations(model, forecast, lag=series.freq)
    if power == 0:
        changes, deviation = theory.per_cent(levels, series.freq), 100 * deviation
    else:
        changes = theory.changes(levels, series.freq)
        deviation = deviation * forecast.level ** (1 - power)  # to first order
    history, ahead = np.split(changes, [len(series)])
    return history, ahead, ahead + deviation, ahead - deviation
