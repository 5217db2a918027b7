"""A call leaves its arguments, other models and the process as they were. So does the import."""

import importlib
import os
import sys
from functools import partial
from pathlib import Path
from unittest import SkipTest, mock

import fue
from _answers import differences, flattened, is_of_the_package, require_none
from _calls import public_modules, quiet, skip
from _process import (
    MATPLOTLIB,
    has_usual_arithmetic,
    process_state,
    unusual_settings,
)
from _table import Samples

# What scipy, pandas and matplotlib set when they are first imported.
LIBRARIES_CHANGE = ("warnings", "the environment", "the files")


def nothing_else_changes(calls):
    yield "the import keeps the arithmetic", keeps_arithmetic
    with mock.patch.dict(os.environ, clear=True):  # or what it has set would not show
        changed = changes_to_the_process(import_again)
    yield from of_the_process("the import", changed)
    samples = Samples()
    with quiet():
        bystander = Samples(data=samples["data"][::-1].copy())["model"]
    for call in calls:
        try:
            yield from of_call(call, call.arguments(samples), bystander)
        except SkipTest as reason:
            yield call.name, partial(skip, str(reason))
        except Exception as error:
            yield call.name, partial(skip, f"with the samples it raises {type(error).__name__}")


def of_call(call, arguments, bystander):
    watched = {"another model": bystander}
    for name, value in arguments.items():
        if not isinstance(value, str | int | float | tuple | None) and not callable(value):
            watched[name] = value
    before = {name: flattened(value, properties=True) for name, value in watched.items()}
    results = []
    changed = changes_to_the_process(lambda: results.append(use(call, arguments)))
    for name, value in watched.items():
        after = flattened(value, properties=True)
        # The message leaves out small changes beside large ones, as they may depend on the CPU.
        paths = differences(after, before[name], 1e-3) or differences(after, before[name])
        if is_told_to_change(call, value, arguments, results[0]):
            paths = [path for path in differences(after, before[name]) if is_data(path)]
        if value is not bystander:
            yield f"{call.name} keeps {name}", partial(require_none, paths, "it changes its")
        elif paths:
            changed.append(name)
    yield from of_the_process(call.name, changed)


def use(call, arguments):
    """A new model is fitted too, since it may share its lists with an argument."""
    result = call.run(arguments)
    if isinstance(result, fue.Model) and not any(result is given for given in arguments.values()):
        result.fit()
    return result


def is_told_to_change(call, value, arguments, result):
    """A call that gives no answer, like fit, is there to change its first argument.

    That must be an object of the package, and the data in it must still stay.
    """
    is_first = value is next(iter(arguments.values()), None)
    gives_no_answer = result is None or result is value
    gives_output = call.draws or "path" in arguments
    return is_first and is_of_the_package(value) and gives_no_answer and not gives_output


def is_data(path):
    is_given = path.startswith("Model:series") or path.endswith(":data")
    return is_given and not path.startswith("Model:residuals")


def of_the_process(name, changed):
    drawing = [part for part in changed if part == MATPLOTLIB]
    others = [part for part in changed if part != MATPLOTLIB]
    yield f"{name} keeps the process", partial(require_none, others, "it changes")
    yield f"{name} keeps {MATPLOTLIB}", partial(require_none, drawing, "it changes")


def changes_to_the_process(action):
    libraries = set(sys.modules)
    with quiet(), unusual_settings():
        before = process_state() | {"the files": files()}
        action()
        after = process_state() | {"the files": files()}
    changed = [part for part in before if before[part] != after[part]]
    if changed and any(not is_ours(name) for name in set(sys.modules) - libraries):
        again = changes_to_the_process(action)
        return [part for part in changed if part in again or part not in LIBRARIES_CHANGE]
    return changed


def files():
    """All but the one that the call was told to write."""
    paths = (path for path in Path().rglob("*") if not path.name.startswith("written"))
    return {path: path.is_file() and path.read_bytes() for path in paths}


def import_again():
    """The driver has imported the package already. Its Python is run once more, and dropped."""
    names = public_modules()
    first = {name: module for name, module in sys.modules.items() if is_python_of_ours(name)}
    for name in first:
        del sys.modules[name]
    try:
        for name in names:
            importlib.import_module(name)
    finally:
        for name in [name for name in sys.modules if is_python_of_ours(name)]:
            del sys.modules[name]
        sys.modules.update(first)


def is_ours(name):
    return name.partition(".")[0] == "fue"


def is_python_of_ours(name):
    return is_ours(name) and str(getattr(sys.modules[name], "__file__", "")).endswith(".py")


def keeps_arithmetic():
    assert has_usual_arithmetic(), "the rounding has changed, or tiny numbers are flushed to 0"
