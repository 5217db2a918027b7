"""A perfect fit, or data with a NaN, has no likelihood, even if nothing is free."""

import fue
import numpy as np
from _samples import noise


def checks():
    gap = np.append(noise(20), np.nan)
    yield "constant, nothing free", lambda: refused(np.full(20, 5.0), mu=5.0)
    yield "NaN, nothing free", lambda: refused(gap)
    yield "NaN, a free mean", lambda: refused(gap, estimate_mu=True)


def refused(data, **options):
    try:
        model = fue.Model(fue.TimeSeries(data), **options).fit()
    except (RuntimeError, ValueError):
        return
    raise AssertionError(f"fitted, with a logL of {model.loglik:.3g}")
