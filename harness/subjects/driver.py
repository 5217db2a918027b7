"""Talk to a driver in its sandbox: a file of requests in, a line for each out."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import msgspec

from harness.errors import EvidenceError
from harness.subjects import protocol
from harness.subjects.hangs import Hangs
from harness.toolchain.backend import Finished, Sandbox
from harness.values.fit import Fit

T = TypeVar("T")
_START_SECONDS, _EMULATED_START_SECONDS = 5.0, 120.0
_LEAST_PROBE_SECONDS = 5.0
_QEMU_SLOWDOWN = 10
_OUT_OF_TIME = (124, 128 + 9, -9)  # how `timeout` ends: by itself, or killed with its command


class _GiveUpError(Exception):
    """Ends the reading of a driver's answers."""


class Driver(NamedTuple):
    """A program that takes `REQUESTS JOBS SECONDS`."""

    sandbox: Sandbox
    command: Sequence[str]
    build: str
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
        name = self._put(requests)
        answers: dict[int, T] = {}
        hangs = Hangs()

        def receive(line: bytes) -> None:
            reply = self._decoded(line)
            answers[reply.index] = read(reply)
            if reply.timed_out:
                hangs.add(reply.index)
            if (hangs.too_many or is_enough()) and len(answers) < len(requests):
                # A command in a container goes on when nobody reads it, so it must be killed.
                self.sandbox.call(["sh", "-c", f"kill -KILL $(cat {name}.pid)"])
                raise _GiveUpError

        noting_pid = ("sh", "-c", f'echo $$ >{name}.pid && exec "$@"', "sh")
        if (self.sandbox.toolchain.emulated_by or "").startswith("qemu"):
            timeout *= _QEMU_SLOWDOWN
        limits = (str(min(jobs, len(requests))), repr(timeout))
        try:
            done = self.sandbox.call([*noting_pid, *self.command, name, *limits], receive)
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
        limited = ("timeout", "--kill-after=1", repr(whole), *self.command)
        lines: list[bytes] = []
        done = self.sandbox.call([*limited, self._put([request]), "1", repr(timeout)], lines.append)
        if not lines and done.exit_code in _OUT_OF_TIME:
            return Fit("timeout", "the engine hangs while it is loaded or imported")
        self._require_all(len(lines), 1, done)
        return read(self._decoded(lines[0]))

    def _put(self, requests: Sequence[bytes]) -> str:
        name = f"requests-{os.urandom(6).hex()}"
        self.sandbox.put({name: self.heading + b"".join(requests)})
        return name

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
