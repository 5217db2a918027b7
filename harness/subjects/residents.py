"""Drivers that stay running between batches, since importing the package takes as long as 50 fits.

Such a driver reads a line for each batch. It writes a line for each request, and then an empty line
if it can take another batch. It ends when it reads an empty line, or when its input is closed.
"""

import contextlib
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from harness.errors import EvidenceError
from harness.parallel import in_parallel
from harness.toolchain.backend import Finished, Process, Sandbox

_MOST_IDLE = 8  # each holds about 100 MB, and `bisect` may install dozens of packages


class Resident(NamedTuple):
    """What tells one driver from another."""

    sandbox: Sandbox
    command: Sequence[str]
    heading: bytes  # its options


class Residents:
    """Starts each driver when it is first asked, and again only if it has ended."""

    def __init__(self) -> None:
        self._idle: dict[Resident, Process] = {}  # the longest idle first
        self._turns: dict[Resident, threading.Lock] = {}
        self._changing = threading.Lock()

    def ask(
        self,
        resident: Resident,
        arguments: Sequence[str],
        on_line: Callable[[bytes], None],
        seconds: float | None = None,
    ) -> Finished:
        """One batch, after any other that it is working on. It is killed after `seconds`."""
        with self._turns.setdefault(resident, threading.Lock()):
            process = self._take(resident) or resident.sandbox.start(resident.command)
            try:
                is_alive = _converse(process, arguments, on_line, seconds)
            except BaseException:
                process.kill()
                raise
            if not is_alive:
                return process.finish()
            self._keep(resident, process)
        return Finished(0, "")

    def end(self, resident: Resident) -> None:
        process = self._take(resident)
        if process:
            process.send(b"\n")
            with contextlib.suppress(EvidenceError):  # it has then ended with its sandbox
                process.finish()

    def end_all(self) -> None:
        """A driver that is at work ends with its sandbox."""
        in_parallel(self.end, list(self._idle))

    def _take(self, resident: Resident) -> Process | None:
        with self._changing:
            return self._idle.pop(resident, None)

    def _keep(self, resident: Resident, process: Process) -> None:
        with self._changing:
            self._idle[resident] = process
            surplus = list(self._idle)[:-_MOST_IDLE]
        for longest_idle in surplus:
            self.end(longest_idle)


def _converse(
    process: Process,
    arguments: Sequence[str],
    on_line: Callable[[bytes], None],
    seconds: float | None,
) -> bool:
    """Returns whether the driver is ready for another batch."""
    watchdog = threading.Timer(seconds or threading.TIMEOUT_MAX, process.kill)
    watchdog.daemon = True
    watchdog.start()
    try:
        process.send(" ".join(arguments).encode() + b"\n")
        for line in process.lines:
            if not line.strip():
                return True
            on_line(line)
        return False
    finally:
        watchdog.cancel()
