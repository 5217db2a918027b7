"""What the harness learns from the syntax of a Python file, without running it."""

import ast
import contextlib
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import msgspec

from harness import storage
from harness.errors import HarnessError

_PRIVATE = re.compile(r"_(?!_)")
_NOT_OURS = (ast.alias, ast.keyword)  # what is imported, and an argument's keyword
_READER = storage.cache_key(Path(__file__).read_bytes(), sys.version)


class Syntax(NamedTuple):
    """Of one module."""

    file_names: frozenset[str]  # each string and each import, as the name of a file
    meaning: bytes  # without comments, docstrings, layout and private names


@cache  # many scripts share a module
def syntax_of(code: bytes) -> Syntax:
    """It is kept in the cache, since every command would wait for all the scripts to be parsed."""
    key = storage.cache_key(_READER, code)
    cached = storage.cache_get("syntax", key)
    if cached:
        return msgspec.msgpack.decode(cached, type=Syntax)
    syntax = _read(code)
    # The cache may be read-only, and a string may hold a lone surrogate.
    with contextlib.suppress(HarnessError, OSError, UnicodeError):
        storage.cache_put("syntax", key, msgspec.msgpack.encode(syntax))
    return syntax


def _read(code: bytes) -> Syntax:
    file_names: frozenset[str] = frozenset()
    try:
        tree = ast.parse(code)
        file_names = frozenset(_file_names(tree))
        return Syntax(file_names, ascii(_dumped(tree, {})).encode())
    except (SyntaxError, ValueError, RecursionError):  # running it reports that
        return Syntax(file_names, code)


def _file_names(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield PurePosixPath(node.value).name
        elif isinstance(node, ast.Import):
            yield from (f"{alias.name}.py" for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield f"{node.module}.py"


def _dumped(node: object, private_names: dict[str, int]) -> object:
    """As `ast.dump`, but the same in every version of Python, which adds fields that stay empty."""
    if isinstance(node, list):
        return [_dumped(item, private_names) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.Constant):
        return node.value
    if not isinstance(node, ast.AST):
        return node
    parts: dict[str, object] = {}
    for field, value in ast.iter_fields(node):
        names_a_variable = field in ("id", "name", "arg") and not isinstance(node, _NOT_OURS)
        if names_a_variable and isinstance(value, str) and _PRIVATE.match(value):
            parts[field] = private_names.setdefault(value, len(private_names))
        elif value not in (None, []):
            parts[field] = _dumped(value, private_names)
    return type(node).__name__, parts


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
