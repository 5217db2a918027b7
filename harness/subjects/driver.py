"""Talk to a driver in its sandbox: a file of requests in, a line for each out."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import msgspec

from harness.errors import EvidenceError
from harness.subjects import protocol
from harness.subjects.hangs import Hangs
from harness.subjects.residents import Resident, Residents
from harness.toolchain.backend import Finished, Sandbox
from harness.values.fit import Fit

T = TypeVar("T")
_START_SECONDS, _EMULATED_START_SECONDS = 5.0, 120.0
_LEAST_PROBE_SECONDS = 5.0
_QEMU_SLOWDOWN = 10
_KILLED = (-9, 128 + 9)  # the exit codes on the host, and in Docker


class _GiveUpError(Exception):
    """Ends the reading of a driver's answers."""


class Driver(NamedTuple):
    """A program that reads a line `REQUESTS JOBS SECONDS` for each batch."""

    sandbox: Sandbox
    command: Sequence[str]
    build: str
    residents: Residents
    heading: bytes = b""  # what its file of requests starts with

    def ask(
        self,
        requests: Sequence[bytes],
        jobs: int,
        timeout: float,
        read: Callable[[protocol.DriverReply], T],
        is_enough: Callable[[], bool] = lambda: False,
    ) -> list[T]:
        """After a few hangs in a row, or once it `is_enough`, the other requests are not run."""
        if not requests:
            return []
        answers: dict[int, T] = {}
        hangs = Hangs()

        def receive(line: bytes) -> None:
            reply = self._decoded(line)
            answers[reply.index] = read(reply)
            if reply.timed_out:
                hangs.add(reply.index)
            if (hangs.too_many or is_enough()) and len(answers) < len(requests):
                raise _GiveUpError

        if (self.sandbox.toolchain.emulated_by or "").startswith("qemu"):
            timeout *= _QEMU_SLOWDOWN
        try:
            done = self._run_batch(requests, min(jobs, len(requests)), timeout, receive)
        except _GiveUpError:
            left = [index for index in range(len(requests)) if index not in answers]
            answers |= {index: read(protocol.not_run(index)) for index in left}
        else:
            self._require_all(len(answers), len(requests), done)
        return [answers[index] for index in range(len(requests))]

    def probe(
        self, request: bytes, timeout: float, read: Callable[[protocol.DriverReply], T]
    ) -> T | Fit:
        """A first request, with a limit on the loading too: an import or a constructor may hang."""
        timeout = max(timeout, _LEAST_PROBE_SECONDS)
        emulated = self.sandbox.toolchain.emulated_by
        whole = timeout + (_EMULATED_START_SECONDS if emulated else _START_SECONDS)
        lines: list[bytes] = []
        done = self._run_batch([request], 1, timeout, lines.append, whole)
        if not lines and done.exit_code in _KILLED:
            return Fit("timeout", "the engine hangs while it is loaded or imported")
        self._require_all(len(lines), 1, done)
        return read(self._decoded(lines[0]))

    def end(self) -> None:
        self.residents.end(self._resident())

    def _resident(self) -> Resident:
        return Resident(self.sandbox, tuple(self.command), self.heading)

    def _run_batch(
        self,
        requests: Sequence[bytes],
        jobs: int,
        timeout: float,
        on_line: Callable[[bytes], None],
        seconds: float | None = None,
    ) -> Finished:
        """`timeout` is for each request, and `seconds` for all. An error in `on_line` kills it."""
        name = f"requests-{os.urandom(6).hex()}"
        self.sandbox.put({name: self.heading + b"".join(requests)})
        arguments = (name, str(jobs), repr(timeout))
        return self.residents.ask(self._resident(), arguments, on_line, seconds)

    def _decoded(self, line: bytes) -> protocol.DriverReply:
        try:
            return protocol.decode_reply(line)
        except msgspec.DecodeError as error:
            raise EvidenceError(f"the driver of {self.build} was cut off") from error

    def _require_all(self, answered: int, asked: int, done: Finished) -> None:
        if answered != asked:
            raise EvidenceError(
                f"the driver of {self.build} stopped after {answered} of "
                f"{asked} requests (exit {done.exit_code}) {done.errors.strip()}"
            )
