"""All access to the package index. pip does it, so whatever works for the user's pip works here."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from harness.download import without_credentials
from harness.errors import EvidenceError, NotFoundError, UnreachableError
from harness.toolchain.scripts import read_script
from harness.values.build import System

COMMON_GLIBC = 28  # of the oldest system that can run the pinned wheels
_ANY_GLIBC = 99
_OLD_TAG_NAMES = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
_OFFLINE = "Check the network, and pip's settings. --engine also takes an sdist or a checkout."
# The user's settings say where packages come from. They must not say which ones, or what pip
# prints. A variable overrides pip's files too.
_OURS = {
    "PIP_CONSTRAINT": os.devnull,
    "PIP_REQUIREMENT": os.devnull,
    "PIP_NO_DEPS": "0",
    "PIP_PRE": "0",
    "PIP_IGNORE_REQUIRES_PYTHON": "0",
    "PIP_REQUIRE_HASHES": "0",
    "PIP_REQUIRE_VIRTUALENV": "0",
    "PIP_CHECK_BUILD_DEPENDENCIES": "0",
    "PIP_USE_PEP517": "1",  # or a pip before 25.3 would run setup.py
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_NO_INPUT": "1",
    "PIP_QUIET": "0",
    "PIP_VERBOSE": "0",
    "PIP_DEBUG": "0",
    "PIP_NO_COLOR": "1",
}
# pip names a failed request by its path alone, which may hold a token.
_PATH = re.compile(r"(?<![^\s'\"(])/\S+")


class Target(NamedTuple):
    """A CPython for which wheels are chosen."""

    python: str  # such as 3.11
    machine: str
    system: System = "linux"
    glibc: int = _ANY_GLIBC  # 36 for 2.36, where the system that runs it is known

    def platform(self) -> str:
        """As `sysconfig.get_platform()` names it."""
        return "win-amd64" if self.system == "windows" else f"linux-{self.machine}"

    def platforms(self) -> list[str]:
        """The tags of the wheels that fit, the preferred one first.

        Tags after the common glibc come last, so that systems take the same file where they can.
        """
        if self.system == "windows":
            return ["win_amd64"]
        common = range(min(self.glibc, COMMON_GLIBC), 4, -1)
        later = range(COMMON_GLIBC + 1, self.glibc + 1)
        systems = []
        for minor in (*common, *later):
            systems.append(f"manylinux_2_{minor}")
            if minor in _OLD_TAG_NAMES:
                systems.append(_OLD_TAG_NAMES[minor])
        return [f"{system}_{self.machine}" for system in (*systems, "linux")]

    def markers(self) -> dict[str, str]:
        """What the conditions of requirements are evaluated with."""
        windows = self.system == "windows"
        return {
            "implementation_name": "cpython",
            "implementation_version": f"{self.python}.0",
            "platform_python_implementation": "CPython",
            "python_version": self.python,
            "python_full_version": f"{self.python}.0",
            "platform_machine": "AMD64" if windows else self.machine,
            "os_name": "nt" if windows else "posix",
            "platform_system": "Windows" if windows else "Linux",
            "sys_platform": "win32" if windows else "linux",
        }

    def options(self) -> list[str]:
        """pip's options for its wheels."""
        tags = (f"--platform={platform}" for platform in self.platforms())
        return ["--only-binary=:all:", f"--python-version={self.python}", *tags]


class Download(NamedTuple):
    """The files that pip saved, and its warnings."""

    files: dict[str, bytes]
    warnings: str


def download(
    what: str,
    requirements: Sequence[str],
    options: Sequence[str],
    constraints: Sequence[str] = (),
    markers: Mapping[str, str] | None = None,
) -> Download:
    """Without `markers`, the conditions of requirements are evaluated for our own Python."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "requirements").write_text("\n".join(requirements))
        (folder / "constraints").write_text("\n".join(constraints))
        arguments = ["download", "--no-build-isolation", "--dest", str(folder / "files"), *options]
        arguments += ["-r", str(folder / "requirements"), "-c", str(folder / "constraints")]
        done = _pip(what, arguments, markers)
        return Download({f.name: f.read_bytes() for f in folder.glob("files/*")}, done.stderr)


def download_sdist(version: str, sha256: str = "") -> Download:
    requirement = f"fue=={version}" + (f" --hash=sha256:{sha256}" if sha256 else "")
    return download(f"the sdist of fue {version}", [requirement], ["--no-deps", "--no-binary=fue"])


def versions(project: str, target: Target) -> list[str]:
    """The versions of a project that have a wheel for the target."""
    done = _pip(project, ["index", "versions", "--json", project, *target.options()])
    listed: list[str] = json.loads(done.stdout)["versions"]
    return listed


def _pip(
    what: str, arguments: Sequence[str], markers: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    script = read_script("run_pip.py").decode()
    # The setting `python` would hand the work to a second pip, which our script does not govern.
    pip = [sys.executable, "-P", "-c", script, json.dumps(markers or {}), "--python="]
    done = subprocess.run(
        [*pip, *arguments],
        env=os.environ | _OURS,
        capture_output=True,
        errors="replace",
    )
    if not done.returncode:
        return done
    words = _PATH.sub("/…", without_credentials(done.stderr))
    lines = [line.strip() for line in words.splitlines() if line.strip()]
    cause = f"pip cannot get {what}: {' '.join(lines[-4:])[-600:]}"
    if "DO NOT MATCH THE HASHES" in words:
        raise EvidenceError(
            f"the hash of {what} does not match: it is not the file that was pinned"
        )
    if re.search(r"\(from versions: \d", words):  # so the index did answer
        raise NotFoundError(cause)
    raise UnreachableError(cause, _OFFLINE)
