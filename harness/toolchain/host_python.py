"""This machine's environment for the package: our interpreter, with none of our packages."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from harness import storage
from harness.errors import EvidenceError
from harness.toolchain import environment, kits
from harness.toolchain.backend import Announce, Interpreter
from harness.toolchain.scripts import read_script


def interpreter() -> Interpreter:
    library, version = platform.libc_ver()
    glibc = version if library == "glibc" else ""
    return Interpreter(platform.python_version(), sys.abiflags, platform.machine(), glibc)


def has_headers() -> bool:
    return Path(sysconfig.get_path("include"), "Python.h").exists()


def find_environment(announce: Announce) -> Path:
    """Its folder, whose name changes with the interpreter and the pins."""
    program = os.path.realpath(sys.executable)
    script = read_script(environment.SCRIPT)
    key = storage.cache_key(sys.base_prefix, sys.version, script, environment.pins())
    shelf = f"kits/python-{key[:16]}"
    folder = storage.cache_folder() / shelf
    root, scratch = folder / "root", folder / "wheels"

    def is_whole() -> bool:
        listed = storage.cache_get(shelf, kits.MANIFEST)
        return (root / "bin" / "python").exists() and listed == kits.inventory(root / "lib")

    if is_whole():
        return root
    with storage.locked(folder):
        if is_whole():
            return root
        wheels = environment.download_wheels(interpreter(), announce)
        announce("making the package's Python environment in the cache")
        shutil.rmtree(root, ignore_errors=True)
        for name, content in {**wheels, environment.SCRIPT: script}.items():
            storage.write_atomically(scratch / name, content)
        command = [program, "-I", "-S", environment.SCRIPT, str(root), *wheels]
        done = subprocess.run(command, cwd=scratch, capture_output=True, errors="replace")
        shutil.rmtree(scratch)
        if done.returncode:
            last_words = done.stderr.strip().rpartition("\n")[2]
            raise EvidenceError(f"cannot make an environment in {root}: {last_words}")
        storage.cache_put(shelf, kits.MANIFEST, kits.inventory(root / "lib"))
    return root
