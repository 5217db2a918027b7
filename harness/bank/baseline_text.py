"""The text of a baseline's file: JSON, laid out so that `git diff` shows what changed.

Each quantity has its own lines, each estimate stands by its name, and a text has a line for each
of its own. The reason and the engine share one line, which changes at every accept. So two
branches that both change a baseline conflict, and neither change is lost.
"""

import re
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from harness import storage
from harness.errors import FileError
from harness.values.finding import Baseline

_NUMBERS_IN_A_LINE = 6
_BY_PARAMETER = ("estimates", "std_errors")
_RESULTS = ("fit", "before")
_ON_ONE_LINE = {"accepted", "input", "defaults", "passed", "widths", "choices", "format1"}
_CONFLICT = re.compile(
    r"^<{7}.*\n(?P<ours>(?:.*\n)*?)(?:\|{7}.*\n(?:.*\n)*?)?={7}\n(?P<theirs>(?:.*\n)*?)>{7}.*\n?",
    re.MULTILINE,
)


def baseline_text(baseline: Baseline) -> str:
    document = {"format": storage.RESULT_FORMAT} | msgspec.to_builtins(baseline)
    for key in _RESULTS:
        if key in document:
            document[key] = _readable(document[key])
    return _laid_out(document, "") + "\n"


def read_baseline(path: Path) -> Baseline:
    """A file with git's conflict markers gives one side, with the other as its rival."""
    text = storage.decode(storage.read_bytes(path, storage.MAX_STORE_BYTES))
    if "\n<<<<<<<" not in text and not text.startswith("<<<<<<<"):
        return _parsed(text, path)
    ours, theirs = _CONFLICT.sub(r"\g<ours>", text), _CONFLICT.sub(r"\g<theirs>", text)
    return replace(_parsed(ours, path), rival=_parsed(theirs, path))


def _parsed(text: str, path: Path) -> Baseline:
    document = storage.parse_json(text, dict[str, Any], path, newest=storage.RESULT_FORMAT)
    try:
        for key in _RESULTS:
            if key in document:
                _restore(document[key])
        return msgspec.convert(document, Baseline)
    except (msgspec.ValidationError, AttributeError, KeyError, TypeError) as error:
        remedy = "Restore it from version control."
        raise FileError(path, None, f"is not a valid baseline: {error}", remedy) from error


def _readable(fit: dict[str, Any]) -> dict[str, Any]:
    names = fit.pop("parameters", ())
    for key in _BY_PARAMETER:
        if names and len(fit.get(key, ())) == len(names):
            fit[key] = dict(zip(names, fit[key], strict=True))
    for name, output in fit.get("outputs", {}).items():
        if isinstance(output, str) and "\n" in output:
            fit["outputs"][name] = {"lines": output.split("\n")}
    return fit


def _restore(fit: dict[str, Any]) -> None:
    for key in _BY_PARAMETER:
        if isinstance(fit.get(key), dict):
            fit["parameters"], fit[key] = list(fit[key]), list(fit[key].values())
    for name, output in fit.get("outputs", {}).items():
        if isinstance(output, dict):
            fit["outputs"][name] = "\n".join(output["lines"])


def _laid_out(value: Any, indent: str, key: str = "") -> str:
    if key in _ON_ONE_LINE or not value or not isinstance(value, dict | list | tuple):
        return _one_line(value)
    inner = indent + " "
    if isinstance(value, dict):
        lines = [f"{_one_line(name)}: {_laid_out(value[name], inner, name)}" for name in value]
        return "{\n" + ",\n".join(inner + line for line in lines) + f"\n{indent}}}"
    in_a_line = _NUMBERS_IN_A_LINE if any(isinstance(item, float) for item in value) else 1
    if len(value) <= in_a_line:
        return _one_line(value)
    starts = range(0, len(value), in_a_line)
    lines = [_one_line(value[start : start + in_a_line])[1:-1] for start in starts]
    return "[\n" + ",\n".join(inner + line for line in lines) + f"\n{indent}]"


def _one_line(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
