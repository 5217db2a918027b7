"""fetch_python.py LIBRARY VERSION SUBDIR FOLDER: install conda-forge's CPython with py-rattler.

The channel comes on stdin: its URL may hold a password, and any user can read a command line.
"""

import asyncio
import importlib
import shutil
import sys
import tempfile
from pathlib import Path

SYSTEM = {"__glibc": "2.28", "__linux": "4", "__unix": "0"}


async def fetch(channel: str, version: str, subdir: str, folder: str, cache: str) -> None:
    rattler = importlib.import_module("rattler")
    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(number), rattler.BuildString("0")
        )
        for name, number in SYSTEM.items()
    ]
    records = await rattler.solve(
        [channel],
        [f"python =={version}"],
        gateway=rattler.Gateway(cache_dir=cache),
        platforms=[subdir, "noarch"],
        virtual_packages=system,
    )
    # Python finds its own files wherever it lies. The folder that it names in its compiler flags
    # must not be this one, which a container lacks or may not read.
    await rattler.install(
        records,
        folder,
        cache_dir=cache,
        show_progress=False,
        alternative_target_prefix="/nonexistent",
    )
    # These records name the channel's URL, and the folder goes into images.
    shutil.rmtree(Path(folder, "conda-meta"))


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    with tempfile.TemporaryDirectory(dir=Path(sys.argv[4]).parent) as scratch:
        asyncio.run(fetch(sys.stdin.read(), sys.argv[2], sys.argv[3], sys.argv[4], scratch))
