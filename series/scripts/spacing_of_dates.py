# /// script
# dependencies = ["jinja2>=3.0", "pandas>=2.0"]
# ///
"""from_pandas finds months and quarters on whatever day they are dated, and takes nothing else."""

from functools import partial

import fue
import pandas as pd

PARSED = {
    "middle of the month": (12, ["2001-05-15", "2001-06-15", "2001-07-15", "2001-08-15"]),
    "last working day": (12, ["2001-05-31", "2001-06-29", "2001-07-31", "2001-08-31"]),
    "middle of the quarter": (4, ["2001-05-15", "2001-08-15", "2001-11-15", "2002-02-15"]),
    "parsed minutes": (1, ["2001-05-01 09:00", "2001-05-01 09:01", "2001-05-01 09:02"]),
    "two days": (1, ["2001-05-31", "2001-06-01"]),
}
RANGES = {"business months": (12, "BMS"), "months": (12, "MS")}


def checks():
    for name, (freq, dates) in PARSED.items():
        yield name, partial(has_frequency, freq, pd.to_datetime(dates))
    for name, (freq, step) in RANGES.items():
        yield name, partial(has_frequency, freq, pd.date_range("2001-05-01", periods=2, freq=step))


def has_frequency(wanted, dates):
    found = fue.TimeSeries.from_pandas(pd.Series(1.0, dates)).freq
    assert found == wanted, f"freq is {found}"
