"""What a source would ship, so that a checkout and the sdist made from it are the same.

setuptools adds a setup.cfg to an sdist, and leaves out the data files that nothing names. Where
it is not certain that a file is left out, it counts.
"""

import re
from fnmatch import fnmatch
from pathlib import PurePosixPath

from harness.toolchain.source import Source, is_build_script, is_module

_ADDED_SETUP_CFG = re.compile(rb"\s*\[egg_info]\s+tag_build\s*=\s+tag_date\s*=\s*0\s*")
_SETTINGS = ("setup.py", "setup.cfg", "pyproject.toml")
# With these, a project can ship files that neither MANIFEST.in nor a build script names.
_OTHER_WAYS = re.compile(rb"package[-_]data|data[-_]files|setuptools[-_](scm|git)")


def in_its_sdist(source: Source) -> dict[str, bytes]:
    """The code, its data and its build scripts, by path."""
    files = source.shipped()
    if _ADDED_SETUP_CFG.fullmatch(files.get("setup.cfg", b"")):
        del files["setup.cfg"]
    data = [name for name in files if name.startswith("src/") and not is_module(name)]
    for name in [name for name in data if not _may_ship(PurePosixPath(name), files)]:
        del files[name]
    return files


def _may_ship(path: PurePosixPath, files: dict[str, bytes]) -> bool:
    settings = b"".join(files.get(name, b"") for name in _SETTINGS)
    if b"setuptools.build_meta" not in settings or _OTHER_WAYS.search(settings):
        return True
    if path.suffix == ".pyi" or path.name == "py.typed":  # setuptools takes these unasked
        return True
    if any(path.name.encode() in files[name] for name in filter(is_build_script, files)):
        return True
    manifest = files.get("MANIFEST.in", b"").decode(errors="replace")
    rules = re.sub(r"\\\r?\n", " ", manifest).splitlines()  # a backslash continues a line
    return any(_takes(rule.split(), path) for rule in rules)


def _takes(rule: list[str], path: PurePosixPath) -> bool:
    """Whether a line of MANIFEST.in may add this file."""
    match rule:
        case ["include" | "global-include", *patterns]:
            return _has_name(path, patterns)
        case ["recursive-include", folder, *patterns]:
            return _is_below(path, folder) and _has_name(path, patterns)
        case ["graft", folder, *_]:
            return _is_below(path, folder)
    return False


def _has_name(path: PurePosixPath, patterns: list[str]) -> bool:
    return any(fnmatch(path.name, PurePosixPath(pattern).name) for pattern in patterns)


def _is_below(path: PurePosixPath, folder: str) -> bool:
    return any(fnmatch(str(parent), str(PurePosixPath(folder))) for parent in path.parents)
