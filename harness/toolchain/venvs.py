"""A virtual environment in a sandbox, with one Python and one set of libraries."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from harness.errors import EvidenceError
from harness.toolchain.backend import Announce, Sandbox
from harness.toolchain.environment import environment_for
from harness.toolchain.pip import Target
from harness.toolchain.pythons import Python
from harness.values.build import Dependencies


class Venv(NamedTuple):
    """Where it is, and what it holds."""

    sandbox: Sandbox
    program: str  # by its path in the sandbox's folder
    libraries: list[str]


class Venvs(NamedTuple):
    """Makes them for one build. `open_sandbox` gives a sandbox that can read some folders."""

    open_sandbox: Callable[[Sequence[Path]], Sandbox]
    python: Python
    target: Target
    announce: Announce

    def make(self, requirements: Iterable[str], choice: Dependencies, place: str) -> Venv:
        """In the folder `place` of its sandbox."""
        libraries = environment_for(requirements, self.target, choice, self.announce)
        sandbox = self.open_sandbox([*filter(None, [self.python.folder]), libraries.folder])
        python = sandbox.path_of(self.python.program)
        done = sandbox.call([python, "-I", "-m", "venv", "--without-pip", place])
        if done.exit_code:
            raise EvidenceError(f"Python {self.python.version} does not run: {done.errors.strip()}")
        adding = f"import site; site.addsitedir({sandbox.path_of(libraries.folder)!a})\n"
        site = f"{place}/lib/python{self.target.python}/site-packages"
        sandbox.put({f"{site}/libraries.pth": os.fsencode(adding)})
        return Venv(sandbox, f"{place}/bin/python", libraries.libraries())
