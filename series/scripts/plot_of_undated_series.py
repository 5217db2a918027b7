"""A series with `freq=0` is plotted against the numbers of its observations."""

import fue
from _figures import figures_of


def observe():
    (figure,) = figures_of(fue.TimeSeries([3.0, 1.0, 2.0], freq=0, start=(1, 1)).plot)
    assert list(figure.axes[0].lines[0].get_xdata()) == [1, 2, 3]
    return {}
