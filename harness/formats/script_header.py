"""The header of PEP 723, in which a script case lists what it needs."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

from harness.errors import FileError

_HEADER = re.compile(r"^# /// script\n((?:#(?: .*)?\n)*?)# ///$", re.MULTILINE)


class Needs(NamedTuple):
    """What a script asks for besides the package."""

    libraries: tuple[str, ...] = ()  # to install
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
    if not (found := _HEADER.search(text)):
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
    libraries = sorted(str(r) for r in requirements if r.name.lower() != "fue")
    wheels = sorted((wheel.name, wheel.sha256) for wheel in header.tool.ours.wheels)
    return Needs(tuple(libraries), tuple(wheels))
