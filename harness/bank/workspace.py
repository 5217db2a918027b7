"""Find a workspace, and read its builds and engine releases."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from harness import storage
from harness.bank import journal
from harness.errors import FileError, UsageError
from harness.values.build import Build, Releases

# The records are in the first of these, unless the workspace has the second.
RECORDS, RECORDS_APART = "bugs", "harness_bugs"
TWO_ARITHMETICS = ("sse2", "x87")  # the default of the commands that need no baselines
USUAL_BUILDS = (*TWO_ARITHMETICS, "wheel", "sanitized")
AUDIT_BUILDS = (*USUAL_BUILDS, "wheel-oldest", "wheel-newest", "wheel-old-cpu")
OTHER_PLATFORMS = ("wheel-windows", "wheel-aarch64")  # an audit adds them if it has their wheels
SECOND_ENGINE = "python"  # an audit adds it if it has baselines
INIT_ADVICE = "Make one of your own: fue-harness init DIR (--with-bank copies the shipped cases)."
_RELEASES = "engines.yaml"

_PACKAGE = Path(__file__).resolve().parent.parent
# The wheel carries the bank inside the package; in a checkout it stands beside it.
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
RECIPES = SHIPPED / "builds"
SEQUENCES = SHIPPED / "series" / "sequences"


class Workspace(Struct, frozen=True):
    """A folder of builds, cases, stored results and records."""

    root: Path
    writable: bool = True

    @property
    def series(self) -> Path:
        return self.root / "series"

    @property
    def references(self) -> Path:
        return self.root / "reference_runs"

    @property
    def baselines(self) -> Path:
        return self.references / "baselines"

    @property
    def bugs(self) -> Path:
        apart = self.root / RECORDS_APART
        return apart if apart.is_dir() else self.root / RECORDS

    @property
    def folders(self) -> tuple[Path, ...]:
        return self.root / "builds", self.series, self.references, self.bugs

    @property
    def releases_file(self) -> Path:
        return self.root / "builds" / _RELEASES

    def releases(self) -> Releases:
        releases = storage.load_yaml(self.releases_file, Releases)
        if releases.pinned not in releases.releases:
            raise FileError(self.releases_file, None, f"has no hash for {releases.pinned}")
        # An earlier workspace lists fewer wheels, or none.
        shipped = storage.load_yaml(RECIPES / _RELEASES, Releases)
        return replace(
            releases,
            wheels=shipped.wheels | releases.wheels,
            undeclared=shipped.undeclared | releases.undeclared,
        )

    def build_names(self) -> list[str]:
        return sorted(self._build_files())

    def _build_files(self) -> dict[str, Path]:
        """A workspace from before some of these builds takes them from ours."""
        later = [
            RECIPES / f"{name}.yaml"
            for name in (*AUDIT_BUILDS[2:], *OTHER_PLATFORMS, SECOND_ENGINE)
        ]
        files = [*later, *(self.root / "builds").glob("[!.]*.yaml")]
        return {file.stem: file for file in files if file.name != _RELEASES}

    def build(self, name: str) -> Build:
        if name not in (files := self._build_files()):
            raise UsageError(f"there is no build {name!r}", f"Builds: {', '.join(sorted(files))}")
        return storage.load_yaml(files[name], Build, name=name)

    def builds(self, names: Sequence[str] | None = None) -> list[Build]:
        return [self.build(name) for name in dict.fromkeys(names or TWO_ARITHMETICS)]

    def write_together(self, files: Mapping[Path, bytes | str | None]) -> None:
        """All of them or none, whatever signal comes. None removes a file. Hold the lock."""
        journal.write(self.references, files)

    def finish_writing(self) -> bool:
        """Complete what a command that was killed had begun. True if there was such a thing."""
        if not (self.writable and journal.is_pending(self.references)):
            return False
        with self.locked():
            return journal.finish(self.references)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Exclude other runs from the baselines and the records."""
        with storage.locked(self.references), storage.locked(self.bugs):
            yield

    def require_writable(self) -> None:
        if not self.writable:
            raise UsageError(
                "there is no workspace here, and the shipped one is read-only", INIT_ADVICE
            )


def is_wheel_name(build: str) -> bool:
    """Whether it has the form of a wheel's short name, such as cp310-win-x86_64 or py3-any."""
    return bool(re.match(r"(cp|pp|py|graalpy)[0-9]+-", build))


def is_workspace(folder: Path) -> bool:
    # Not by its four folders: git does not keep the empty ones.
    return (folder / "builds" / _RELEASES).is_file()


def find_workspace(chosen: Path | None = None, checkout: Path | None = None) -> Workspace:
    """The nearest one upwards, or else the one in the engine's checkout."""
    if chosen:
        if not is_workspace(chosen):
            raise UsageError(
                f"{chosen} is not a workspace: it has no builds/{_RELEASES}", INIT_ADVICE
            )
        return Workspace(chosen.resolve())
    here = Path.cwd()
    found = next(filter(is_workspace, (here, *here.parents)), None)
    if checkout and not found:
        markers = (
            m for depth in ("*", "*/*") for m in checkout.glob(f"{depth}/builds/{_RELEASES}")
        )
        inside = sorted(
            m.parent.parent for m in markers if "/." not in m.as_posix()[len(checkout.as_posix()) :]
        )
        if len(inside) > 1:
            names = ", ".join(folder.name for folder in inside)
            raise UsageError(f"this checkout has several workspaces: {names}", "Give --workspace.")
        found = next(iter(inside), None)
    return Workspace(found) if found else Workspace(SHIPPED, writable=False)


def is_a_sequence(case: str) -> bool:
    return case.startswith(f"{SEQUENCES.name}/")
