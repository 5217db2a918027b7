"""For `strength`: a script that calls most of the package on the random models beside it.

It is no case, and checks nothing. It shows whether a fault that the cases missed changes an output.
"""

from pathlib import Path
from unittest import mock

import fue
from _figures import description, figures_of
from fue import forecast, plots
from matplotlib.figure import Figure


def observe():
    files = sorted(Path(__file__).parent.glob("*.inp"))
    with mock.patch.object(Figure, "tight_layout"):
        return {file.stem: outputs(file, 2 + 3 * place) for place, file in enumerate(files)}


def outputs(file, horizon):
    series, model = fue.load(file)

    def drawn(draw, *arguments):
        return list(map(description, figures_of(draw, *arguments)))

    calls = {
        "fit": lambda: model.fit().summary(),
        "compare": model.compare,
        "describe": series.describe,
        "acf": lambda: [fue.acf(series.data, horizon), fue.pacf(series.data, horizon)],
        "ljung_box": lambda: fue.ljung_box(series.data, horizon, fue.free_arma_count(model)),
        "dates": lambda: [fue.residuals_start(model), fue.default_lags(len(series), series.freq)],
        "forecast": lambda: vars(model.forecast(horizon)),
        "graph": lambda: forecast.forecast_graph_data(model, model.forecast(horizon)),
        "write_fuf": lambda: model.write_fuf(horizon),
        "write_fuf_out": lambda: model.write_fuf_out(model.forecast(horizon)),
        "plot": lambda: drawn(series.plot),
        "plot_residuals": lambda: drawn(model.plot_residuals),
        "plot_forecast": lambda: drawn(plots.plot_forecast, model, model.forecast(horizon)),
    }
    found = {}
    for name, call in calls.items():
        try:
            found[name] = call()
        except Exception as error:
            found[name] = type(error).__name__
    return found
