"""A copy of an installed package that reports which of its lines each request executes.

Only the copy can import coverage.py, and none of its results is judged.
"""

import compileall
import json
import shutil
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from py_compile import PycInvalidationMode

from harness import storage
from harness.subjects import package_protocol, protocol
from harness.subjects.driver import Driver
from harness.subjects.package import Package, with_wheels
from harness.toolchain import folders
from harness.toolchain.environment import environment_for
from harness.values.fit import Request

_TOOLS = ".measuring"  # as in harness/drivers/package-driver/measuring.py
Spot = tuple[str, int]  # a file's path in the engine's repository, and a line or WHOLE_FILE


class MeasuredPackage:
    """`modules` replace the package's own. `core` is what `gcov.counting_library` made."""

    def __init__(
        self,
        package: Package,
        watched: Collection[str],
        modules: Mapping[str, bytes],
        core: Mapping[str, bytes],
    ) -> None:
        self._package = package
        self._paths = {file.removeprefix("src/"): file for file in watched}  # by those in the wheel
        tools = {"watched.json": json.dumps(list(self._paths)).encode(), **core}
        if watched:
            tools |= _coverage_py(package)
        self._files = {f"{_TOOLS}/{name}": content for name, content in tools.items()}
        self._files |= {file.removeprefix("src/"): text for file, text in modules.items()}
        self._drivers: dict[tuple[str, ...], Driver] = {}

    def run(
        self,
        libraries: tuple[str, ...],
        requests: Sequence[Request],
        note: Callable[[Request, set[Spot]], None],
        is_enough: Callable[[], bool],
    ) -> tuple[Driver, str]:
        """In the environment with these libraries. Returns where the core's counts are."""
        if libraries not in self._drivers:
            self._drivers[libraries] = self._package.copy_with(self._files, libraries)
        driver, pace = self._drivers[libraries], self._package.pace

        def read(reply: protocol.DriverReply) -> None:
            lines = package_protocol.read_lines(reply)
            note(requests[reply.index], {(self._paths[name], line) for name, line in lines})

        asked = [with_wheels(request, pace.progress.announce) for request in requests]
        encoded = [package_protocol.encode(request) for request in asked]
        driver.ask(encoded, pace.jobs, pace.timeout, read, is_enough)
        return driver, f"{driver.command[-1]}/{_TOOLS}"


def _coverage_py(package: Package) -> dict[str, bytes]:
    """Its files, for the package's Python."""
    announce = package.pace.progress.announce
    installed = environment_for(["coverage"], package.target, "pinned", announce).folder

    def fill(folder: Path) -> None:
        shutil.copytree(installed / "coverage", folder / "coverage")
        # Bytecode that went by the files' times would be stale in every sandbox.
        by_hash = PycInvalidationMode.UNCHECKED_HASH
        compileall.compile_dir(folder, quiet=2, invalidation_mode=by_hash)

    key = storage.cache_key("bytecode", str(installed), sys.version)
    folder = folders.made(key, fill)
    files = (path for path in folder.glob("coverage/**/*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
