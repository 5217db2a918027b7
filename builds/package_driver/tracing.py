"""Log the lines of the package that are executed, and the data files of it that are opened.

A script's child processes run a copy of this module, so it imports no other part of the driver.
"""

import os
import sys
import threading
from pathlib import Path
from typing import Any

# An extension that was built with probes in its C writes to the same log.
LOG_VARIABLE = "FUE_HARNESS_EXECUTED"
WHOLE_FILE = 0


def start(folder: str, watched: list[str]) -> None:
    """`watched` are paths below the package's folder. The log is written at once: it may crash."""
    names = {str(Path(folder, name)): name for name in watched}
    log = os.open(os.environ[LOG_VARIABLE], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    seen: set[tuple[str, int]] = set()

    def note(name: str, line: int) -> None:
        if (name, line) not in seen:
            seen.add((name, line))
            os.write(log, f"{line} {name}\n".encode())

    def on_line(frame: Any, event: str, _: object) -> Any:
        if not (name := names.get(frame.f_code.co_filename)):
            return None
        if event == "line":
            note(name, frame.f_lineno)
        return on_line

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        name = names.get(str(arguments[0])) if event == "open" else None
        if name and not name.endswith(".py"):
            note(name, WHOLE_FILE)

    if not all(name.endswith(".py") for name in watched):
        sys.addaudithook(on_event)
    threading.settrace(on_line)
    sys.settrace(on_line)


def logged() -> list[tuple[str, int]]:
    """By this process and its children."""
    rows = Path(os.environ[LOG_VARIABLE]).read_text(encoding="utf-8").splitlines()
    return [(name, int(line)) for line, name in {tuple(row.split(" ", 1)) for row in rows}]
