"""Would a wheel's extension load? If it does not, the package falls back to Python in silence."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from harness.commands.audit.binaries import Binary, Format, read_binaries
from harness.toolchain.wheel_tags import Promise, promises

Files = Mapping[str, bytes]
_EXTENSION = "fue/_fue_engine"
_ENTRY = "PyInit__fue_engine"
_OWN_FOLDER = re.compile(r"^(\$ORIGIN|\$\{ORIGIN\}|@loader_path)(?=/|$)")


class _System(NamedTuple):
    """Its patterns may name the wheel's `python`, such as cp311, and its `version`, such as 311."""

    format: Format
    suffix: str  # of an extension that its Python imports
    provides: str  # the libraries that a wheel need not bring


_ON_LINUX = r"(\.abi3|\.cpython-{version}\w?-[\w-]+)?\.so"
# For Linux these follow auditwheel's policies, without the libraries of a desktop.
_SYSTEMS = {
    "manylinux": _System(
        "ELF",
        _ON_LINUX,
        r"lib(c|m|stdc\+\+)\.so\.6|lib(dl|resolv)\.so\.2|libpthread\.so\.0|ld(-linux.*|64)\.so\.\d"
        r"|lib(anl|atomic|expat|gcc_s|mvec|nsl|rt|util|z)\.so\.1",
    ),
    "musllinux": _System("ELF", _ON_LINUX, r"libc\.so|((libc\.|ld-)musl-\w+|libz)\.so\.1"),
    "linux": _System("ELF", _ON_LINUX, r".*"),  # this tag promises nothing to another machine
    "macosx": _System(
        "Mach-O", r"(\.abi3|\.cpython-{version}\w?-darwin)?\.so", r"/(usr/lib|System/Library)/.*"
    ),
    "win": _System(
        "PE",
        r"(\.{python}-\w+)?\.pyd",
        r"(?i)(python(3|{version})t?|vcruntime140(_1)?|ucrtbase|msvcrt|api-ms-win-[\w-]+"
        r"|ntdll|bcrypt|(advapi|kernel|ole|shell|user|ws2_)32)\.dll",
    ),
}


def extension_faults(wheel: str, files: Files) -> list[str]:
    faults = (fault for promise in promises(wheel) for fault in _faults(promise, files))
    return list(dict.fromkeys(faults))


def _faults(promise: Promise, files: Files) -> Iterator[str]:
    if promise.system == "any":
        return
    system = _SYSTEMS.get(promise.system)
    if not system:
        yield f"its extension cannot be inspected, since the system {promise.system} is unknown"
        return
    words = {"python": promise.python, "version": promise.python.removeprefix("cp")}
    pattern = _EXTENSION + system.suffix.format(**words)
    candidates = [name for name in files if re.fullmatch(pattern, name)]
    if not candidates:
        yield f"it lacks the extension {_EXTENSION} for its Python and platform"
    system = system._replace(provides=system.provides.format(**words))
    for name in candidates:
        yield from _loading_faults(name, files, system, promise.cpu)


def _loading_faults(extension: str, files: Files, system: _System, cpu: str) -> Iterator[str]:
    """Follow the libraries breadth first, as a loader does."""
    waiting: list[tuple[str, list[str]]] = [(extension, [])]
    loaded = set()
    for name, inherited in waiting:
        binaries = read_binaries(files[name], system.format)
        binary = next((binary for binary in binaries if binary.cpu == cpu), None)
        if not binary:
            held = " and ".join(binary.cpu for binary in binaries)
            wrong_cpu = f"{name} holds code for {held}, not {cpu}"
            yield wrong_cpu if held else f"{name} is no library in the format {system.format}"
            continue
        # Mach-O starts each name with an underscore.
        if name == extension and not {_ENTRY, f"_{_ENTRY}"} & set(binary.exports):
            yield f"{name} does not export {_ENTRY}"
        folders = [*_search_path(name, binary), *inherited]
        for needed in binary.needs:
            if needed in loaded or re.fullmatch(system.provides, needed):
                continue
            loaded.add(needed)
            found = _bundled(needed, name, folders, files, system.format)
            if found:
                waiting.append((found, folders if binary.hands_on_path else inherited))
            else:
                yield f"{name} needs {needed}, which it finds in neither the wheel nor the system"


def _search_path(name: str, binary: Binary) -> list[str]:
    """The folders of the wheel in which it looks. Any other is on its builder's machine."""
    return [_from_folder_of(name, path) for path in binary.search_path if _OWN_FOLDER.match(path)]


def _from_folder_of(name: str, path: str) -> str:
    return posixpath.normpath(posixpath.dirname(name) + _OWN_FOLDER.sub("", path))


def _bundled(needed: str, by: str, folders: Sequence[str], files: Files, kind: Format) -> str:
    """The file that the loader would take, if the wheel has it."""
    if kind == "PE":
        beside = posixpath.join(posixpath.dirname(by), needed).lower()
        return next((name for name in files if name.lower() == beside), "")
    if _OWN_FOLDER.match(needed):
        places = [_from_folder_of(by, needed)]
    else:
        places = [posixpath.join(folder, needed.removeprefix("@rpath/")) for folder in folders]
    return next((place for place in map(posixpath.normpath, places) if place in files), "")
