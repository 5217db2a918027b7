"""Each plot shows the right data, bands and labels."""

import math
from pathlib import Path
from unittest import mock

import fue
import matplotlib.pyplot as plt
import numpy as np
from _figures import description, figures_of, impulses, levels_of_bands
from _samples import close, noise, refusal, sales
from fue import plots
from matplotlib.figure import Figure


def observe():
    # Layout and drawing take most of the time, and change only pixels.
    with (
        mock.patch.object(Figure, "tight_layout"),
        mock.patch.object(Figure, "savefig", lambda _, name, **__: Path(name).touch()),
    ):
        return {
            "annual": of_annual_model(),
            "series": of_series(),
            "residuals": of_residuals(),
            "models": of_models(),
            "forecasts": of_forecasts(),
            "saved": sorted(path.name for path in Path().iterdir()),
        }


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


def of_series():
    series = fue.TimeSeries(noise(30), freq=4, start=(1990, 3), name="noise")
    (line,) = figures_of(series.plot)
    assert close(line.axes[0].lines[0].get_xydata().T, [1990.5 + np.arange(30) / 4, series.data])
    shown = [description(line)]
    for draw, statistic in ((series.plot_acf, fue.acf), (series.plot_pacf, fue.pacf)):
        (figure,) = figures_of(draw, lags=6, confidence=0.9)
        heights = [bar.get_height() for bar in figure.axes[0].patches]
        assert close(heights, statistic(series.data, 6))
        band = 1.6448536269514722 / math.sqrt(30)
        assert close(levels_of_bands(figure.axes[0]), [-band, band])
        shown.append(description(figure))
    figure, axes = plt.subplots()
    assert (
        plots.plot_series(series, "Own title", axes) is figure and axes.get_title() == "Own title"
    )
    assert plots.plot_acf(series.data, 3, ax=axes) is plots.plot_pacf(series.data, 3, ax=axes)
    assert len(axes.patches) == 6
    return shown


def of_residuals():
    calm, wandering = noise(40), np.cumsum(noise(40) + 0.5)
    spiked = calm + 9 * (np.arange(40) == 17)
    (correlations,) = figures_of(plots.plot_acf_pacf, calm, npar=1, freq=4)
    for axes, statistic in zip(correlations.axes, (fue.acf, fue.pacf), strict=True):
        assert close(impulses(axes), [np.arange(1, 16), statistic(calm, 15)])
        assert close(levels_of_bands(axes), np.array([-2, 2]) / math.sqrt(40))
    (line,) = figures_of(plots.plot_residuals_ts, spiked, title="Spiked")
    assert close(line.axes[0].lines[0].get_ydata(), (spiked - spiked.mean()) / spiked.std())
    figures = [
        correlations,
        line,
        *figures_of(plots.plot_acf_pacf, wandering, npar=4, lags=4),
        *figures_of(plots.plot_histogram, spiked),
        *figures_of(plots.plot_residual_diagnostics, calm[:25], 11, "Calm"),
    ]
    return list(map(description, figures))


def of_models():
    """Nothing is estimated, so no label depends on the platform."""
    held = {"ar_free": [[False]], "estimate_mu": False, "interventions": []}
    monthly = sales(45, freq=12, start=(1995, 7), refactor=10.0, mu=0.1, **held).fit()
    quarterly = sales(30, **held).fit()
    figures = [
        *figures_of(plots.plot_model_diagnostics, monthly, save_prefix="monthly"),
        figures_of(quarterly.plot_residuals, lags=8)[0],
    ]
    return list(map(description, figures))


def of_forecasts():
    shown = [refusal(plots.plot_forecast, sales(), None)]
    for freq, horizon, variance in ((4, 8, 1.0), (12, 5, 0.04), (1, 12, 0.16)):
        model = sales(freq=freq, start=(1995, 1))
        forecast = model.forecast_fuf(horizon, variance)
        (figure,) = figures_of(plots.plot_forecast, model, forecast, save_prefix=f"period_{freq}")
        changes, errors = figure.axes
        logs = 100 * np.log([*model.series.data, *forecast.level])
        assert close(changes.lines[0].get_ydata(), (logs[freq:] - logs[:-freq])[-2 * horizon :])
        assert close(levels_of_bands(errors), np.array([-2, 2]) * math.sqrt(variance))
        shown.append(description(figure))
    return shown
