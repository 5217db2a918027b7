"""A series that differencing uses up is refused.

This check stands alone, since the engine may end the process.
"""

import warnings

import fue


def observe():
    warnings.simplefilter("ignore")  # which ones come depends on how early it is refused
    series = fue.TimeSeries([3.0, 1.0, 4.0], freq=4)
    try:
        fue.Model(series, ar=[[0.3]], D=1).fit()
    except Exception:
        return {}
    raise AssertionError("it is fitted")
