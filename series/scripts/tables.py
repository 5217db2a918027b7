# /// script
# dependencies = ["jinja2>=3.0", "pandas>=2.0"]
# ///
"""A series that comes from pandas or from a CSV file keeps its values, dates and name."""

from functools import partial
from pathlib import Path

import fue
import pandas as pd
from _samples import close, levels

# pandas notes no frequency on dates that it parsed.
PARSED = {
    "first of the month": (12, ["2001-05-01", "2001-06-01", "2001-07-01", "2001-08-01"]),
    "middle of the month": (12, ["2001-05-15", "2001-06-15", "2001-07-15", "2001-08-15"]),
    "last working day": (12, ["2001-05-31", "2001-06-29", "2001-07-31", "2001-08-31"]),
    "middle of the quarter": (4, ["2001-05-15", "2001-08-15", "2001-11-15", "2002-02-15"]),
    "parsed minutes": (1, ["2001-05-01 09:00", "2001-05-01 09:01", "2001-05-01 09:02"]),
    "two days": (1, ["2001-05-31", "2001-06-01"]),
}
RANGES = {"business months": (12, "BMS"), "months": (12, "MS")}
STARTS = {12: (2001, 5), 4: (2001, 2), 1: (2001, 1)}  # of each of those, by its frequency


def observe():
    data = levels(8)
    for index, freq, start in (
        (pd.period_range("2001-05", periods=8, freq="M"), 12, (2001, 5)),
        (pd.period_range("2001Q3", periods=8, freq="Q"), 4, (2001, 3)),
        (pd.period_range("2001", periods=8, freq="Y"), 1, (2001, 1)),
        (pd.date_range("2001-05-01", periods=8, freq="MS"), 12, (2001, 5)),
        (pd.date_range("2001-10-01", periods=8, freq="QS"), 4, (2001, 4)),
        (pd.date_range("2001-03-01", periods=8, freq="QS-MAR"), 4, (2001, 1)),
        (pd.date_range("2001-01-01", periods=8, freq="YS"), 1, (2001, 1)),
        (pd.RangeIndex(8), 1, (1900, 1)),
    ):
        series = fue.TimeSeries.from_pandas(pd.Series(data, index, name="sales"))
        assert (series.freq, series.start, series.name) == (freq, start, "sales"), index
        assert close(series.data, data)

    Path("table.csv").write_text("".join(f"{v};{2 * v}\n" for v in ["price", *data]))
    table = {"sep": ";", "header": 0, "names": ["price", "cost"]}
    first = fue.TimeSeries.from_csv("table.csv", **table)
    second = fue.TimeSeries.from_csv("table.csv", 4, (2001, 2), "costs", "cost", **table)
    assert close(first.data, data) and close(second.data, 2 * data)
    unnamed = fue.TimeSeries.from_pandas(pd.Series(data), freq=4)
    named = fue.TimeSeries.from_pandas(pd.Series(data, name="sales"), name="turnover")
    return {"series": [repr(series) for series in (first, second, unnamed, named)]}


def checks():
    """Months and quarters are found on whatever day they are dated, and nothing else is."""
    for name, (freq, dates) in PARSED.items():
        yield name, partial(has_calendar, freq, pd.to_datetime(dates))
    for name, (freq, step) in RANGES.items():
        yield name, partial(has_calendar, freq, pd.date_range("2001-05-01", periods=2, freq=step))


def has_calendar(freq, dates):
    series = fue.TimeSeries.from_pandas(pd.Series(1.0, dates))
    assert series.freq == freq, f"freq is {series.freq}"
    assert series.start == STARTS[freq], f"it starts at {series.start}"
