"""Script cases: Python files that define observe(), with the files that lie beside them."""

import ast
import contextlib
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from packaging.requirements import Requirement

from harness import storage
from harness.errors import FileError, UsageError
from harness.values.finding import Case
from harness.values.fit import Script
from harness.values.model import Model

SCRIPT_SUFFIX = ".py"
_DEFINES_OBSERVE = re.compile(rb"^(\xef\xbb\xbf)?def +observe\b", re.MULTILINE)
# The header of PEP 723, in which a script lists the libraries that it needs.
_HEADER = re.compile(r"^# /// script\n((?:#(?: .*)?\n)*?)# ///$", re.MULTILINE)


def is_script(file: Path) -> bool:
    return file.suffix == SCRIPT_SUFFIX and bool(_DEFINES_OBSERVE.search(storage.read_bytes(file)))


def files_beside(script: Path) -> list[Path]:
    """The files in a script's folder, the script among them, without hidden files or subfolders."""
    return sorted(f for f in script.parent.iterdir() if f.name[0] != "." and f.is_file())


def named_files(script: Path) -> list[Path]:
    """The files beside a script that have its stem, or that it imports or names in a string."""
    beside, found = files_beside(script), [script]
    for module in found:  # it grows, since an imported module may name more
        words = _strings_and_imports(module) if module.suffix == SCRIPT_SUFFIX else set()
        found += [
            file
            for file in beside
            if file not in found and (file.name in words or file.stem == script.stem)
        ]
    return found[1:]


def _strings_and_imports(module: Path) -> set[str]:
    words = set()
    with contextlib.suppress(SyntaxError, ValueError):  # running it reports that
        for node in ast.walk(ast.parse(storage.read_bytes(module))):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                words.add(PurePosixPath(node.value).name)
            elif isinstance(node, ast.Import):
                words.update(alias.name + SCRIPT_SUFFIX for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                words.add(node.module + SCRIPT_SUFFIX)
    return words


def load_script(path: Path, name: str) -> Case:
    """Its input is its own text and the files that it names, whatever their line ends."""
    if not is_script(path):
        raise FileError(path, None, "is not a script case: it has no `def observe():`")
    files = {file.name: storage.read_bytes(file) for file in files_beside(path)}
    files[path.name] = storage.read_bytes(path)
    inputs = (files[file.name].replace(b"\r\n", b"\n") for file in (path, *named_files(path)))
    digest = storage.sha256("".join(map(storage.sha256, inputs)).encode())
    script = Script(path.name, tuple(files.items()), _dependencies(path, files))
    return Case(name, Model(()), digest, path, script=script)


def _dependencies(path: Path, files: Mapping[str, bytes]) -> tuple[str, ...]:
    text = files[path.name].decode(errors="replace").replace("\r\n", "\n")
    if not (header := _HEADER.search(text)):
        return ()
    try:
        table = tomllib.loads("\n".join(line[2:] for line in header[1].splitlines()))
        if not isinstance(listed := table.get("dependencies", []), list):
            raise TypeError("dependencies must be a list")
        requirements = list(map(Requirement, listed))
    except (ValueError, TypeError) as error:
        line = text.count("\n", 0, header.start()) + 1
        raise FileError(path, line, f"the `# /// script` header is not valid: {error}") from error
    # The package under test is there already, and must not be replaced by a published one.
    return tuple(sorted(str(r) for r in requirements if r.name.lower() != "fue"))


def require_model(case: Case) -> Case:
    if case.script:
        remedy = "`fue-harness run` runs it, on the builds of the package."
        raise UsageError(f"{case.name} is a script case, and holds no model to fit", remedy)
    return case
