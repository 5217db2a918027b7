"""An argument that has no meaning ends in an exception or in NaN, and never in a plain figure."""

import copy
from functools import partial

import numpy as np
from _answers import field_of
from _table import COUNT

# An answer with one of these fields is a fit, a forecast or a test.
RESULTS = {"loglik", "level", "pvalue"}
WITHOUT_MEANING = {
    "horizon": ("a negative horizon", -1),
    "sigma2": ("a negative variance", -1.0),
    "lags": ("more lags than data", COUNT + 5),
    "df_correction": ("no degrees of freedom", 4),
}


def nonsense_arguments(usual):
    for call, arguments, answer in usual:
        if not RESULTS & set(map(field_of, answer)):
            continue
        for name, (words, value) in WITHOUT_MEANING.items():
            if name in arguments:
                check = partial(refuses, call, arguments | {name: value})
                yield f"{call.name} refuses {words}", check


def refuses(call, arguments):
    try:
        answer = call.answer(copy.deepcopy(arguments))
    except Exception:
        return
    rows = [row for row in answer.values() if not isinstance(row, str)]
    assert any(np.isnan(row).any() for row in rows), "it gives an answer"
