"""A virtual environment in a sandbox, with one Python and one set of libraries."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from harness.errors import EvidenceError
from harness.toolchain.backend import Announce, Sandbox
from harness.toolchain.environment import environment_for
from harness.toolchain.pip import COMMON_GLIBC, Target
from harness.toolchain.pythons import Python
from harness.toolchain.scripts import read_script
from harness.values.build import Dependencies


class Venv(NamedTuple):
    """A virtual environment: where it is, and what it holds."""

    sandbox: Sandbox
    command: tuple[str, ...]  # starts its Python, from the sandbox's folder
    site_packages: str
    libraries: list[str]


class Venvs:
    """Makes them for one build. `open_sandbox` gives a sandbox that can read some folders."""

    def __init__(
        self,
        open_sandbox: Callable[[Sequence[Path]], Sandbox],
        python: Python,
        target: Target,
        announce: Announce,
    ) -> None:
        if target.system == "linux":
            target = target._replace(glibc=_glibc_of(open_sandbox([])))
        self.open_sandbox = open_sandbox
        self.python = python
        self.target = target
        self.announce = announce

    def make(
        self, requirements: Iterable[str], choice: Dependencies, place: str, *, emulated: bool
    ) -> Venv:
        """In the folder `place` of its sandbox. An emulated one runs on the build's emulator."""
        libraries = environment_for(requirements, self.target, choice, self.announce)
        sandbox = self.open_sandbox([*self.python.folders, libraries.folder])
        emulator = sandbox.toolchain.emulator if emulated else ()
        python = sandbox.path_of(self.python.program)
        if self.target.system == "windows":
            dlls = sandbox.path_of(self.python.program.parent / "Library/bin")
            emulator = ("env", f"WINEPATH=Z:{dlls}", *emulator)
            command = (*emulator, f"{place}/Scripts/python.exe")
            site_packages = f"{place}/Lib/site-packages"
        else:
            command = (f"{place}/bin/python",)
            site_packages = f"{place}/lib/python{self.target.python}/site-packages"
        self._create(sandbox, [*emulator, python], place)
        if emulator and self.target.system == "linux":
            _start_through_qemu(sandbox, command[0], emulator, python)
        adding = f"import site; site.addsitedir({sandbox.path_of(libraries.folder)!a})\n"
        sandbox.put({f"{site_packages}/libraries.pth": os.fsencode(adding)})
        return Venv(sandbox, command, site_packages, libraries.libraries())

    def _create(self, sandbox: Sandbox, python: Sequence[str], place: str) -> None:
        printed: list[bytes] = []
        script = read_script("make_venv.py").decode()
        done = sandbox.call([*python, "-I", "-c", script, place], printed.append)
        if done.exit_code:
            raise EvidenceError(f"Python {self.python.version} does not run: {done.errors.strip()}")
        found = b"".join(printed).decode().strip()
        if found != self.target.platform():
            raise EvidenceError(f"the build's Python is for {found}, not {self.target.platform()}")


def _glibc_of(sandbox: Sandbox) -> int:
    """36 for 2.36. Another CPU's C library comes from the same release of the system."""
    printed: list[bytes] = []
    sandbox.call(["sh", "-c", "getconf GNU_LIBC_VERSION"], printed.append)
    found = re.match(rb"glibc 2\.(\d+)", b"".join(printed))
    return int(found[1]) if found else COMMON_GLIBC


def _start_through_qemu(sandbox: Sandbox, link: str, qemu: Sequence[str], python: str) -> None:
    """A script takes the place of the link, so that `sys.executable` starts emulated children."""
    script = f'#!/bin/sh\nexec {shlex.join(qemu)} -0 "$0" {shlex.quote(python)} "$@"\n'
    sandbox.call(["rm", link])
    sandbox.put_program(link, os.fsencode(script))
