# /// script
# dependencies = ["jinja2>=3.0", "pandas>=2.0"]
# ///
"""Monthly dates make a monthly series, though pandas notes no frequency on dates that it parsed."""

import fue
import pandas as pd


def observe():
    dates = pd.to_datetime(["2001-05-01", "2001-06-01", "2001-07-01", "2001-08-01"])
    series = fue.TimeSeries.from_pandas(pd.Series([1.0, 2.0, 3.0, 4.0], dates))
    assert (series.freq, series.start) == (12, (2001, 5))
    return {}
