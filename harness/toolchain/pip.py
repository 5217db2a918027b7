"""All access to the package index. pip does it, so whatever works for the user's pip works here."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from harness.download import without_credentials
from harness.errors import EvidenceError, NotFoundError, UnreachableError
from harness.toolchain.scripts import read_script
from harness.values.build import System

_NEWEST_GLIBC = 28  # the oldest system that can run the pinned wheels
_OFFLINE = "Check the network, and pip's settings. --engine also takes an sdist or a checkout."
# The user's settings say where packages come from. They must not say which ones.
_OURS = {
    "PIP_CONSTRAINT": os.devnull,
    "PIP_NO_DEPS": "0",
    "PIP_REQUIRE_HASHES": "0",
    "PIP_REQUIRE_VIRTUALENV": "0",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_NO_INPUT": "1",
}


class Target(NamedTuple):
    """A CPython for which wheels are chosen."""

    python: str  # such as 3.11
    machine: str
    system: System = "linux"

    def platform(self) -> str:
        """As `sysconfig.get_platform()` names it."""
        return "win-amd64" if self.system == "windows" else f"linux-{self.machine}"

    def platforms(self) -> list[str]:
        """The tags of the wheels that fit."""
        if self.system == "windows":
            return ["win_amd64"]
        systems = [f"manylinux_2_{minor}" for minor in range(_NEWEST_GLIBC, 16, -1)]
        return [f"{system}_{self.machine}" for system in (*systems, "manylinux2014", "linux")]

    def options(self) -> list[str]:
        platforms = (f"--platform={platform}" for platform in self.platforms())
        return ["--only-binary=:all:", f"--python-version={self.python}", *platforms]


class Download(NamedTuple):
    """The files that pip saved, and its warnings."""

    files: dict[str, bytes]
    warnings: str


def download(
    what: str, requirements: Sequence[str], options: Sequence[str], constraints: Sequence[str] = ()
) -> Download:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "requirements").write_text("\n".join(requirements))
        (folder / "constraints").write_text("\n".join(constraints))
        # pip asks an sdist's build backend for its name. Ours answers, so none of its code runs.
        (folder / "setuptools").mkdir()
        (folder / "setuptools/__init__.py").touch()
        (folder / "setuptools/build_meta.py").write_bytes(read_script("metadata_only.py"))
        arguments = ["download", "--no-build-isolation", "--dest", str(folder / "files"), *options]
        arguments += ["-r", str(folder / "requirements"), "-c", str(folder / "constraints")]
        done = _pip(what, arguments, PYTHONPATH=scratch)
        return Download({f.name: f.read_bytes() for f in folder.glob("files/*")}, done.stderr)


def download_sdist(version: str, sha256: str = "") -> Download:
    requirement = f"fue=={version}" + (f" --hash=sha256:{sha256}" if sha256 else "")
    return download(f"the sdist of fue {version}", [requirement], ["--no-deps", "--no-binary=fue"])


def versions(project: str, target: Target) -> list[str]:
    """The versions of a project that have a wheel for the target."""
    done = _pip(project, ["index", "versions", "--json", project, *target.options()])
    listed: list[str] = json.loads(done.stdout)["versions"]
    return listed


def _pip(what: str, arguments: Sequence[str], **variables: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        [sys.executable, "-P", "-m", "pip", *arguments],
        env=os.environ | _OURS | variables,
        capture_output=True,
        errors="replace",
    )
    if not done.returncode:
        return done
    words = without_credentials(done.stderr)
    lines = [line.strip() for line in words.splitlines() if line.strip()]
    cause = f"pip cannot get {what}: {' '.join(lines[-4:])[-600:]}"
    if "DO NOT MATCH THE HASHES" in words:
        raise EvidenceError(
            f"the hash of {what} does not match: it is not the file that was pinned"
        )
    if re.search(r"\(from versions: \d", words):  # so the index did answer
        raise NotFoundError(cause)
    raise UnreachableError(cause, _OFFLINE)
