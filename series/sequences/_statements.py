"""Run one statement, and put what a user can see of a value or a model into text."""

import ast
import inspect
import re
from functools import cache
from typing import NamedTuple

import numpy as np


def run_all(statements, namespace):
    for statement in statements:
        outcome(statement, namespace)


def outcome(statement, namespace):
    """Its value, or its exception."""
    try:
        return eval(compiled(statement), namespace)
    except Exception as error:
        return error


@cache
def compiled(statement):
    return compile(statement, "statement", "eval" if is_a_call(statement) else "exec")


@cache
def is_a_call(statement):
    return isinstance(ast.parse(statement).body[0], ast.Expr)


def makes_a_model(statement):
    return bool(re.match(r"\w+ = ", statement))


def call_in(statement):
    found = re.search(r"(\w+)\(", statement)
    return found[1] if found else "an edit"


def as_text(value):
    """With every digit. For a model's attributes, this is also the source that makes them."""
    if type(value) in (str, int, float, bool, type(None)):
        return repr(value)
    if isinstance(value, np.ndarray | np.generic):
        return array_as_text(value.tobytes(), value.dtype, value.shape)
    if isinstance(value, list):
        return f"[{', '.join(map(as_text, value))}]"
    if isinstance(value, tuple):
        return f"({''.join(as_text(part) + ', ' for part in value)})"
    if isinstance(value, dict):
        return as_text(list(value.items()))
    if isinstance(value, Exception) or not hasattr(value, "__dict__"):
        return repr(value)
    kind = type(value)
    names = [name for name in parameters_of(kind) if hasattr(value, name)]
    arguments = [f"{name}={as_text(getattr(value, name))}" for name in names]
    return f"fue.{kind.__name__}({', '.join(arguments)})"


@cache  # the same arrays are looked at after every statement
def array_as_text(content, dtype, shape):
    return repr(np.frombuffer(content, dtype).reshape(shape).tolist())


@cache
def parameters_of(kind):
    return list(inspect.signature(kind).parameters)


@cache
def properties_of(kind):
    found = inspect.getmembers(kind, lambda member: not callable(member))
    return [name for name, member in found if name[0] != "_" and hasattr(member, "__get__")]


class Look(NamedTuple):
    """A model's public attributes, and the results that its properties give, as text."""

    settings: dict
    results: dict

    def differing(self, other):
        before, now = self.settings | self.results, other.settings | other.results
        return [name for name in before if before[name] != now.get(name)]


def look_at(model):
    results = {}
    for name in properties_of(type(model)):
        results[name] = as_text(outcome(f"model.{name}", {"model": model}))
    public = [name for name in vars(model) if name[0] != "_" and name not in results]
    settings = {name: as_text(getattr(model, name)) for name in public}
    for name in list(results):
        if getattr(getattr(type(model), name), "fset", None):  # a property that a user can set
            settings[name] = results.pop(name)
    return Look(settings, results)
