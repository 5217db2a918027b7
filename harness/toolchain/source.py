"""The engine's source in memory: its C core, and the package around it."""

import ast
import contextlib
import io
import re
import tarfile
import tomllib
import zlib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path, PurePosixPath

from msgspec import Struct
from msgspec.structs import replace
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from harness import download, storage
from harness.errors import EvidenceError, UsageError
from harness.toolchain import pip
from harness.toolchain.backend import Announce, silently
from harness.toolchain.environment import MAX_UNPACKED_BYTES
from harness.toolchain.published import chosen_wheel
from harness.values.build import Build, Edit, Releases

API_HEADER = "fue_api.h"
CORE = "csrc/"
_C_SUFFIXES = (".c", ".h", ".inc", ".def")
_BUILD_FILES = ("setup.py", "setup.cfg", "pyproject.toml", "MANIFEST.in")
_LEFTOVERS = re.compile(
    r"^build/|(^|/)(\.|__pycache__/|[^/]*\.egg-info/)|(\.(so|pyd|pyc|o|orig|bak)|~)$"
)


class Source(Struct, frozen=True):
    """One state of the engine."""

    label: str  # a version, a commit, or the name of a file or folder; never a whole path
    files: dict[str, bytes]  # the core, by its paths below csrc/
    package: dict[str, bytes] = {}  # the rest, by its paths in the repository
    published: dict[str, str] = {}  # the hashes of a release's wheels, by file name
    unpublished: dict[str, bytes] = {}  # the content of those, where they came in a folder
    undeclared: tuple[str, ...] = ()  # libraries that its version needs, and forgot to require
    sdist_name: str = ""
    sdist_sha256: str = ""
    wheel: bytes | None = None  # where a wheel is all that was given

    def digest(self) -> str:
        """The hash of the C core."""
        return directory_hash(self.files)

    def package_digest(self) -> str:
        """The hash of all that ships."""
        if self.wheel:
            return storage.sha256(self.wheel)
        return directory_hash(self.shipped())

    def digest_for(self, build: Build) -> str:
        """The hash of all that the build is made from."""
        return self.package_digest() if build.subject == "package" else self.digest()

    def version(self) -> Version | None:
        """The version that it gives itself, if it says."""
        if self.wheel:
            return parse_wheel_filename(self.label)[1]
        try:
            return Version(
                tomllib.loads(self.package["pyproject.toml"].decode())["project"]["version"]
            )
        except (KeyError, TypeError, ValueError):
            return None

    def can_make(self, build: Build) -> bool:
        return not self.lack_for(build)

    def lack_for(self, build: Build) -> str | None:
        """Why the build cannot be made from it, if that is so."""
        if build.subject == "core":
            return "the engine is a wheel" if self.wheel else None
        if not self.has_package:
            return "the engine has only csrc/"
        if not build.prebuilt:
            return None
        wheels = [self.label] if self.wheel else list(self.published)
        if not wheels:
            return "only a release, or a folder with an sdist and its wheels, has such a wheel"
        # The oldest and the newest Python are named later, and the wheel is looked for then.
        if build.python[0].isdigit():
            target = pip.Target(build.python, build.target, build.system)
            if not chosen_wheel(wheels, target):
                return f"the engine has no wheel for Python {target.python} on {target.platform()}"
        return None

    def tree(self) -> dict[str, bytes]:
        return {CORE + name: content for name, content in self.files.items()} | self.package

    def shipped(self) -> dict[str, bytes]:
        """The code and its build scripts, without the texts and tests that a build may read."""
        return {name: content for name, content in self.tree().items() if ships(name)}

    @property
    def has_package(self) -> bool:
        return bool(self.wheel) or any(map(ships, self.package))

    def with_tree(self, tree: Mapping[str, bytes]) -> "Source":
        return from_tree(self.label, tree)

    def units(self) -> list[str]:
        """The C files that the build scripts name. Where they name none, the usual ones."""
        words = self._words_in_scripts()
        if "fue_api.c" in words and "*.c" not in words:
            listed = (name for name in self.files if words.issuperset(name.split("/")))
            return sorted(name for name in listed if name.endswith(".c"))
        internal = (name for name in self.files if re.fullmatch(r"internal/[^/]+\.c", name))
        return ["fue_api.c", *sorted(internal)]

    def _words_in_scripts(self) -> set[str]:
        """Their strings, split at each slash. The core is built without running them."""
        words: set[str] = set()
        for name in filter(is_build_script, self.package):
            with contextlib.suppress(SyntaxError, ValueError):  # the package's build reports it
                for node in ast.walk(ast.parse(self.package[name])):
                    if isinstance(node, ast.Constant) and isinstance(node.value, str):
                        words.update(node.value.split("/"))
        return words

    def edited(self, edits: Iterable[Edit], build: str) -> "Source":
        files = dict(self.files)
        for edit in edits:
            text = files.get(edit.file, b"")
            matches = text.count(edit.find.encode())
            if matches != 1:
                raise EvidenceError(
                    f"build {build}: an edit must match {edit.file} exactly once, "
                    f"and matches {matches} times: {edit.find!r}"
                )
            files[edit.file] = text.replace(edit.find.encode(), edit.replace.encode())
        return self if files == self.files else replace(self, files=files, published={})


