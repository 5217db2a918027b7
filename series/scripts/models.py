"""A model built in Python is the model in a file, and its accessors give its fit."""

import math

import fue
import numpy as np
from _samples import close, levels, noise, refusal, sales, write_sales


def observe():
    check_python_equals_file()
    check_accessors()
    check_added_intervention()
    check_inputs()
    return {"defaults": defaults(), "texts": texts(), "datasets": datasets(), "refused": refused()}


def check_python_equals_file():
    write_sales("sales.inp")
    built, read = sales().fit(), fue.load("sales")[1].fit()
    assert close(built.params, read.params) and close(built.loglik, read.loglik)
    assert close(built.std_errors, read.std_errors)
    assert close(built.forecast(5).level, read.forecast(5).level)


def check_accessors():
    """Against the exact likelihood of an AR(1), which has a closed form."""
    data = noise(60)
    model = fue.Model(fue.TimeSeries.from_array(data, freq=4), ar=[[0.2]]).fit()
    (phi,), count = model.params, len(data)

    def loglik(phi):
        squares = (1 - phi**2) * data[0] ** 2 + np.sum((data[1:] - phi * data[:-1]) ** 2)
        return (math.log(1 - phi**2) - count * (math.log(2 * math.pi * squares / count) + 1)) / 2

    curvature = (2 * loglik(phi) - loglik(phi + 1e-4) - loglik(phi - 1e-4)) / 1e-8
    assert loglik(phi) > max(loglik(phi - 1e-4), loglik(phi + 1e-4))
    assert close(model.loglik, loglik(phi), 1e-8)
    assert close(model.aic, 2 - 2 * model.loglik)
    assert close(model.bic, math.log(count) - 2 * model.loglik)
    assert close(model.std_errors, [curvature**-0.5], 0.02)
    assert close(model.residuals.data[1:], data[1:] - phi * data[:-1])
    assert (model.residuals.freq, model.residuals.name) == (4, "residuals")
    assert close(model.ar, [[phi]])  # after a fit, the model holds its estimates


def check_added_intervention():
    """Every argument differs from its default, so each that is not passed on is seen."""
    options = {
        **{name: [[0.1 * n]] for n, name in enumerate(("ar", "ma", "ar_s", "ma_s"), 1)},
        **{f"{name}_free": [[False]] for name in ("ar", "ma", "ar_s", "ma_s")},
        "ar_f": [fue.FixedFreqFactor(1, -0.3)],
        "ma_f": [fue.FixedFreqFactor(1, -0.2, free=False)],
        "d": 2,
        "D": 1,
        "ifadf": [0, 1, 0],
        "eml": False,
        "chkma": False,
        "hessian": "bfgs",
    }
    first = sales(**options)
    second = first.add_intervention("ramp", 7, [0.5, 0.1], [0.2], [True, False], [False])
    for name in (*options, "series", "mu", "estimate_mu", "boxlam", "refactor"):
        assert repr(getattr(second, name)) == repr(getattr(first, name)), name
        assert repr(getattr(first, name)) == repr(options.get(name, getattr(first, name))), name
    step, ramp = second.interventions
    assert (len(first.interventions), step.type, ramp.type, ramp.at) == (1, "step", "ramp", 7)
    assert (ramp.omega, ramp.omega_free) == ([0.5, 0.1], [True, False])
    assert (ramp.delta, ramp.delta_free) == ([0.2], [False])


def check_inputs():
    """Those that no file can state: each equals its own column of data."""
    t = np.arange(41)  # with the step of the forecast
    for entry, column in (
        (fue.Intervention("pulse", 5), t == 5),
        (fue.Intervention("seasonal", 2), t % 4 == 2),
    ):
        named = sales(start=(1995, 1), interventions=[entry]).fit()
        given = sales(
            start=(1995, 1), interventions=[fue.Intervention("custom", data=column)]
        ).fit()
        assert close(named.params, given.params, 1e-6), entry.type
        assert close(named.forecast(1).level, given.forecast(1).level, 1e-6), entry.type


def defaults():
    def attributes(value):
        public = (item for item in sorted(vars(value).items()) if not item[0].startswith("_"))
        return "".join(f"{name} = {inner!r}\n" for name, inner in public if name != "data")

    series = fue.TimeSeries([1, 2, 3])
    made = (series, fue.Model(series), fue.Intervention("step"), fue.FixedFreqFactor(2))
    return {type(value).__name__: attributes(value) for value in made}


def texts():
    """Nothing is estimated, so no digit depends on the platform."""
    held = sales(ar_free=[[False]], estimate_mu=False, interventions=[])
    other = fue.Model(fue.TimeSeries(noise(30), name="a name of more than nineteen letters"))
    unfitted = repr(held)
    fitted = sales().fit()
    assert f"[ 1]  {fitted.params[1]:12.6f}  (se {fitted.std_errors[1]:.6f})" in fitted.summary()
    assert fitted.write_out() == fue.write_out(fitted)
    return {
        "repr": [unfitted, repr(held.fit()), repr(held.series), repr(sales().interventions[0])],
        "summary": held.summary(),
        "compare": held.compare(other.fit()),
        "describe": held.series.describe(),
        "describe_annual": fue.TimeSeries(levels(12), freq=1, start=(1980, 1)).describe(),
        "describe_constant": fue.TimeSeries([2.0] * 5, freq=0).describe(),
        "length": len(held.series),
    }


def datasets():
    series = (fue.datasets.sfny(), fue.datasets.ripc())
    assert (fue.engine_load_error() is None) == (fue.engine_backend() == "c")
    return {one.name: {"repr": repr(one), "data": one.data} for one in series}


def refused():
    series = fue.TimeSeries(noise(80))
    return [
        refusal(fue.Model, [1.0, 2.0]),
        refusal(fue.Model, series, hessian="exact"),
        refusal(fue.FixedFreqFactor, 1, 0.1),
        refusal(fue.Intervention, "spike"),
        refusal(fue.Intervention, "custom"),
        refusal(fue.Intervention, "step", omega=[1.0], omega_free=[]),
        refusal(fue.Intervention, "step", delta=[0.5], delta_free=[]),
        refusal(fue.Model(series).summary),
        refusal(fue.Model(series).compare),
        refusal(fue.Model(series).forecast, 4),
        refusal(fue.write_out, fue.Model(series)),
        refusal(sales(interventions=[fue.Intervention("seasonal", 2)]).fit().write_pre, "a.pre"),
    ]
