"""Debian packages unpacked into the cache: no root, and no change to the system."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from harness import storage
from harness.errors import EvidenceError
from harness.parallel import in_parallel
from harness.toolchain import ubuntu
from harness.toolchain.backend import Announce

MANIFEST = "manifest"
_LAYOUT = 2  # raised whenever the same packages would give another kit


def can_fetch() -> bool:
    return bool(shutil.which("apt-get") and shutil.which("dpkg"))


def cached_kit(packages: Sequence[str]) -> Path | None:
    """The root of a kit that is whole. One that has lost or changed a file is not."""
    root = _folder(packages) / "root"
    manifest = storage.cache_get(_shelf(packages), MANIFEST)
    return root if manifest == _inventory(root) else None


def fetch_kit(packages: Sequence[str], announce: Announce) -> Path:
    """Unpack packages with all that they need; `name:arch` is unpacked alone."""
    folder = _folder(packages)
    with storage.locked(folder):
        if root := cached_kit(packages):
            return root
        announce(f"fetching {' '.join(packages)} into the cache")
        root, scratch = folder / "root", folder / "apt"
        for leftover in (root, scratch):
            shutil.rmtree(leftover, ignore_errors=True)
        # The system's own C library must stay with the system's loader.
        archives = [a for a in _download(packages, scratch) if not a.name.startswith("libc6_")]
        root.mkdir()
        commands = [["dpkg", "--extract", str(archive), str(root)] for archive in archives]
        in_parallel(lambda command: _run(command, scratch, packages), commands, 4)
        shutil.rmtree(scratch)
        _borrow_system_libc(root)
        storage.cache_put(_shelf(packages), MANIFEST, _inventory(root))
        return root


def _shelf(packages: Sequence[str]) -> str:
    system = Path("/etc/os-release")
    release = system.read_bytes() if system.exists() else b""
    return f"kits/{storage.cache_key(_LAYOUT, packages, release, os.uname().machine)[:16]}"


def _folder(packages: Sequence[str]) -> Path:
    return storage.cache_folder() / _shelf(packages)


def _borrow_system_libc(root: Path) -> None:
    """A dynamic link looks below the sysroot for the files that these linker scripts name."""
    for script in root.glob("usr/lib/*/lib[cm].so"):
        for name in re.findall(r" /(\S+\.so\.\d+)", script.read_text(errors="replace")):
            if not os.path.lexists(link := root / name):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(f"/{name}")


def _inventory(root: Path) -> bytes:
    return inventory(root / "usr" / "bin", root / "usr" / "lib")


def inventory(*roots: Path) -> bytes:
    """A digest of the names and sizes of the files, other than bytecode."""
    folders, files = list(map(str, roots)), []
    while folders:
        if os.path.isdir(folder := folders.pop()):  # noqa: PTH112 (thousands of calls)
            for entry in os.scandir(folder):
                if entry.name == "__pycache__":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                else:
                    files.append(
                        (os.fsencode(entry.name), entry.stat(follow_symlinks=False).st_size)
                    )
    return storage.cache_key(sorted(files)).encode()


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
        if not (source := architectures and ubuntu.source_for(architectures[0])):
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
        words = re.sub(r"://[^/\s]*@", "://", done.stderr.strip())  # a mirror's credentials
        raise EvidenceError(
            f"cannot fetch {' '.join(packages)}: {words[-600:]}",
            "Check the network and apt's sources, or install Docker.",
        )
