"""The files of the preserved runs: from GitHub at the pinned commit, or from a mirror."""

import os
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote, urlsplit

from harness import download, storage
from harness.bank.references import Listed, listed_runs
from harness.bank.workspace import Workspace
from harness.errors import FileError, HarnessError, NotFoundError, UnreachableError
from harness.values.outcome import Gap, Weight

GITHUB = "https://raw.githubusercontent.com"
_ADVICE = (
    "To get them, allow access to GitHub, or set FUE_HARNESS_ARCHIVE to a copy "
    "made with `fue-harness mirror DIR`."
)


class Archive:
    """Where the preserved runs come from."""

    def __init__(self, announce: Callable[[str], None] | None = None) -> None:
        self._announce = announce
        mirror = os.environ.get("FUE_HARNESS_ARCHIVE", "")
        self._mirror = unquote(urlsplit(mirror).path) if mirror.startswith("file:") else mirror
        self._outage: UnreachableError | None = None

    def gap(self, error: HarnessError) -> Gap:
        """Only GitHub may be out of reach: a mirror was asked for by name."""
        offline = isinstance(error, UnreachableError) and not self._mirror
        weight: Weight = "offline" if offline else "blocking"
        return Gap("run(s) were not compared", error.cause, _ADVICE, weight)

    def files(self, listed: Listed) -> dict[str, bytes]:
        """The input and the report, verified, by their paths in a mirror."""
        run, origin = listed.run, listed.manifest.download
        assert origin
        stem = PurePosixPath(origin.commit, origin.folder, run.case)
        if stem.is_absolute() or ".." in stem.parts:
            raise FileError(listed.file, None, f"the path {stem} leaves the archive")
        digests = {f"{stem}.inp": run.inp_sha256, f"{stem}.out": run.out_sha256}
        return {
            path: self._read(origin.repository, path, digest or "")
            for path, digest in digests.items()
        }

    def _read(self, repository: str, path: str, digest: str) -> bytes:
        if self._mirror and not self._mirror.startswith(("http://", "https://")):
            file = Path(self._mirror, path).expanduser()
            if not file.is_file():
                raise NotFoundError("the folder in FUE_HARNESS_ARCHIVE does not have its files")
            return download.verified(storage.read_bytes(file), digest, path)
        content = storage.cache_get("downloads", digest)
        if content is not None:
            return content
        if self._outage:  # do not wait for the same time-out once for every file
            raise self._outage
        announce = self._announce
        if announce:
            self._announce = None
            announce("downloading the preserved runs")
        base = self._mirror.rstrip("/") or f"{GITHUB}/{repository}"
        try:
            content = download.fetch(f"{base}/{quote(path)}", "the preserved files")
        except UnreachableError as error:
            self._outage = error
            raise
        storage.cache_put("downloads", digest, download.verified(content, digest, path))
        return content


def mirror(workspace: Workspace, folder: Path) -> int:
    """Save every downloaded reference, laid out as FUE_HARNESS_ARCHIVE wants. Counts the files."""
    archive = Archive()
    files: dict[str, bytes] = {}
    for listed in listed_runs(workspace).values():
        if listed.manifest.download:
            files |= archive.files(listed)
    for path, content in files.items():
        storage.write_atomically(folder / path, content)
    return len(files)
