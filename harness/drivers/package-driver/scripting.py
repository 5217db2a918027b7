"""Run a script case in an empty folder, with its checks, and flatten what it observes."""

import ast
import contextlib
import inspect
import math
import numbers
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import SkipTest

from as_json import Json, failure_as_json
from asserting import KEEPER, Compared, compiled

MODULE = "script_case"
# Numbers are compared within a tolerance, which would hide a change of 1 in a larger whole number.
LARGEST_PLAIN_INTEGER = 10**5
Entry = str | list[float | str]


def run_script(name: str, files: Mapping[str, str], startup: str) -> Json:
    """`startup` is code for every Python process that the script starts."""
    home = Path.cwd()
    beside, work, site = (home / part for part in ("script", "work", "site"))
    for folder in (beside, work, site):
        folder.mkdir()
    for file, content in files.items():
        (beside / file).write_bytes(content.encode("latin-1"))
    (site / "sitecustomize.py").write_text(startup, encoding="utf-8")
    with isolated(beside):
        os.environ["PYTHONPATH"] = str(site)
        os.chdir(work)
        compared = Compared()
        try:
            module = loaded(beside / name, compared)
            return {"value": observations(module), "checks": outcomes_of_checks(module, home)}
        except (Exception, SystemExit) as error:
            failure = failure_without_paths(error, home)
            statement = failing_statement(error, beside / name)
            if not statement:
                return {"failure": failure}
            failure["statement"] = ast.unparse(statement)
            operands = compared.by_line.get(statement.lineno, {})
            return {"failure": failure, "value": operand_entries(operands, home)}


@contextlib.contextmanager
def isolated(beside: Path) -> Iterator[None]:
    """The script can import the modules beside it, and leaves nothing for a later request."""
    folder, environment, path = Path.cwd(), dict(os.environ), list(sys.path)
    driver = forget_modules(Path(__file__).parent)
    sys.path.append(str(beside))  # last, so that a script called statistics.py hides nothing
    try:
        yield
    finally:
        forget_modules(beside)
        sys.modules.update(driver)
        sys.path[:] = path
        os.environ.clear()
        os.environ.update(environment)
        os.chdir(folder)


def forget_modules(folder: Path) -> dict[str, Any]:
    found = {
        name: module
        for name, module in sys.modules.items()
        if name != "__main__" and str(getattr(module, "__file__", "")).startswith(str(folder))
    }
    for name in found:
        del sys.modules[name]
    return found


def loaded(script: Path, compared: Compared) -> ModuleType:
    module = sys.modules[MODULE] = ModuleType(MODULE)
    vars(module).update({"__file__": str(script), KEEPER: compared})
    exec(compiled(script.read_bytes(), str(script)), vars(module))
    return module


def failure_without_paths(error: BaseException, home: Path) -> Json:
    failure = failure_as_json(error)
    failure["message"] = failure["message"].replace(f"{home}{os.sep}", "")
    return failure


def outcomes_of_checks(module: ModuleType, home: Path) -> dict[str, Json | None]:
    """The failure of each named check, or None where it passed."""
    if not has_checks(module):
        return {}
    outcomes: dict[str, Json | None] = {}
    for given_name, check in module.checks():
        # The name becomes part of a check's code, which a colon would end.
        name = " ".join(label(given_name).replace(":", ",").split())
        if name in outcomes:
            raise ValueError(f"checks() yields two checks called {name}")
        outcomes[name] = outcome_of(check, home)
    if not outcomes:
        raise ValueError("checks() yields no check")
    return outcomes


def has_checks(module: ModuleType) -> bool:
    """A function of that name which takes arguments, or is imported, is only a helper."""
    function = getattr(module, "checks", None)
    if not inspect.isfunction(function) or function.__module__ != MODULE:
        return False
    return not inspect.signature(function).parameters


def outcome_of(check: Callable[[], object], home: Path) -> Json | None:
    try:
        check()
    except SkipTest as reason:
        return failure_without_paths(reason, home) | {"kind": "skipped", "own_words": True}
    except (Exception, SystemExit) as error:
        failure = failure_without_paths(error, home)
        # An assert's message says which wrong value it met, so another message is a change.
        failure["own_words"] |= isinstance(error, AssertionError)
        return failure
    return None


def observations(module: ModuleType) -> dict[str, Entry]:
    if has_checks(module) and not hasattr(module, "observe"):
        return {}
    observed = module.observe()
    if not isinstance(observed, Mapping):
        raise TypeError(f"observe() must return a dict, not {type(observed).__name__}")
    entries: dict[str, Entry] = {}
    for key, value in observed.items():
        for name, entry in flattened(label(key), value):
            if entries.setdefault(name, entry) is not entry:
                raise ValueError(f"observe() returns two entries called {name}")
    return entries


def operand_entries(operands: Mapping[int, Any], home: Path) -> dict[str, Entry]:
    """Those operands of a failed assert that are of the kinds which observe() may return."""
    entries: dict[str, Entry] = {}
    for place, value in operands.items():
        with contextlib.suppress(TypeError, RecursionError):
            entries |= dict(flattened(f"assert.operand {place}", value))
    # A path into the script's folder is another in each run.
    folder = home.parent.name
    return {name: entry for name, entry in entries.items() if folder not in str(entry)}


def label(key: object) -> str:
    """An index in brackets is added to a name when a value differs, so a name has none."""
    return str(key).replace("[", "(").replace("]", ")")


def flattened(name: str, value: Any) -> Iterator[tuple[str, Entry]]:
    """Each text and each row of single values, by its path among the dicts and lists."""
    if hasattr(value, "tolist"):
        if hasattr(value, "iloc"):  # a Series of pandas, whose dates are part of its value
            labels = [single_value(name, str(row)) for row in value.index]
            yield f"{name} (index)", labels
        value = value.tolist()
    if isinstance(value, Mapping) and value:
        for key, inner in value.items():
            yield from flattened(f"{name}.{label(key)}", inner)
    elif isinstance(value, Mapping):
        yield name, "{}"
    elif not isinstance(value, list | tuple):
        single = single_value(name, value)
        yield name, single if isinstance(single, str) else [single]
    elif not value:
        yield name, "[]"
    elif any(isinstance(v, Mapping | list | tuple) or getattr(v, "ndim", 0) for v in value):
        for position, inner in enumerate(value, 1):
            yield from flattened(f"{name}.{position}", inner)
    else:
        yield name, [single_value(name, inner) for inner in value]


def single_value(name: str, value: Any) -> float | str:
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if value is None or isinstance(value, bool):
        return str(value)
    if not isinstance(value, numbers.Real):
        kinds = "numbers, text, arrays, lists and dicts"
        raise TypeError(f"observe() may return {kinds}, but {name} is a {type(value).__name__}")
    if isinstance(value, int) and abs(value) > LARGEST_PLAIN_INTEGER:
        return str(value)
    return float(value) if math.isfinite(value) else repr(float(value))


def failing_statement(error: BaseException, script: Path) -> ast.stmt | None:
    """The script's innermost. Unlike its line number, this stays when lines are added."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == str(script)]
    if not lines:
        return None
    around = [
        node
        for node in ast.walk(ast.parse(script.read_bytes()))
        if isinstance(node, ast.stmt) and node.lineno <= lines[-1] <= (node.end_lineno or 0)
    ]
    return around[-1] if around else None  # a decorator stands in no statement
