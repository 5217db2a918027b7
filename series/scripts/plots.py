"""Each plot shows the true data, bands and figures. The baseline has its labels and limits."""

import inspect
import math
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import _theory as theory
import fue
import matplotlib.pyplot as plt
import numpy as np
from _figures import description, figures_of, levels_of_bands
from _outlooks import outlooks
from _panels import checks_of_figure, panels_of_forecast, points
from _samples import close, noise, refusal, sales
from _shown import merged, skip
from fue import plots
from matplotlib.figure import Figure

USUAL = ("", "in logs")  # the samples whose figures the baseline holds too


class Plot(NamedTuple):
    """A figure, with the true content of its panels."""

    function: str
    sample: str
    figure: Figure
    panels: dict


def observe():
    with without_pixels():
        annual = of_annual_model()
        check_given_axes()
    return {
        "annual": annual,
        "figures": [description(plot.figure) for plot in all_plots() if plot.sample in USUAL],
        "refused": refusal(plots.plot_forecast, sales(), None),
        "saved": sorted(path.name for path in Path().iterdir()),
    }


def checks():
    found = []
    for plot in all_plots():
        output = f"{plot.function} {plot.sample}".strip()
        found += checks_of_figure(output, plot.figure, plot.panels)
    drawn = {plot.function for plot in all_plots()}
    for name in sorted(public_plots() - drawn):
        found.append((name, partial(skip, "no case draws this plot")))
    yield from merged(found)
    yield "an undated series", undated_series_is_numbered
    yield "undated residuals", undated_residuals_are_numbered
    yield "the bands of the errors", bands_have_the_unit_of_the_errors


def undated_series_is_numbered():
    (figure,) = figures_of(fue.TimeSeries([3.0, 1.0, 2.0], freq=0, start=(1, 1)).plot)
    assert list(figure.axes[0].lines[0].get_xdata()) == [1, 2, 3], "other numbers"


def undated_residuals_are_numbered():
    with without_pixels():
        figure, *_ = figures_of(sales(freq=0, start=(1, 1)).fit().plot_residuals)
    assert list(figure.axes[0].lines[0].get_xdata()) == list(range(2, 41)), "other numbers"


def bands_have_the_unit_of_the_errors():
    """That is per cent, whatever the rescaling factor."""
    model = sales(refactor=1.0, mu=0.01, interventions=[])
    forecast = model.forecast_fuf(4, sigma2=0.01**2)
    with without_pixels():
        (figure,) = figures_of(plots.plot_forecast, model, forecast)
    lower, upper = levels_of_bands(figure.axes[1])
    assert close([lower, upper], [-2, 2]), f"they are at {lower:.3g} and {upper:.3g}"


def public_plots():
    """The functions of `fue.plots`, and the methods whose names say that they plot."""
    functions = inspect.getmembers(plots, inspect.isfunction)
    names = {name for name, _ in functions if not name.startswith("_")}
    for _, owner in inspect.getmembers(fue, inspect.isclass):
        names |= {f"{owner.__name__}.{name}" for name in dir(owner) if name.startswith("plot")}
    return names


def without_pixels():
    """Layout and drawing take most of the time, and change no number."""

    def touch(_figure, name, **_):
        Path(name).touch()

    return mock.patch.multiple(Figure, tight_layout=mock.DEFAULT, savefig=touch)


@cache
def all_plots():
    with without_pixels():
        return [*of_series(), *of_residuals(), *of_models(), *of_forecasts()]


def plotted(sample, truths, draw, *arguments, **options):
    """`truths` has the panels of each figure that the call makes."""
    for figure, panels in zip(figures_of(draw, *arguments, **options), truths, strict=True):
        yield Plot(draw.__qualname__, sample, figure, panels)


def of_annual_model():
    series = fue.TimeSeries(noise(110).cumsum(), freq=1, start=(1768, 1))
    step = fue.Intervention("step", at=50)
    model = fue.Model(series, ar=[[0.3]], d=1, estimate_mu=True, interventions=[step]).fit()
    residuals, correlations, _ = figures_of(model.plot_residuals, lags=9)[0].axes
    years = residuals.lines[0].get_xdata()
    assert list(residuals.get_xticks()) == list(years[::20])
    assert correlations.get_xlabel().startswith("Q(8) =")  # only the AR coefficient counts
    assert years[0] == 1769  # the difference takes the first observation
    return [line.get_xdata()[0] for line in residuals.lines[4:]]  # the lines between the years


def check_given_axes():
    series = fue.TimeSeries(noise(30))
    figure, axes = plt.subplots()
    assert plots.plot_series(series, "Own title", axes) is figure
    assert axes.get_title() == "Own title"
    assert plots.plot_acf(series.data, 3, ax=axes) is plots.plot_pacf(series.data, 3, ax=axes)
    assert len(axes.patches) == 6


