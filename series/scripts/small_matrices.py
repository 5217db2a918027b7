"""The Hessian in large units is no zero matrix, but what cancelling factors leave is one."""

import itertools

import fue
import numpy as np
from _samples import noise


def checks():
    yield "error of a mean in large units", error_of_the_mean
    yield "factors that cancel", factors_that_cancel


def error_of_the_mean():
    """That of white noise is s / √n, in any unit."""
    for unit in (1e5, 1e9):
        data = unit * (3 + noise(40))
        model = fue.Model(fue.TimeSeries(data), mu=data.mean(), estimate_mu=True).fit()
        ratio = model.std_errors[0] / (data.std() / np.sqrt(40))
        assert abs(ratio - 1) < 0.01, f"{ratio:.3g} times the right error"


def factors_that_cancel():
    for regular, yearly in itertools.product((-0.7, 0.3, 0.6, 0.9), repeat=2):
        is_white_noise(ar=[[regular]], ma=[[regular]], ar_s=[[yearly]], ma_s=[[yearly]])
    persistent = [[0.79], [0.96], [0.88]]  # these magnify the rounding error
    is_white_noise(ar=persistent, ma=persistent[::-1])


def is_white_noise(**factors):
    series = fue.TimeSeries(3 + noise(40), freq=4)
    held = {f"{name}_free": [[False]] * len(values) for name, values in factors.items()}
    model = fue.Model(series, mu=3.0, estimate_mu=True, **factors, **held).fit()
    error = model.loglik + 20 * (np.log(2 * np.pi * series.data.var()) + 1)
    assert abs(error) < 1e-7, f"logL is off by {error:.3g} with {factors}"
