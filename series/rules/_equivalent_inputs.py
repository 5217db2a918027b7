"""An argument in another form gives the same answer: a list, an array, a copy, a pickle."""

import copy
import inspect
import pickle
from functools import partial
from pathlib import Path
from unittest import SkipTest

import numpy as np
from _answers import differences, flattened, is_of_the_package, require_none
from _calls import quiet, skip_unless_repeatable
from _table import Samples

ROUNDING = 1e-9  # a strided array is summed in another order
WORKS_IN_PLACE = ("qnewtopt.cdgrad", "x")  # its docstring asks for an array that it may write to
COPIES = {"copied": copy.deepcopy, "pickled": lambda value: pickle.loads(pickle.dumps(value))}


def equivalent_inputs(usual):
    samples = Samples()
    expected = life_of_model(samples)
    ingredients = {name: Samples()[name] for name in samples.made if name != "horizon"}
    for name, value in ingredients.items():
        for words, form in forms_of(name, value):
            yield f"a model takes {name} as {words}", partial(model_gives, expected, name, form)

    for call, arguments, answer in usual:
        for name, value in arguments.items():
            is_checked_above = inspect.isclass(call.function) and name in ingredients
            if is_checked_above or (call.name, name) == WORKS_IN_PLACE:
                continue
            for words, form in forms_of(name, value):
                check = partial(gives, answer, call, arguments, name, form)
                yield f"{call.name} takes {name} as {words}", check

    # One check for each class, since one fault in it would fail every call.
    uses = {}
    for call, arguments, answer in usual:
        for name, value in arguments.items():
            if is_of_the_package(value):
                uses.setdefault(type(value).__name__, []).append((call, arguments, answer, name))
    for kind, calls in uses.items():
        for words, copier in COPIES.items():
            yield f"a {words} {kind} gives the same answers", partial(copy_gives, calls, copier)


def forms_of(name, value):
    """Other ways to give the same value."""
    if name == "path":
        yield "a Path", Path(value)
    elif isinstance(value, bool):
        yield "an integer", int(value)
        yield "a numpy boolean", np.bool_(value)
    elif isinstance(value, int):
        yield "a numpy integer", np.int64(value)
    elif isinstance(value, float):
        yield "a numpy float", np.float64(value)
        if value.is_integer():
            yield "an integer", int(value)
    elif isinstance(value, list | tuple | np.ndarray) and holds_numbers(value):
        yield from forms_of_numbers(value)


def holds_numbers(value):
    try:
        array = np.array(value)
    except ValueError:  # rows of several lengths
        return False
    return array.size > 0 and array.dtype.kind in "bif"


def forms_of_numbers(value):
    array = np.array(value)
    if not isinstance(value, list):
        yield "a list", array.tolist()
    if not isinstance(value, tuple):
        rows = array.tolist()
        yield "a tuple", tuple(map(tuple, rows) if array.ndim == 2 else rows)
    if not isinstance(value, np.ndarray):
        yield "an array", array
    else:
        yield "a strided array", np.stack([array, -array], axis=-1)[..., 0]
        read_only = array.copy()
        read_only.flags.writeable = False
        yield "a read-only array", read_only
        yield "a big-endian array", array.astype(array.dtype.newbyteorder(">"))
    for words, kind in (("integers", int), ("booleans", bool)):
        converted = array.astype(kind)
        if converted.dtype != array.dtype and np.array_equal(converted, array):
            yield words, converted if isinstance(value, np.ndarray) else converted.tolist()


def gives(expected, call, arguments, name, form):
    others = {key: value for key, value in arguments.items() if key != name}
    answer = call.answer(copy.deepcopy(others) | {name: form})
    paths = differences(answer, expected, ROUNDING)
    if paths:
        skip_unless_repeatable(call, arguments, expected)
    require_none(paths, "it gives another")


def life_of_model(samples):
    with quiet():
        model = samples["unfitted"].fit()
        forecast = model.forecast(samples["horizon"])
        file = model.write_fuf(samples["horizon"])
        return flattened(
            {"fit": [model.params, model.loglik], "forecast": forecast.level, "file": file}
        )


def model_gives(expected, name, form):
    answer = life_of_model(Samples(**{name: form}))
    require_none(differences(answer, expected, ROUNDING), "it gives another")


def copy_gives(calls, copier):
    wrong = []
    for call, arguments, expected, name in calls:
        try:
            gives(expected, call, arguments, name, copier(arguments[name]))
        except SkipTest:
            continue
        except AssertionError:
            wrong.append(call.name)
    assert not wrong, f"another answer from {', '.join(wrong)}"
