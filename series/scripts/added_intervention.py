"""Fitting the model that add_intervention returns leaves the first model alone."""

from _samples import sales


def observe():
    first = sales(ar=[[0.3]])
    first.add_intervention("impulse", 5).fit()
    assert (first.ar, first.interventions[0].omega) == ([[0.3]], [1.0])
    return {}
