"""The header of PEP 723, in which a script case lists what it needs."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

from harness.errors import FileError

_HEADER = re.compile(r"^# /// script\n((?:#(?: .*)?\n)*?)# ///$", re.MULTILINE)


class Needs(NamedTuple):
    """What a script asks for besides the package."""

    libraries: tuple[str, ...] = ()  # to install; `fue[EXTRA]` stands for those of an extra
    wheels: tuple[tuple[str, str], ...] = ()  # to lay beside it: each name, with its sha256


class _Wheel(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: Annotated[str, msgspec.Meta(pattern=r"^[\w.+!-]+\Z")]
    sha256: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]


class _OurTable(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    wheels: tuple[_Wheel, ...] = ()


class _Tools(msgspec.Struct, frozen=True):
    ours: _OurTable = msgspec.field(default=_OurTable(), name="fue-harness")


class _Header(msgspec.Struct, frozen=True):
    dependencies: tuple[str, ...] = ()
    tool: _Tools = _Tools()


def read_needs(code: bytes, path: str | Path) -> Needs:
    text = code.decode(errors="replace").replace("\r\n", "\n")
    found = _HEADER.search(text)
    if not found:
        return Needs()
    try:
        table = tomllib.loads("\n".join(line[2:] for line in found[1].splitlines()))
        header = msgspec.convert(table, _Header)
        requirements = list(map(Requirement, header.dependencies))
        for wheel in header.tool.ours.wheels:
            parse_wheel_filename(wheel.name)
    except (ValueError, msgspec.ValidationError) as error:
        line = text.count("\n", 0, found.start()) + 1
        raise FileError(path, line, f"the `# /// script` header is not valid: {error}") from error
    # The package under test is there already, and must not be replaced by a published one.
    libraries = [str(r) for r in requirements if not _is_the_package(r)]
    for requirement in filter(_is_the_package, requirements):
        libraries += [f"fue[{extra}]" for extra in requirement.extras]
    wheels = sorted((wheel.name, wheel.sha256) for wheel in header.tool.ours.wheels)
    return Needs(tuple(sorted(libraries)), tuple(wheels))


def with_extras_resolved(
    libraries: Iterable[str], declared: Iterable[str], markers: Mapping[str, str]
) -> list[str]:
    """Each `fue[EXTRA]` gives way to what the package under test declares for that extra.

    As with pip, an extra that it does not declare brings nothing. One extra may name another.
    """
    declared = list(declared)
    waiting = list(map(Requirement, libraries))
    resolved: list[str] = []
    seen: set[str] = set()
    while waiting:
        requirement = waiting.pop()
        if not _is_the_package(requirement):
            resolved.append(str(requirement))
            continue
        for extra in requirement.extras - seen:
            seen.add(extra)
            waiting += _brought_by(extra, declared, markers)
    return sorted(set(resolved))


def _brought_by(
    extra: str, declared: Iterable[str], markers: Mapping[str, str]
) -> Iterator[Requirement]:
    for requirement in map(Requirement, declared):
        marker, requirement.marker = requirement.marker, None
        if marker and marker.evaluate({**markers, "extra": extra}):
            yield requirement


def _is_the_package(requirement: Requirement) -> bool:
    return requirement.name.lower() == "fue"
