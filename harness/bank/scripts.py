"""Script cases: Python files that define observe() or checks(), with the files beside them."""

import ast
import contextlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path, PurePosixPath

from harness import storage
from harness.errors import FileError, UsageError
from harness.formats.script_header import read_needs
from harness.values.finding import Case
from harness.values.fit import Script
from harness.values.model import Model

SCRIPT_SUFFIX = ".py"
_DEFINES_A_CASE = re.compile(rb"^(\xef\xbb\xbf)?def +(observe\b|checks *\( *\))", re.MULTILINE)
_PRIVATE = re.compile(r"_(?!_)")
_NOT_OURS = (ast.alias, ast.keyword)  # what is imported, and an argument's keyword


def is_script(file: Path) -> bool:
    return file.suffix == SCRIPT_SUFFIX and bool(_DEFINES_A_CASE.search(storage.read_bytes(file)))


def files_beside(script: Path) -> list[Path]:
    """The files in a script's folder, the script among them, without hidden files or subfolders."""
    return sorted(f for f in script.parent.iterdir() if f.name[0] != "." and f.is_file())


def named_files(script: Path) -> list[Path]:
    """The files beside a script that have its stem, or that it imports or names in a string."""
    beside, found = files_beside(script), [script]
    for module in found:  # it grows, since an imported module may name more
        words: frozenset[str] = frozenset()
        if module.suffix == SCRIPT_SUFFIX:
            words = _strings_and_imports(storage.read_bytes(module))
        for file in beside:
            is_named = file.name in words or file.stem == script.stem
            if is_named and file not in found:
                found.append(file)
    return found[1:]


@cache  # many scripts share a module
def _strings_and_imports(code: bytes) -> frozenset[str]:
    words = set()
    with contextlib.suppress(SyntaxError, ValueError):  # running it reports that
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                words.add(PurePosixPath(node.value).name)
            elif isinstance(node, ast.Import):
                words.update(alias.name + SCRIPT_SUFFIX for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                words.add(node.module + SCRIPT_SUFFIX)
    return frozenset(words)


def load_script(path: Path, name: str) -> Case:
    """Its input is its own code, and the files that it names."""
    if not is_script(path):
        cause = "is not a script case: it has no `def observe():` and no `def checks():`"
        raise FileError(path, None, cause)
    files = {file.name: storage.read_bytes(file) for file in files_beside(path)}
    files[path.name] = storage.read_bytes(path)
    names = [file.name for file in (path, *named_files(path))]
    inputs = {name: files[name].replace(b"\r\n", b"\n") for name in names}
    needs = read_needs(files[path.name], path)
    meanings = [_meaning(name, content) for name, content in inputs.items()]
    digest = _joint_hash([*meanings, repr(needs.libraries + needs.wheels).encode()])
    script = Script(path.name, tuple(files.items()), needs.libraries, digest)
    return Case(name, Model(()), _joint_hash(inputs.values()), path, script=script)


def _joint_hash(contents: Iterable[bytes]) -> str:
    return storage.sha256("".join(map(storage.sha256, contents)).encode())


@cache
def _meaning(name: str, content: bytes) -> bytes:
    """A module without its comments, docstrings, layout and private names. Other files as is."""
    if not name.endswith(SCRIPT_SUFFIX):
        return content
    try:
        return ascii(_syntax(ast.parse(content), {})).encode()
    except (SyntaxError, ValueError, RecursionError):  # running it reports that
        return content


def _syntax(node: object, private_names: dict[str, int]) -> object:
    """As `ast.dump`, but the same in every version of Python, which adds fields that stay empty."""
    if isinstance(node, list):
        return [_syntax(item, private_names) for item in node if not _is_docstring(item)]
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
            parts[field] = _syntax(value, private_names)
    return type(node).__name__, parts


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def require_model(case: Case) -> Case:
    if case.script:
        remedy = "`fue-harness run` runs it, on the builds of the package."
        raise UsageError(f"{case.name} is a script case, and holds no model to fit", remedy)
    return case
