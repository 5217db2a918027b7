"""The factor 1 − B of the yearly difference takes one observation."""

import fue
from _samples import sales


def observe():
    model = sales(d=0, ifadf=[1, 0, 0]).fit()
    assert fue.differencing_offset(model) == len(model.series) - len(model.residuals)
    return {}
