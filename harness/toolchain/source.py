"""The engine's C source, from a release, a local sdist or a checkout. None of it is executed."""

import io
import os
import re
import tarfile
import zlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import msgspec
from msgspec import Struct

from harness import download, storage
from harness.errors import EvidenceError, UnreachableError, UsageError
from harness.values.build import Edit, Releases

API_HEADER = "fue_api.h"
VERSION = re.compile(r"[0-9]+(\.[0-9]+)+[0-9a-z.]*")
RELEASE_PREFIX = "fue=="
MAX_UNPACKED_BYTES = 1024 * 2**20
_SUFFIXES = (".c", ".h", ".inc", ".def")


class Source(Struct, frozen=True):
    """One state of the engine."""

    label: str  # a version, or the name of a file or folder; never a whole path
    files: dict[str, bytes]  # by their path below csrc/

    def digest(self) -> str:
        """Equal to the sha256 of what `sha256sum` prints for the files, sorted by name."""
        lines = (f"{storage.sha256(self.files[name])}  {name}\n" for name in sorted(self.files))
        return storage.sha256("".join(lines).encode(errors="replace"))

    def units(self) -> list[str]:
        """The files that are compiled."""
        internal = (name for name in self.files if re.fullmatch(r"internal/[^/]+\.c", name))
        return ["fue_api.c", *sorted(internal)]

    def edited(self, edits: Iterable[Edit], build: str) -> "Source":
        files = dict(self.files)
        for edit in edits:
            text = files.get(edit.file, b"")
            if (matches := text.count(edit.find.encode())) != 1:
                raise EvidenceError(
                    f"build {build}: an edit must match {edit.file} exactly once, "
                    f"and matches {matches} times: {edit.find!r}"
                )
            files[edit.file] = text.replace(edit.find.encode(), edit.replace.encode())
        return Source(self.label, files)


def load_source(choice: str | None, releases: Releases) -> Source:
    """What `--engine` names: a version, an sdist or a checkout. By default, the pinned release."""
    if choice in releases.releases and Path(choice).exists():
        raise UsageError(
            f"--engine {choice} may mean the release, or the file or folder of that name",
            f"Write ./{choice} for the one here, or fue=={choice} for the release.",
        )
    choice = (choice or releases.pinned).removeprefix(RELEASE_PREFIX)
    if choice in releases.releases:
        return _unpack(_pinned_sdist(choice, releases.releases[choice]), choice)
    path = Path(choice)
    if path.is_dir():
        return _read_checkout(path)
    if path.exists():
        return _unpack(storage.read_bytes(path, download.MAX_BYTES), path.name)
    if VERSION.fullmatch(choice):
        raise UsageError(
            f"engine {choice} is not pinned in builds/engines.yaml",
            f"Pin it first: fue-harness pin {choice}",
        )
    raise UsageError(f"the engine {choice} is neither a version, an sdist nor a folder")


def remember(source: Source) -> None:
    """Keep an accepted source in the cache, where a later control run finds it."""
    storage.cache_put("sources", source.digest(), msgspec.msgpack.encode(source))


def recall(digest: str) -> Source | None:
    entry = storage.cache_get("sources", digest)
    return msgspec.msgpack.decode(entry, type=Source) if entry else None


def download_release(version: str) -> bytes:
    """A release's sdist from the package index that pip would use."""
    import requests
    from pypi_simple import PYPI_SIMPLE_ENDPOINT, PyPISimple
    from pypi_simple.errors import NoSuchProjectError

    offline = "Without a network, give --engine an sdist or a checkout."
    try:
        with PyPISimple(os.environ.get("PIP_INDEX_URL") or PYPI_SIMPLE_ENDPOINT) as index:
            packages = index.get_project_page("fue", timeout=download.SILENCE_SECONDS).packages
    except (requests.RequestException, NoSuchProjectError, ValueError) as error:
        cause = f"cannot look up fue {version} in the package index: {type(error).__name__}"
        raise UnreachableError(cause, offline) from error
    for package in packages:
        if package.package_type == "sdist" and package.version == version:
            what = f"the sdist of fue {version}"
            content = download.fetch(package.url, what)
            if listed := package.digests.get("sha256"):
                download.verified(content, listed, what)
            return content
    raise UsageError(f"the package index has no sdist of fue {version}")


def _pinned_sdist(version: str, digest: str) -> bytes:
    if (content := storage.cache_get("downloads", digest)) is None:
        content = download.verified(download_release(version), digest, f"fue {version}")
        storage.cache_put("downloads", digest, content)
    return content


def _is_source(path: PurePosixPath) -> bool:
    return path.suffix in _SUFFIXES and not any(part.startswith(".") for part in path.parts)


def _read_checkout(folder: Path) -> Source:
    root = folder if (folder / API_HEADER).is_file() else folder / "csrc"
    files = {}
    for parent, _, names in os.walk(root, followlinks=True):
        for path in (Path(parent, name) for name in names):
            if _is_source(inside := PurePosixPath(path.relative_to(root))):
                files[str(inside)] = storage.read_bytes(path)
    return _checked(Source(folder.resolve().name, files))


def _unpack(sdist: bytes, label: str) -> Source:
    """Read csrc/ into memory; nothing is extracted to disk."""
    files = {}
    unpacked = 0
    try:
        with tarfile.open(fileobj=io.BytesIO(sdist)) as archive:
            for member in archive:
                path = PurePosixPath(member.name)
                if path.is_absolute() or ".." in path.parts:
                    raise UsageError(f"{label} has a path outside its folder: {member.name!r}")
                if (unpacked := unpacked + member.size) > MAX_UNPACKED_BYTES:
                    raise UsageError(f"{label} unpacks to more than the limit of 1 GiB")
                if "csrc" not in path.parts[:2]:
                    continue
                inside = PurePosixPath(*path.parts[path.parts.index("csrc") + 1 :])
                if member.issym() or member.islnk():
                    raise UsageError(f"{label} has a link among its sources: {member.name!r}")
                if _is_source(inside) and (file := archive.extractfile(member)):
                    files[str(inside)] = file.read()
    except (tarfile.TarError, EOFError, OSError, zlib.error) as error:
        raise UsageError(f"{label} is not a readable sdist (.tar.gz)") from error
    return _checked(Source(label, files))


def _checked(source: Source) -> Source:
    for name in (API_HEADER, "fue_api.c"):
        if name not in source.files:
            raise UsageError(f"{source.label} is not the fue engine: it has no csrc/{name}")
    return source
