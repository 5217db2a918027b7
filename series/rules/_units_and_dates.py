"""Other units, another rescaling factor or another first year change each output as they must."""

import re
from functools import cache, partial

import numpy as np
from _answers import agree, differences, field_of, flattened, require_none
from _calls import quiet, skip, skip_unless_repeatable, usual_answers
from _table import Samples, keys_for
from _units import CONVERSIONS, Change, units_of

# A search stops at a scaled gradient of 2e-6, and its Hessian has about four digits.
TOLERANCE = 1e-3
YEAR = re.compile(r"(?<![\d.])196\d(?![\d.])")  # those of the sample and its forecasts
CHANGES = {
    "levels times 1e-6": Change(1.0, scale=1e-6),
    "levels times 1e6": Change(1.0, scale=1e6),
    "logs of data times 1e6": Change(0.0, scale=1e6),
    "logs rescaled": Change(0.0, refactor=0.01),
    "reciprocals rescaled": Change(-1.0, refactor=100.0),
    "a later start": Change(0.0, years=28),  # weekdays and leap years repeat after 28 years
}
# By lambda, the rescaling factor that gives the noise a size of about 1.
REFACTORS = {1.0: 0.2, 0.0: 100.0, -1.0: 5e4}
IN_UNITS_OF_NOISE = ("omega", "effect", "mu", "w")


def units_and_dates(calls):
    unknown = {}
    usual = {}
    for boxlam in REFACTORS:
        usual[boxlam] = list(usual_answers(samples_after(Change(boxlam)), calls))
    for words, change in CHANGES.items():
        for call, arguments, answer in usual[change.boxlam]:
            if is_reached(call, change):
                check = partial(follows, call, arguments, answer, change)
                yield f"{call.name} follows {words}", check
                fields = unknown.setdefault(call.name, set())
                fields.update(without_unit(call, answer))
        yield f"free effects follow {words}", partial(free_effects_follow, "params", change)
        # In units far from 1, the Hessian's rounding differs from one platform to the next.
        if 1e-3 < change.noise < 1e3:
            check = partial(free_effects_follow, "std_errors", change)
            yield f"the errors of free effects follow {words}", check
    for name, fields in unknown.items():
        if fields:
            reason = f"series/rules/_units.py has no unit for {', '.join(sorted(fields))}"
            yield f"the units of {name}", partial(skip, reason)


@cache
def samples_after(change):
    """The step and the mean are fixed, so that a search sees no units at all."""
    usual = Samples()
    year, period = usual["start"]
    return Samples(
        data=usual["data"] * change.scale,
        start=(year + change.years, period),
        boxlam=change.boxlam,
        refactor=REFACTORS[change.boxlam] * change.refactor,
        sigma2=usual["sigma2"] * change.noise**2,
        omega_free=[False],
        **{name: np.multiply(usual[name], change.noise).tolist() for name in IN_UNITS_OF_NOISE},
    )


def is_reached(call, change):
    keys = keys_for(call.function, call.owner).values()
    if "load.path" in keys or "load_fuf.path" in keys:  # left to files_read_back.py
        return False
    return any(is_altered(key, change) for key in keys)


@cache
def is_altered(key, change):
    try:
        with quiet():
            before, after = samples_after(Change(change.boxlam))[key], samples_after(change)[key]
    except Exception:
        return True  # the call's check meets the same error
    return bool(differences(flattened(after), flattened(before)))


def without_unit(call, answer):
    for path, value in answer.items():
        if not isinstance(value, str) and not units_of(call.name, path):
            yield field_of(path) or "its value"


def follows(call, arguments, usual, change):
    answer = call.answer(call.arguments(samples_after(change)))
    wrong = [
        path for path in usual if not is_right(call, path, answer.get(path), usual[path], change)
    ]
    if wrong:
        skip_unless_repeatable(call, arguments, usual)
    require_none(wrong, "it has a wrong")


def is_right(call, path, actual, usual, change):
    if isinstance(usual, str):
        # The figures in a text have no known unit, but a later start moves only its years.
        later = YEAR.sub(lambda year: str(int(year[0]) + change.years), usual)
        return later == usual or agree(actual, later)
    units = units_of(call.name, path)
    if not units or units == ["exempt"]:
        return True
    tolerance = 0.0 if units[0] in ("year", "date") else TOLERANCE
    return any(agree(actual, CONVERSIONS[unit](usual, change), tolerance) for unit in units)


@cache
def fit_with_free_effects(change):
    free = {"omega": [0.0], "omega_free": [True], "mu": 0.0, "estimate_mu": True}
    with quiet():
        return Samples(**samples_after(change).replaced | free)["model"]


def free_effects_follow(what, change):
    usual = fit_with_free_effects(Change(change.boxlam))
    factors = np.array([change.noise, 1, change.noise])  # omega, phi and mu
    actual = getattr(fit_with_free_effects(change), what) / factors
    errors = abs(actual - getattr(usual, what)) / usual.std_errors
    assert np.all(errors < 0.02), "they are off by more than 2% of a standard error"
