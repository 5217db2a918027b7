"""Find a workspace, and read its builds and engine releases."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from harness import storage
from harness.errors import UsageError
from harness.values.build import Build, Releases

FOLDERS = ("builds", "series", "reference_runs", "bugs")
DEFAULT_BUILDS = ("sse2", "x87")
INIT_ADVICE = "Make one of your own: fue-harness init DIR (--with-bank copies the shipped cases)."
_RELEASES = "engines.yaml"

_PACKAGE = Path(__file__).resolve().parent.parent
# The wheel carries the bank inside the package; in a checkout it stands beside it.
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
# The driver speaks this version's protocol, so it never comes from a user's workspace.
RECIPES = SHIPPED / "builds"


class Workspace(Struct, frozen=True):
    root: Path
    writable: bool = True

    @property
    def series(self) -> Path:
        return self.root / "series"

    @property
    def references(self) -> Path:
        return self.root / "reference_runs"

    @property
    def bugs(self) -> Path:
        return self.root / "bugs"

    @property
    def releases_file(self) -> Path:
        return self.root / "builds" / _RELEASES

    def releases(self) -> Releases:
        return storage.load_yaml(self.releases_file, Releases)

    def build_names(self) -> list[str]:
        files = (self.root / "builds").glob("[!.]*.yaml")
        return sorted(file.stem for file in files if file.name != _RELEASES)

    def build(self, name: str) -> Build:
        if name not in (known := self.build_names()):
            raise UsageError(f"there is no build {name!r}", f"Builds: {', '.join(known)}")
        return storage.load_yaml(self.root / "builds" / f"{name}.yaml", Build, name=name)

    def builds(self, names: Sequence[str] | None = None) -> list[Build]:
        return [self.build(name) for name in dict.fromkeys(names or DEFAULT_BUILDS)]

    def require_writable(self) -> None:
        if not self.writable:
            raise UsageError(
                "there is no workspace here, and the shipped one is read-only", INIT_ADVICE
            )


def is_workspace(folder: Path) -> bool:
    # Not by its four folders: git does not keep the empty ones.
    return (folder / "builds" / _RELEASES).is_file()


def find_workspace(chosen: Path | None = None) -> Workspace:
    if chosen:
        if not is_workspace(chosen):
            raise UsageError(
                f"{chosen} is not a workspace: it has no builds/{_RELEASES}", INIT_ADVICE
            )
        return Workspace(chosen.resolve())
    here = Path.cwd()
    found = next(filter(is_workspace, (here, *here.parents)), None)
    return Workspace(found) if found else Workspace(SHIPPED, writable=False)
