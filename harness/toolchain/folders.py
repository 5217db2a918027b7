"""Folders in the cache that are made once, and made again if they are damaged."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from harness import storage

_MANIFEST = "manifest"


def whole(key: str, *parts: str) -> Path | None:
    """The folder, unless it has lost or changed a file. `parts` are the subfolders to look at."""
    root = _root(key)
    return root if storage.cache_get(_shelf(key), _MANIFEST) == _inventory(root, parts) else None


def made(key: str, fill: Callable[[Path], None], *parts: str) -> Path:
    """`fill` gets an empty folder, and may use the one above it meanwhile."""
    root = whole(key, *parts)
    if root:
        return root
    root = _root(key)
    with storage.locked(root.parent):
        if not whole(key, *parts):
            shutil.rmtree(root, ignore_errors=True)
            root.mkdir()
            fill(root)
            storage.cache_put(_shelf(key), _MANIFEST, _inventory(root, parts))
    return root


def _shelf(key: str) -> str:
    return f"kits/{key[:16]}"


def _root(key: str) -> Path:
    return storage.cache_folder() / _shelf(key) / "root"


def _inventory(root: Path, parts: tuple[str, ...]) -> bytes:
    """A digest of the names and sizes of the files, other than bytecode."""
    folders, files = [str(root / part) for part in parts or ("",)], []
    while folders:
        folder = folders.pop()
        if os.path.isdir(folder):  # noqa: PTH112 (thousands of calls)
            for entry in os.scandir(folder):
                if entry.name == "__pycache__":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                else:
                    size = entry.stat(follow_symlinks=False).st_size
                    files.append((os.fsencode(entry.name), size))
    return storage.cache_key(sorted(files)).encode()
