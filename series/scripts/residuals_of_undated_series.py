"""The residuals of a series with `freq=0` are plotted against the numbers of their observations."""

from _figures import figures_of
from _samples import sales


def checks():
    yield "plot_residuals", plot_residuals


def plot_residuals():
    figure, *_ = figures_of(sales(freq=0, start=(1, 1)).fit().plot_residuals)
    assert list(figure.axes[0].lines[0].get_xdata()) == list(range(2, 41)), "other numbers"
