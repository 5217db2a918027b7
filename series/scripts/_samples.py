"""Small series and models for the script cases, the same on every platform.

The models have no MA part and no δ(B), so that a fix of the engine's known faults there moves
nothing that the scripts return.
"""

import math
from pathlib import Path

import fue
import numpy as np

_FILE = """\
** Frequency of time series:
4
** Number of observations and starting date of time series:
{count} 2 1995 SALES
** Number of deterministic variables:
1
**
step 2 2000
**
0
**
1.0 1
**
0
** Number and orders of regular AR operators:
1 1
**
0.3 1
** Number and orders of annual AR operators:
0
** Number and orders of regular MA operators:
0
** Number and orders of anual MA operators:
0
** Number and frequencies of regular AR(2) operators with fixed frequency:
0
** Number and frequencies of regular MA(2) operators with fixed frequency:
0
** Mean parameter (mu):
1.0 1
** Box-Cox lambda, regular differences and complete annual differences:
0.0 1 0
** Individual factors of the annual difference (from freq 0.0):
0 0 0
** ACF/PACF bands (0 Automatic) and reescaling factor:
0 100
** Time series (stochastic and non-standard deterministic variables):
{rows}
"""


def noise(count):
    """An AR(1) series with a coefficient of 0.5, to three decimals."""
    values = [0.0]
    for t in range(1, count + 1):
        values.append(round(0.5 * values[-1] + math.sin(t * t) + math.sin(3 * t * t + t) ** 3, 3))
    return np.array(values[1:])


def levels(count):
    """A positive series that grows by about 1% a period, with a step at the 21st value."""
    steps = 0.04 * (np.arange(count) >= 20)
    return np.round(50 * np.exp(np.cumsum(0.01 + noise(count) / 100) + steps), 2)


def sales(count=40, freq=4, start=(1995, 2), **options):
    """With the defaults, this is the model that `write_sales` writes."""
    series = fue.TimeSeries(levels(count), freq=freq, start=start, name="SALES")
    usual = {
        "ar": [[0.3]],
        "d": 1,
        "mu": 1.0,
        "estimate_mu": True,
        "boxlam": 0.0,
        "refactor": 100.0,
        "interventions": [fue.Intervention("step", at=20, omega=[1.0])],
    }
    return fue.Model(series, **{**usual, **options})


def write_sales(name):
    path = Path(name)
    path.write_text(_FILE.format(count=40, rows="\n".join(f"{v:.2f}" for v in levels(40))))
    return path


def close(actual, expected, tolerance=1e-9):
    """Whether they have one shape, and agree within this share of the largest value."""
    actual, expected = np.asarray(actual, float), np.asarray(expected, float)
    allowed = tolerance * np.abs(expected).max(initial=0)
    return actual.shape == expected.shape and bool((np.abs(actual - expected) <= allowed).all())


def refusal(function, *arguments, **options):
    """The class and the words of the exception that this call must raise."""
    try:
        function(*arguments, **options)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    raise AssertionError(f"{getattr(function, '__name__', function)} refused nothing")
