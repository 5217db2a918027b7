"""In a copy of the package that is measured: which lines run, and which data files are opened.

The harness puts the tools in that copy alone (harness/subjects/measured.py). A script's child
processes run the text of this module, so it imports no other part of the driver.
"""

import atexit
import ctypes
import json
import os
import sys
from pathlib import Path
from typing import Any

TOOLS = ".measuring"
WHOLE_FILE = 0


class Meter:
    """Make it before the extension is loaded, which then calls the core that gcov counts."""

    def __init__(self, package: Path) -> None:
        self.tools = package / TOOLS
        watched = json.loads((self.tools / "watched.json").read_bytes())
        self.names = {str(package / name): name for name in watched}
        self.opened: set[str] = set()
        self.core: Any = None
        self.coverage: Any = None
        if (self.tools / "core.so").exists():
            # The counts go beside the library, without the folders that it was compiled in.
            os.environ.update(GCOV_PREFIX=str(self.tools), GCOV_PREFIX_STRIP="999")
            self.core = ctypes.CDLL(str(self.tools / "core.so"), ctypes.RTLD_GLOBAL)

    def start(self) -> None:
        modules = [name for name in self.names.values() if name.endswith(".py")]
        if len(modules) < len(self.names):
            sys.addaudithook(self.note_opening)
        if modules:
            sys.path.append(str(self.tools))
            from coverage import Coverage

            patterns = [f"*/{name}" for name in modules]
            self.coverage = Coverage(data_file=None, config_file=False, include=patterns)
            self.coverage.set_option("run:disable_warnings", ["no-data-collected"])
            self.coverage.start()

    def note_opening(self, event: str, arguments: tuple[Any, ...]) -> None:
        name = self.names.get(str(arguments[0]), "") if event == "open" else ""
        if name and not name.endswith(".py"):
            self.opened.add(name)

    def stop(self, log: Path) -> None:
        """Add to the log what this process executed."""
        executed = [(name, WHOLE_FILE) for name in self.opened]
        if self.coverage:
            self.coverage.stop()
            data = self.coverage.get_data()
            for path, name in self.names.items():
                executed += [(name, line) for line in data.lines(path) or () if line]
        if self.core:
            self.core.harness_write_counts()  # a fork of the driver ends without exit()
        with log.open("ab", buffering=0) as file:
            file.write(json.dumps(executed).encode() + b"\n")


def measure_until_exit(package: str, log: str) -> None:
    meter = Meter(Path(package))
    meter.start()
    atexit.register(meter.stop, Path(log))


def logged(log: Path) -> list[tuple[str, int]]:
    return [place for row in log.read_bytes().splitlines() for place in json.loads(row)]
