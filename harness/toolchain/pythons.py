"""The CPython of a build: one that this machine has, or else conda-forge's."""

import os
import platform
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from harness import storage
from harness.download import without_credentials
from harness.errors import EvidenceError, UsageError
from harness.toolchain import environment, folders, pip
from harness.toolchain.backend import Announce
from harness.toolchain.scripts import read_script

PINNED = {
    "3.10": "3.10.19",
    "3.11": "3.11.14",
    "3.12": "3.12.12",
    "3.13": "3.13.11",
    "3.14": "3.14.8",
    "3.15": "3.15.1",
}
_RATTLER = "py-rattler==0.30.0"  # large, so it is fetched only when a Python is
_MIRROR = "FUE_HARNESS_CONDA_MIRROR"
_SUBDIRS = {"linux-x86_64": "linux-64", "linux-aarch64": "linux-aarch64", "win-amd64": "win-64"}
# It prints nothing unless it is an ordinary CPython with the headers that an extension needs.
_DESCRIBE = """
import os, platform, sys, sysconfig
if sys.implementation.name == "cpython" and not sys.abiflags:
    if os.path.exists(sysconfig.get_path("include") + "/Python.h"):
        print(platform.python_version(), platform.machine(), os.path.realpath(sys.executable))
"""


class Python(NamedTuple):
    """An interpreter."""

    version: str  # in full
    program: Path
    folders: tuple[Path, ...] = ()  # those of the cache that a container needs for it


def find_python(target: pip.Target, announce: Announce, *, local: bool) -> Python:
    """The target's CPython. `local` allows one of this machine, which a container cannot use."""
    if local and target.system == "linux":
        own = sys.executable if sys.version.startswith(f"{target.python}.") else None
        for program in filter(None, (own, shutil.which(f"python{target.python}"))):
            found = _described(program, target)
            if found:
                return found
    version = PINNED.get(target.python)
    if not version:
        raise EvidenceError(
            f"Python {target.python} is needed, and the harness fetches only {', '.join(PINNED)}",
            _how_to_use_your_own(target, local=local),
        )

    subdir = _SUBDIRS[target.platform()]

    def fetch(root: Path) -> None:
        announce(f"fetching Python {version} for {subdir} from conda-forge into the cache (200 MB)")
        failure = _fetch(version, subdir, root)
        if failure:
            remedy = f"Check the network, or set {_MIRROR} to the URL of a mirror of conda-forge."
            raise EvidenceError(
                f"cannot fetch Python {version} from conda-forge: {failure}",
                f"{remedy} {_how_to_use_your_own(target, local=local)}".strip(),
            )

    key = storage.cache_key("conda-forge", version, subdir)
    if target.system == "windows":
        root = folders.made(key, fetch, "DLLs", "Lib", "Library")
        return Python(version, root / "python.exe", (root,))
    root = folders.made(key, fetch, "bin", "lib")
    return Python(version, root / "bin" / f"python{target.python}", (root,))


def _how_to_use_your_own(target: pip.Target, *, local: bool) -> str:
    """Nothing, where no Python of this machine could be the target's."""
    if (target.system, target.machine) != (sys.platform, platform.machine()):
        return ""
    advice = f"To use your own, put python{target.python}, with its headers, on the PATH"
    return f"{advice}." if local else f"{advice}, and give --backend host."


@cache
def _described(program: str, target: pip.Target) -> Python | None:
    done = subprocess.run([program, "-I", "-S", "-c", _DESCRIBE], capture_output=True, text=True)
    version, _, rest = done.stdout.rstrip("\n").partition(" ")
    machine, _, path = rest.partition(" ")
    fits = version.startswith(f"{target.python}.") and machine == target.machine
    return Python(version, Path(path)) if fits else None


def _channel() -> str:
    mirror = os.environ.get(_MIRROR)
    if not mirror:
        return "conda-forge"
    # Anything else would be taken for the name of a public channel, which anyone may own.
    if not mirror.startswith(("https://", "http://", "file://")):
        raise UsageError(f"{_MIRROR} must be a URL that starts with https://, http:// or file://")
    return mirror


def _fetch(version: str, subdir: str, root: Path) -> str | None:
    """Returns why it failed, if it did."""
    channel = _channel()

    def install(folder: Path) -> None:
        for name, wheel in pip.download(
            _RATTLER, [_RATTLER], ["--only-binary=:all:"]
        ).files.items():
            environment.install(name, wheel, folder)

    library = folders.made(storage.cache_key(_RATTLER, sys.version), install)
    script = read_script("fetch_python.py").decode()
    command = [sys.executable, "-I", "-c", script, str(library), version, subdir, str(root)]
    done = subprocess.run(command, input=channel, capture_output=True, errors="replace")
    if not done.returncode:
        return None
    last_words = without_credentials(done.stderr).strip().rpartition("\n")[2]
    return last_words or f"exit {done.returncode}"
