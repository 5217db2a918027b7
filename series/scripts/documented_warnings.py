"""Each warning that the package documents fires when it should, and not otherwise.

The oracle checks two more on every fit: of a search that failed, and of the Python engine.
"""

import warnings
from functools import partial
from pathlib import Path

import fue
import numpy as np
from _samples import noise, sales, write_sales

FAR_MEAN = 5  # standard deviations between the estimated mean and that of the data


def checks():
    sales().fit()  # the Python engine announces itself at the first fit
    for name, count, call in (
        ("an ordinary fit and forecast", 0, lambda: sales().fit().forecast(12)),
        ("a fixed-frequency coefficient of 0", 1, partial(fue.FixedFreqFactor, 1, 0.0)),
        ("a fixed-frequency coefficient of minus 0", 1, partial(fue.FixedFreqFactor, 1, -0.0)),
        ("a fixed-frequency coefficient near 0", 0, partial(fue.FixedFreqFactor, 1, -1e-6)),
        ("an annual file without a name", 1, partial(load_annual, "40 1950")),
        ("an annual file with a name", 0, partial(load_annual, "40 1950 SALES")),
        ("an annual file with a period and a name", 0, partial(load_annual, "40 1 1950 SALES")),
        ("a mean just too far above the data", 1, partial(fit_mean, 1.02 * FAR_MEAN)),
        ("a mean just too far below the data", 1, partial(fit_mean, -1.02 * FAR_MEAN)),
        ("a mean just near enough", 0, partial(fit_mean, 0.98 * FAR_MEAN)),
        ("a far mean that is not identified", 0, partial(fit_mean, 2 * FAR_MEAN, gain=0.009)),
    ):
        yield f"{'a' if count else 'no'} warning of {name}", partial(require_warnings, count, call)


def require_warnings(count, call):
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        call()
    # A library's next version may warn of other things, in other categories.
    own = [warning for warning in heard if warning.category is RuntimeWarning]
    assert len(own) == count, f"{len(own)} warning(s)"


def load_annual(header):
    text = write_sales("annual.inp").read_text()
    for quarterly, annual in (
        ("\n4\n", "\n1\n"),
        ("40 2 1995 SALES", header),
        ("step 2 2000", "step 1970"),
        ("\n0 0 0\n", "\n0\n"),
    ):
        text = text.replace(quarterly, annual)
    Path("annual.inp").write_text(text)
    fue.load("annual.inp")


def fit_mean(distance, gain=0.02):
    """Fit data whose best mean lies this many standard deviations from their average.

    Under an AR(2) near a unit root, the best mean is a weighted one that rests on the two first
    and the two last values. `gain` is φ(1).
    """
    count, first = 20, 1.8
    weights = np.full(count, gain)
    weights[[0, -1]], weights[[1, -2]] = 1, 1 - first
    ends = np.sign(distance) * (weights - weights.mean())

    def miss(data):
        found = (np.average(data, weights=weights) - data.mean()) / data.std(ddof=1)
        return abs(found - distance)

    data = min((noise(count) + size * ends for size in np.arange(0, 8, 0.02)), key=miss)
    assert miss(data) < 0.05, "no data were found"
    held = {"ar": [[first, 1 - first - gain]], "ar_free": [[False, False]]}
    seed = 0.9 * np.average(data, weights=weights)
    fue.Model(fue.TimeSeries(data), mu=seed, estimate_mu=True, **held).fit()
