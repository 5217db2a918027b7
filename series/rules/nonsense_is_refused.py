"""A model that has no meaning ends in an exception, and never in a fit or a forecast."""

import math
from functools import partial

import numpy as np
from _answers import field_of
from _calls import public_calls, quiet, usual_answers
from _table import COUNT, Samples

# An answer with one of these fields is a fit or a forecast.
RESULTS = {"loglik", "level"}


def with_value(values, value):
    values = values.copy()
    values[5] = value
    return values


def models_without_meaning():
    """By name, the samples that differ from the table's."""
    data, regressor = Samples()["data"], Samples()["regressor"]
    yield "a missing value", {"data": with_value(data, math.nan)}
    yield "an infinite value", {"data": with_value(data, math.inf)}
    yield "a masked value", {"data": np.ma.masked_equal(with_value(data, 9999), 9999)}
    yield "the logarithm of 0", {"data": with_value(data, 0)}
    yield "the logarithm of a negative value", {"data": with_value(data, -1)}
    yield "two columns of data", {"data": np.stack([data, data], axis=1)}
    yield "a negative frequency", {"freq": -4}
    yield "a start in period 0", {"start": (1961, 0)}
    yield "a start in period 5 of 4", {"start": (1961, 5)}
    yield "an unknown type of input", {"type": "stepp"}
    # A view, so that an engine which reads past its end stays in our memory.
    yield "a regressor that ends before the sample", {"regressor": regressor[: COUNT - 6]}
    yield "a missing value in a regressor", {"regressor": with_value(regressor, math.nan)}
    yield "more flags than omegas", {"omega_free": [True, True]}
    yield "more flags than deltas", {"delta_free": [True]}
    yield "more flags than coefficients", {"ar_free": [[True, True]]}
    yield "fewer flags than coefficients", {"ma_free": [[False]]}
    yield "more flags than yearly factors", {"ifadf": [0, 0, 0, 1]}
    yield "a negative number of differences", {"d": -1}
    yield "half a difference", {"d": 1.5}
    yield "a rescaling factor of 0", {"refactor": 0.0}
    yield "a negative rescaling factor", {"refactor": -100.0}
    yield "a positive coefficient of fixed frequency", {"coef": 0.5}
    yield "an explosive AR factor", {"ar": [[1.5]]}


# These are 0 over the whole sample. A forecast may use a given omega, but no fit can estimate it.
INPUTS_WITHOUT_EFFECT = {
    "a step after the sample": {"at": COUNT},
    "an impulse before the sample": {"type": "impulse", "at": -2},
    "a dummy for period 5 of 4": {"type": "seasonal", "at": 4},
    "Easter in quarterly data": {"type": "easter"},
}


def checks():
    samples = Samples()
    on_models = [call for call in public_calls() if takes_only_a_model(call)]
    usual = [
        (call, arguments)
        for call, arguments, answer in usual_answers(samples, on_models)
        if call.name == "Model.fit" or RESULTS & set(map(field_of, answer))
    ]
    # The call without a search is first: on what that lets through, the C may crash or hang.
    usual.sort(key=lambda pair: pair[0].name != "Model.forecast_fuf")
    for words, replaced in models_without_meaning():
        yield f"a model refuses {words}", partial(is_refused, usual, replaced)
    fits = [(call, arguments) for call, arguments in usual if call.name == "Model.fit"]
    for words, replaced in INPUTS_WITHOUT_EFFECT.items():
        yield f"a fit refuses {words}", partial(is_refused, fits, replaced)


def takes_only_a_model(call):
    """It is given no result of another model beside it."""
    takes_model = call.owner == "Model" or "model" in call.parameters
    return takes_model and not {"result", "fr"} & set(call.parameters)


def is_refused(usual, replaced):
    """A constructor may refuse it, or else each call must."""
    assert usual, "no call fits the table's own model"
    for call, arguments in usual:
        samples = Samples(**replaced)
        try:
            with quiet():
                model = samples["unfitted"]
            answer = call.answer(arguments | {"self" if call.owner else "model": model})
        except Exception:
            continue
        assert np.any(answer.get("ifault", 0)), f"{call.name} gives an answer"
