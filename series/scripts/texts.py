"""Each figure in `summary`, `compare` and `describe` equals its true value."""

import contextlib
import io
import math

import _theory as theory
import fue
import numpy as np
from _samples import levels, noise, sales
from _shown import checks_of_text, merged, table_as_text


def checks():
    models = fitted_models()
    found = list(of_comparison(models))
    for model in models:
        found += of_summary(model)
    for count, freq, start in ((40, 4, (1995, 2)), (30, 12, (2001, 11)), (5, 1, (1980, 1))):
        found += of_description(fue.TimeSeries(noise(count), freq, start))
        found += of_description(fue.TimeSeries(1e4 * levels(count), freq, start))
    return merged(found)


def fitted_models():
    """Between them, no two counts are always equal, so that none can stand for another."""
    held = {
        "ar": [[0.3], [0.1]],
        "ar_free": [[True], [False]],
        "ar_s": [[0.1]],
        "ma_s": [[0.1], [0.2]],
        "ma_s_free": [[False], [False]],
        "ma_f": [fue.FixedFreqFactor(2, -0.1, free=False)],
    }
    return [
        sales().fit(),
        sales(50, freq=12, D=1, estimate_mu=False, mu=0.0, interventions=[], **held).fit(),
        sales(12, freq=1, start=(1950, 1), boxlam=0.5, refactor=10.0, interventions=[]).fit(),
    ]


def printed_and_returned(call, *arguments):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        text = call(*arguments)
    assert printed.getvalue() == f"{text}\n"
    return text


def of_summary(model):
    factors = "factors # regular # seasonal # f-fixed"
    truths = theory.of_fit(model) | {
        "nobs #": len(model.series.data),
        "freq #": model.series.freq,
        "d / d # / #": [model.d, model.D],
        f"ar {factors}": [len(model.ar), len(model.ar_s), len(model.ar_f)],
        f"ma {factors}": [len(model.ma), len(model.ma_s), len(model.ma_f)],
        "interv. #": len(model.interventions),
        "# # se #": np.column_stack([range(len(model.params)), model.params, model.std_errors]),
    }
    return checks_of_text("summary", model.summary(), truths)


def of_comparison(models):
    headings, _, *lines = printed_and_returned(models[0].compare, *models[1:]).splitlines()
    text = table_as_text(headings.split(), map(str.split, lines))
    fits = list(map(theory.of_fit, models))
    truths = {}
    for label in fits[0]:
        truths[label] = [fit[label] for fit in fits]
    return checks_of_text("compare", text, truths)


def of_description(series):
    data = series.data
    skewness, kurtosis, jarque_bera = theory.normality(data)
    first, last = theory.date(series, 0), theory.date(series, len(data) - 1)
    date = "#/#" if series.freq > 1 else "#"
    truths = {
        "series seasonal period #": series.freq,
        f"# observations from {date} to {date}": [len(data), *first, *last],
        "mean #": data.mean(),
        "standard error of mean #": data.std() / math.sqrt(len(data)),
        "variance #": data.var(),
        "standard deviation #": data.std(),
        "skewness #": skewness,
        "kurtosis #": kurtosis,
        "jarque-bera #": jarque_bera,
    }
    for word, place in (("minimum", data.argmin()), ("maximum", data.argmax())):
        label = f"{word} # at {date} observation #"
        truths[label] = [data[place], *theory.date(series, place), place + 1]
    return checks_of_text("describe", printed_and_returned(series.describe), truths)
