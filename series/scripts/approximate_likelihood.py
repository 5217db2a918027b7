"""`eml=False` asks for another likelihood, which has another maximum."""

import fue
import numpy as np
from _samples import close, noise


def observe():
    series = fue.TimeSeries(np.diff(noise(121)))
    exact, approximate = (fue.Model(series, ma=[[0.3]], eml=eml).fit() for eml in (True, False))
    assert "approximate maximum likelihood" in approximate.write_out()
    assert close(approximate.params, exact.params, 0.05)
    assert approximate.loglik != exact.loglik
    return {}
