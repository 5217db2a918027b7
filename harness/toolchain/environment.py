"""The libraries that a wheel declares, or that its build does. An environment holds no others."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from harness import download, storage
from harness.errors import CompileError, EvidenceError, UsageError
from harness.toolchain import folders, pip
from harness.toolchain.backend import Announce
from harness.values.build import Dependencies

MAX_UNPACKED_BYTES = 1024 * 2**20
PINNED_PYTHON = "3.11"  # the one whose wheels the pins list
_PACKAGE = Path(__file__).resolve().parent.parent
_PINS = "builds/packages.sha256"


class Environment(NamedTuple):
    """A folder for `site.addsitedir`."""

    folder: Path

    def libraries(self) -> list[str]:
        """The installed libraries, each with its version."""
        names = (path.name.removesuffix(".dist-info") for path in self.folder.glob("*.dist-info"))
        return sorted(name.replace("-", " ") for name in names)


def environment_for(
    declared: Iterable[str], target: pip.Target, choice: Dependencies, announce: Announce
) -> Environment:
    requirements = _applicable(declared, target)
    pinned = _pins(requirements) if (choice, target.python) == ("pinned", PINNED_PYTHON) else {}
    today = datetime.date.today() if choice == "newest" else None
    listed = sorted(map(str, requirements))
    key = storage.cache_key(listed, target, target.markers(), choice, pinned, today)

    def fill(folder: Path) -> None:
        if not requirements:
            return
        what = ", ".join(requirement.name for requirement in requirements)
        announce(f"installing {what} for Python {target.python} into the cache")
        constraints = sorted({"==".join(name.split("-")[:2]) for name in pinned})
        if choice == "oldest":
            constraints = [_oldest(requirement, target) for requirement in requirements]
        wheels = pip.download(what, listed, target.options(), constraints, target.markers())
        for name, wheel in wheels.files.items():
            if _project(name) in map(_project, pinned):
                download.verified(wheel, pinned.get(name, "none for this file"), name)
            install(name, wheel, folder)

    return Environment(folders.made(key, fill))


def install(name: str, wheel: bytes, folder: Path) -> None:
    import installer
    from installer.destinations import SchemeDictionaryDestination
    from installer.exceptions import InstallerError
    from installer.sources import WheelFile

    # Some wheels of numpy hold stray bytecode. It is left out, which is nothing for a user to mend.
    warnings.filterwarnings("ignore", "Skip installing .*__pycache__", RuntimeWarning)
    places = {scheme: str(folder / scheme) for scheme in ("scripts", "headers", "data")}
    places |= dict.fromkeys(("purelib", "platlib"), str(folder))
    try:
        with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise UsageError(f"{name} unpacks to more than the limit of 1 GiB")
            archive.filename = name
            destination = SchemeDictionaryDestination(places, "python", "posix")
            installer.install(WheelFile(archive), destination, {})
    except (zipfile.BadZipFile, InstallerError, KeyError, ValueError) as error:
        raise UsageError(f"{name} is not a wheel that can be installed: {error}") from error


def _applicable(declared: Iterable[str], target: pip.Target) -> list[Requirement]:
    """The requirements whose markers hold for the target."""
    markers = target.markers() | {"extra": ""}
    try:
        requirements = list(map(Requirement, declared))
    except InvalidRequirement as error:
        raise CompileError(f"the package has a requirement that is not valid: {error}") from error
    requirements = [r for r in requirements if not r.marker or r.marker.evaluate(markers)]
    for requirement in requirements:
        requirement.marker = None
    return requirements


def _pins(requirements: Sequence[Requirement]) -> dict[str, str]:
    """Hashes by wheel. They come with the harness, and yield to what the package declares."""
    shipped = _PACKAGE / "shipped" / _PINS
    lines = (shipped if shipped.exists() else _PACKAGE.parent / _PINS).read_text().splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))

    def is_allowed(name: str) -> bool:
        own = (r for r in requirements if canonicalize_name(r.name) == _project(name))
        return all(name.split("-")[1] in requirement.specifier for requirement in own)

    return {name: digest for digest, name in rows if is_allowed(name)}


def _project(wheel: str) -> str:
    return canonicalize_name(wheel.partition("-")[0])


def _oldest(requirement: Requirement, target: pip.Target) -> str:
    allowed = list(requirement.specifier.filter(pip.versions(requirement.name, target)))
    if not allowed:
        raise EvidenceError(f"no wheel for Python {target.python} satisfies {requirement}")
    return f"{requirement.name}=={min(allowed, key=Version)}"
