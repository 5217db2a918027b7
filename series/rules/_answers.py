"""Compare any two answers of the package, field by field."""

import contextlib
import functools
import numbers
import os
from collections.abc import Mapping

import numpy as np

_NUMBER = (float, int, np.bool_, numbers.Real)


def is_of_the_package(value):
    return type(value).__module__.partition(".")[0] == "fue"


def flattened(value, path="", properties=False):
    """Each text and each row of numbers, by its path. Of an object, only what is public.

    The path of an object's field ends in `Class:field`. Its properties are calls of their own, so
    they are left out unless asked for.
    """
    if isinstance(value, str | os.PathLike):
        return {path: os.fspath(value)}
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "biuf":
        return {path: np.array(value, float)}
    if hasattr(value, "tolist") and not is_of_the_package(value):
        value = value.tolist()
    if isinstance(value, _NUMBER):
        return {path: np.array([value], float)}
    if isinstance(value, list | tuple) and all(isinstance(v, _NUMBER) for v in value):
        return {path: np.array(value, float)}
    found = {}
    # A property may give a new object that has the same property, without end.
    for key, part in _parts(value, properties and path.count(".") < 3):
        found |= flattened(part, f"{path}.{key}".lstrip("."), properties)
    return found


def _parts(value, properties):
    if isinstance(value, Mapping):
        yield from value.items()
    elif isinstance(value, list | tuple):
        yield from enumerate(value)
    elif is_of_the_package(value):
        for name in _public_names(type(value), tuple(getattr(value, "__dict__", ())), properties):
            with contextlib.suppress(Exception):  # as for the residuals of an unfitted model
                yield f"{type(value).__name__}:{name}", getattr(value, name)


@functools.cache
def _public_names(kind, attributes, properties):
    names = [*attributes, *getattr(kind, "__slots__", ())]
    if properties:
        names += [name for name in dir(kind) if isinstance(getattr(kind, name), property)]
    return [name for name in names if name[0] != "_"]


def agree(actual, expected, tolerance=0.0):
    """Text must be equal. Numbers may differ by this share of the largest in their row."""
    if isinstance(actual, str) or isinstance(expected, str):
        return type(actual) is type(expected) and actual == expected
    if actual is None or expected is None or actual.shape != expected.shape:
        return False
    if actual.tobytes() == expected.tobytes():
        return True
    return bool(np.all(abs(actual - expected) <= tolerance * abs(expected).max()))


def differences(actual, expected, tolerance=0.0):
    """The paths at which two flattened answers differ."""
    paths = sorted({*actual, *expected})
    return [path for path in paths if not agree(actual.get(path), expected.get(path), tolerance)]


def require_none(paths, words):
    """The message has no figure, so it is the same on every platform."""
    fields = sorted({field_of(path) or "value" for path in paths})
    if fields:
        raise AssertionError(f"{words} {', '.join(fields)}")


def field_of(path):
    """The last name in a path, without the positions that follow it."""
    names = [part for part in path.split(".") if not part.isdigit()]
    return names[-1].rpartition(":")[2] if names else ""
