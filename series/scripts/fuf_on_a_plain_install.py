"""fuf-py works with only the libraries that the package requires."""

from unittest import mock

from _commands import in_this_process
from _samples import sales


def observe():
    sales().write_fuf(4, 1.0, path="forecast_sales.inp")
    with mock.patch("fue.plots.plot_forecast", return_value="all"):  # the plot is slow
        assert in_this_process("fuf-py", "forecast_sales").endswith("exit 0")
    return {}