def is_leftover(path: str) -> bool:
    """Whether an editor or an earlier build left it. setuptools might take it for up to date."""
    return bool(_LEFTOVERS.search(path))


def ships(path: str) -> bool:
    """Whether a path in the repository can change an answer."""
    if path.startswith(CORE):
        return path.endswith(_C_SUFFIXES)
    return path.startswith("src/") or path in _BUILD_FILES


def is_build_script(path: str) -> bool:
    return path == "setup.py" or (is_module(path) and "/_build" in path)


def is_module(path: str) -> bool:
    return path.startswith("src/") and path.endswith(".py")


def from_tree(label: str, tree: Mapping[str, bytes]) -> Source:
    files = {n.removeprefix(CORE): c for n, c in tree.items() if n.startswith(CORE) and ships(n)}
    for name in (API_HEADER, "fue_api.c"):
        if name not in files:
            raise UsageError(f"{label} is not the fue engine: it has no csrc/{name}")
    return Source(
        label, files, {n: c for n, c in tree.items() if not (n.startswith(CORE) and ships(n))}
    )


def load_release(version: str, releases: Releases, announce: Announce = silently) -> Source:
    digest = releases.releases[version]
    content = storage.cache_get("downloads", digest)
    if content is None:
        announce(f"downloading the source of fue {version}")
        (content,) = pip.download_sdist(version, digest).files.values()
        storage.cache_put("downloads", digest, content)
    source = _from_sdist(content, f"fue-{version}.tar.gz")
    return replace(source, label=version, published=releases.wheels_of(version))


def load_archive(path: Path) -> Source:
    """An sdist or a wheel."""
    content = storage.read_bytes(path, download.MAX_BYTES)
    return (
        Source(_checked_name(path), {}, wheel=content)
        if path.suffix == ".whl"
        else _from_sdist(content, path.name)
    )


def is_distribution(folder: Path) -> bool:
    """Whether it holds what a release job leaves, and is no checkout."""
    has_source = (folder / CORE).exists() or (folder / API_HEADER).exists()
    return not has_source and any([*folder.glob("*.whl"), *folder.glob("*.tar.gz")])


def load_distribution(folder: Path) -> Source:
    """An sdist and its wheels."""
    sdists = sorted(folder.glob("[!.]*.tar.gz"))
    if len(sdists) != 1:
        found = ", ".join(path.name for path in sdists) or "none"
        raise UsageError(
            f"{folder} must hold exactly one sdist (.tar.gz) beside its wheels, and has {found}"
        )
    wheels = {}
    for path in sorted(folder.glob("[!.]*.whl")):
        wheels[_checked_name(path)] = storage.read_bytes(path, download.MAX_BYTES)
    hashes = {name: storage.sha256(content) for name, content in wheels.items()}
    return replace(load_archive(sdists[0]), published=hashes, unpublished=wheels)


def _checked_name(wheel: Path) -> str:
    try:
        parse_wheel_filename(wheel.name)
    except InvalidWheelFilename as error:
        raise UsageError(f"pip would not install it: {error}") from error
    return wheel.name


def directory_hash(files: Mapping[str, bytes]) -> str:
    """The sha256 of what `sha256sum` prints for the files, sorted by name: in-toto's dirHash."""
    lines = (f"{storage.sha256(files[name])}  {name}\n" for name in sorted(files))
    return storage.sha256("".join(lines).encode(errors="replace"))


@lru_cache(maxsize=2)  # the pinned release is both the base and the control
def _from_sdist(sdist: bytes, name: str) -> Source:
    source = from_tree(name, unpack(sdist, name))
    return replace(source, sdist_name=name, sdist_sha256=storage.sha256(sdist))


def unpack(sdist: bytes, label: str) -> dict[str, bytes]:
    """The files of an archive, in memory. Nothing is extracted to disk."""
    tree = {}
    unpacked = 0
    try:
        with tarfile.open(fileobj=io.BytesIO(sdist)) as archive:
            for member in archive:
                path = PurePosixPath(member.name)
                if path.is_absolute() or ".." in path.parts:
                    raise UsageError(f"{label} has a path outside its folder: {member.name!r}")
                unpacked = unpacked + member.size
                if unpacked > MAX_UNPACKED_BYTES:
                    raise UsageError(f"{label} unpacks to more than the limit of 1 GiB")
                inside = str(path) if ships(str(path)) else "/".join(path.parts[1:])
                if (member.issym() or member.islnk()) and inside.startswith((CORE, "src/")):
                    raise UsageError(f"{label} has a link among its sources: {member.name!r}")
                if (
                    not is_leftover(inside)
                    and member.isfile()
                    and (file := archive.extractfile(member))
                ):
                    tree[inside] = file.read()
    except (tarfile.TarError, EOFError, OSError, zlib.error) as error:
        raise UsageError(f"{label} is not a readable sdist (.tar.gz)") from error
    return tree
