"""In the forecast plot, the errors and their bands have one unit, whatever the rescaling factor."""

from unittest import mock

from _figures import figures_of, levels_of_bands
from _samples import close, sales
from fue.plots import plot_forecast
from matplotlib.figure import Figure


def observe():
    model = sales(refactor=1.0, mu=0.01, interventions=[])
    with mock.patch.object(Figure, "tight_layout"):
        (figure,) = figures_of(plot_forecast, model, model.forecast_fuf(4, sigma2=0.01**2))
    assert close(levels_of_bands(figure.axes[1]), [-2, 2])  # in per cent, as the errors are
    return {}
