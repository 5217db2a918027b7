"""A fit changes no other model, however the two came to share their seeds."""

import copy

import fue
from _samples import sales


def checks():
    yield "built from the same lists", same_lists
    yield "shallow copy", shallow_copy


def seeds(model):
    return model.ar[0][0], model.ar_f[0].coef, model.interventions[0].omega[0]


def parts():
    step = fue.Intervention("step", at=20, omega=[1.0])
    return {"ar": [[0.3]], "ar_f": [fue.FixedFreqFactor(1, -0.2)], "interventions": [step]}


def same_lists():
    shared = parts()
    first, second = sales(**shared), sales(**shared)
    second.fit()
    assert seeds(first) == (0.3, -0.2, 1.0), "the other model's seeds changed"


def shallow_copy():
    first = sales(**parts())
    copy.copy(first).fit()
    assert seeds(first) == (0.3, -0.2, 1.0), "the other model's seeds changed"
