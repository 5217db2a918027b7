"""Debian packages unpacked into the cache: no root, and no change to the system."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from harness import storage
from harness.download import without_credentials
from harness.errors import EvidenceError
from harness.parallel import in_parallel
from harness.toolchain import folders, ubuntu
from harness.toolchain.backend import Announce

_PARTS = ("usr/bin", "usr/lib")
_LAYOUT = 2  # raised whenever the same packages would give another sysroot


def can_fetch() -> bool:
    return bool(shutil.which("apt-get") and shutil.which("dpkg"))


def cached_sysroot(packages: Sequence[str]) -> Path | None:
    return folders.whole(_key(packages), *_PARTS)


def fetch_sysroot(packages: Sequence[str], announce: Announce) -> Path:
    """Unpack packages with all that they need; `name:arch` is unpacked alone."""

    def fill(root: Path) -> None:
        announce(f"fetching {' '.join(packages)} into the cache")
        scratch = root.with_name("apt")
        shutil.rmtree(scratch, ignore_errors=True)
        # The system's own C library must stay with the system's loader.
        archives = [a for a in _download(packages, scratch) if not a.name.startswith("libc6_")]
        commands = [["dpkg", "--extract", str(archive), str(root)] for archive in archives]
        in_parallel(lambda command: _run(command, scratch, packages), commands, 4)
        shutil.rmtree(scratch)
        _borrow_system_libc(root)

    return folders.made(_key(packages), fill, *_PARTS)


def _key(packages: Sequence[str]) -> str:
    system = Path("/etc/os-release")
    release = system.read_bytes() if system.exists() else b""
    return storage.cache_key(_LAYOUT, packages, release, os.uname().machine)


def _borrow_system_libc(root: Path) -> None:
    """A dynamic link looks below the sysroot for the files that these linker scripts name."""
    for script in root.glob("usr/lib/*/lib[cm].so"):
        for name in re.findall(r" /(\S+\.so\.\d+)", script.read_text(errors="replace")):
            link = root / name
            if not os.path.lexists(link):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(f"/{name}")


def _download(packages: Sequence[str], scratch: Path) -> list[Path]:
    for name in ("lists/partial", "archives/partial"):
        (scratch / name).mkdir(parents=True)
    # With nothing recorded as installed, apt fetches a closure that stands alone.
    (scratch / "status").touch()
    # The system's hooks would clean the system's cache.
    hooks = ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success")
    (scratch / "config").write_text("".join(f"#clear APT::Update::{hook};\n" for hook in hooks))
    options = [
        f"Dir::State::lists={scratch}/lists",
        f"Dir::State::status={scratch}/status",
        f"Dir::State::extended_states={scratch}/states",
        f"Dir::Cache={scratch}",
        f"Dir::Cache::archives={scratch}/archives",
        f"Dir::Log={scratch}",
        "Debug::NoLocking=true",
        "Acquire::Languages=none",
    ]
    architectures = [name.partition(":")[2] for name in packages if ":" in name]
    for architecture in architectures:  # as the only one, which halves the lists
        options += [f"APT::Architecture={architecture}", f"APT::Architectures::={architecture}"]
    try:
        return _ask_apt(packages, options, scratch, alone=bool(architectures))
    except EvidenceError:
        source = architectures and ubuntu.source_for(architectures[0])
        if not source:
            raise
    (scratch / "sources.list").write_text(source)
    options += [f"Dir::Etc::sourcelist={scratch}/sources.list", "Dir::Etc::sourceparts=/dev/null"]
    return _ask_apt(packages, options, scratch, alone=True)


def _ask_apt(packages: Sequence[str], options: list[str], scratch: Path, alone: bool) -> list[Path]:
    apt = ["apt-get", "--quiet", "--config-file", str(scratch / "config")]
    apt += [word for option in options for word in ("--option", option)]
    # One source that is out of reach need not matter; the download decides.
    subprocess.run([*apt, "update"], capture_output=True, check=False)
    closure = ["install", "--yes", "--download-only", "--no-install-recommends"]
    verb = ["download"] if alone else closure
    _run([*apt, *verb, *packages], scratch / "archives", packages)
    return sorted((scratch / "archives").glob("*.deb"))


def _run(command: list[str], folder: Path, packages: Sequence[str]) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        words = without_credentials(done.stderr.strip())
        raise EvidenceError(
            f"cannot fetch {' '.join(packages)}: {words[-600:]}",
            "Check the network and apt's sources, or install Docker.",
        )