def of_series():
    quarterly = fue.TimeSeries(noise(30), freq=4, start=(1990, 3), name="noise")
    monthly = fue.TimeSeries(noise(7), freq=12, start=(1990, 11))
    yield from plotted("", [line_of(quarterly)], quarterly.plot)
    yield from plotted("", [line_of(monthly)], plots.plot_series, monthly)
    for method, function, statistic in (
        (quarterly.plot_acf, plots.plot_acf, theory.autocorrelations),
        (quarterly.plot_pacf, plots.plot_pacf, theory.partial_autocorrelations),
    ):
        at_90 = correlogram(quarterly.data, statistic, 6, 1.6448536269514722)
        yield from plotted("", [{"bars": (at_90,)}], method, lags=6, confidence=0.9)
        at_95 = correlogram(monthly.data, statistic, 4, 1.959963984540054)
        yield from plotted("", [{"bars": (at_95,)}], function, monthly.data, 4)


def of_residuals():
    calm, wandering = noise(40), np.cumsum(noise(40) + 0.5)
    spiked = calm + 9 * (np.arange(40) == 17)
    draw = plots.plot_acf_pacf
    yield from plotted("", [correlations(calm, 15, 1)], draw, calm, npar=1, freq=4)
    yield from plotted("", [correlations(wandering, 4, 4)], draw, wandering, npar=4, lags=4)
    line = residuals(np.arange(1, 41), spiked)
    yield from plotted("", [line], plots.plot_residuals_ts, spiked, title="Spiked")
    yield from plotted("", [histogram(spiked)], plots.plot_histogram, spiked)
    panels = residuals(np.arange(1, 26), calm[:25]) | correlations(calm[:25], 11, 0)
    truths = [panels, histogram(calm[:25])]
    yield from plotted("", truths, plots.plot_residual_diagnostics, calm[:25], 11, "Calm")
    # The default number of lags is more than so few residuals have.
    few = calm[:20]
    figures = figures_of(plots.plot_residual_diagnostics, few)
    lags = min(lags_drawn(figures[0]), len(few) - 1)
    panels = residuals(np.arange(1, 21), few) | correlations(few, lags, 0)
    yield Plot("plot_residual_diagnostics", "of 20 values", figures[0], panels)


def lags_drawn(figure):
    return len(figure.axes[1].collections[0].get_segments())


def of_models():
    """The models stay at their seeds, so that no label depends on the platform."""
    monthly = sales(45, freq=12, start=(1995, 7), refactor=10.0, mu=0.1)
    seasonal = sales(30, D=1, ar_free=[[False]])
    annual = sales(30, freq=1, start=(1951, 1), boxlam=1.0, refactor=1.0)
    for model in (monthly, seasonal, annual):
        model.forecast_fuf(1)  # this gives it residuals
    draw = plots.plot_model_diagnostics
    yield from plotted("in logs", diagnostics(monthly, 39, 1), draw, monthly, save_prefix="monthly")
    yield from plotted("in logs", diagnostics(seasonal, 8, 0), seasonal.plot_residuals, lags=8)
    yield from plotted("in levels", diagnostics(annual, 9, 1), draw, annual)


def of_forecasts():
    for kind, model, forecast in outlooks(refactor=100.0):
        truth = panels_of_forecast(model, forecast)
        yield from plotted(kind, [truth], plots.plot_forecast, model, forecast, save_prefix="sales")


def line_of(series):
    dates = theory.years(series, range(len(series)))
    return {"line": ({"data": points(dates, series.data)},)}


def correlogram(data, statistic, lags, deviations):
    band = deviations / math.sqrt(len(data))
    return {"values": points(range(1, lags + 1), statistic(data, lags)), "bands": [-band, band]}


def correlations(data, lags, estimated):
    statistic = theory.ljung_box(data, lags)
    figures = {"q # #": [lags - estimated, statistic]}
    if lags <= estimated:
        figures = {"q # df ≤ # no test": [statistic, 0]}
    return {
        "acf": (correlogram(data, theory.autocorrelations, lags, 2), figures),
        "pacf": (correlogram(data, theory.partial_autocorrelations, lags, 2),),
    }


def residuals(dates, data):
    shapes = {"scores": points(dates, theory.scores(data)), "bands": [-2, 2]}
    error = data.std() / math.sqrt(len(data))
    figures = {"bar w # #": [data.mean(), error], "hat sigma _w #": data.std()}
    return {"residuals": (shapes, figures)}


def histogram(data):
    """A density in per cent, in bins of half a standard deviation."""
    scores = theory.scores(data)
    reach = 4 if abs(scores).max() <= 4 else 8
    centres = np.arange(-reach + 0.25, reach, 0.5)
    shares = np.mean(abs(scores[:, None] - centres) < 0.25, axis=0)
    grid = np.linspace(-reach, reach, 500)
    density = np.exp(-(grid**2) / 2) / math.sqrt(2 * math.pi)
    shapes = {"bars": points(centres, 100 * shares / 0.5), "normal": points(grid, 100 * density)}
    skewness, kurtosis, statistic = theory.normality(data)
    figures = {"s #": skewness, "k #": kurtosis, "jb # p #": [statistic, math.exp(-statistic / 2)]}
    return {"histogram": (shapes, figures)}


def diagnostics(model, lags, estimated):
    """In logs the residuals are in per cent. Otherwise they have no such unit."""
    errors = theory.errors(model) * (100 if model.boxlam == 0 else 1)
    (places,) = np.nonzero(~np.isnan(errors))
    data = errors[places]
    line = residuals(theory.years(model.series, places), data)
    return [line | correlations(data, lags, estimated), histogram(data)]
