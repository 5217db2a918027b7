"""The residuals carry the dates of their observations."""

from _samples import sales


def observe():
    model = sales(start=(1995, 2), d=1).fit()
    assert model.residuals.start == (1995, 3)
    return {}
