"""Talk to a driver in its sandbox: a file of requests in, a line for each out."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import msgspec

from harness.errors import EvidenceError
from harness.subjects import wire
from harness.toolchain.backend import Sandbox

T = TypeVar("T")


class Driver(NamedTuple):
    """A program that takes `REQUESTS JOBS SECONDS`."""

    sandbox: Sandbox
    command: Sequence[str]
    build: str
    heading: bytes = b""  # what its file of requests starts with

    def ask(
        self, requests: Sequence[bytes], jobs: int, timeout: float, read: Callable[[wire.Reply], T]
    ) -> list[T]:
        if not requests:
            return []
        name = f"requests-{os.urandom(6).hex()}"
        answers: dict[int, T] = {}

        def receive(line: bytes) -> None:
            try:
                reply = wire.decode_reply(line)
            except msgspec.DecodeError as error:
                raise EvidenceError(f"the driver of {self.build} was cut off") from error
            answers[reply.index] = read(reply)

        self.sandbox.put({name: self.heading + b"".join(requests)})
        limits = (str(min(jobs, len(requests))), repr(timeout))
        done = self.sandbox.call([*self.command, name, *limits], receive)
        if len(answers) != len(requests):
            raise EvidenceError(
                f"the driver of {self.build} stopped after {len(answers)} of "
                f"{len(requests)} requests (exit {done.exit_code}) {done.errors.strip()}"
            )
        return [answers[index] for index in range(len(requests))]
