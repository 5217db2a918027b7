"""Script cases: Python files that define observe() or checks(), with the files beside them."""

import re
from collections.abc import Iterable
from pathlib import Path

from harness import storage
from harness.bank.script_syntax import syntax_of
from harness.errors import FileError, UsageError
from harness.formats.script_header import read_needs
from harness.values.finding import Case
from harness.values.fit import Script
from harness.values.model import Model

SCRIPT_SUFFIX = ".py"
_DEFINES_A_CASE = re.compile(rb"^(\xef\xbb\xbf)?def +(observe\b|checks *\( *\))", re.MULTILINE)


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
            words = syntax_of(storage.read_bytes(module)).file_names
        for file in beside:
            is_named = file.name in words or file.stem == script.stem
            if is_named and file not in found:
                found.append(file)
    return found[1:]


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


def _meaning(name: str, content: bytes) -> bytes:
    return syntax_of(content).meaning if name.endswith(SCRIPT_SUFFIX) else content


def require_model(case: Case) -> Case:
    if case.script:
        remedy = "`fue-harness run` runs it, on the builds of the package."
        raise UsageError(f"{case.name} is a script case, and holds no model to fit", remedy)
    return case
