"""A compiled engine in its sandbox: prove its arithmetic, then fit with it."""

import math
import os
import re
from collections.abc import Callable, Sequence
from typing import TypeVar

import msgspec

from harness.errors import EvidenceError, ProofError
from harness.subjects import wire
from harness.toolchain.backend import Sandbox
from harness.values.build import Arithmetic, Build
from harness.values.fit import Fit, Request, Settings

T = TypeVar("T")

PROBE_SECONDS = 10.0
_BATCH_BYTES = 64 * 2**20


class Program:
    def __init__(self, sandbox: Sandbox, build: Build, path: str) -> None:
        self._sandbox = sandbox
        self._build = build
        self.path = path

    def prove(self) -> tuple[Arithmetic, wire.Answer]:
        """Flags alone do not fix the arithmetic, so it is measured."""
        build = self._build
        probe = wire.encode(wire.PROBE, build, Settings())
        (answer,) = self._ask([probe], 1, PROBE_SECONDS, wire.read_answer)
        if isinstance(answer, Fit):
            raise ProofError(f"build {build.name} cannot run here: {answer.outcome()}")
        found = Arithmetic(answer.word_bits, answer.measured_macheps or 0.0, answer.fused)
        expected = build.proves
        close = math.isclose(found.macheps, expected.macheps, rel_tol=1e-3)
        if not close or (found.word_bits, found.fused) != (expected.word_bits, expected.fused):
            raise ProofError(
                f"build {build.name} does not have its arithmetic: "
                f"expected {describe(expected)}, found {describe(found)}",
                f"Check the flags in builds/{build.name}.yaml, and the engine's cmacheps().",
            )
        return found, answer

    def fit(
        self, requests: Sequence[Request], jobs: int, timeout: float, advance: Callable[[], None]
    ) -> list[Fit]:
        fits: list[Fit] = []
        batch: list[bytes] = []
        size = 0

        def read(reply: wire.Reply) -> Fit:
            advance()
            return wire.read_fit(reply, requests[len(fits) + reply.index])

        for number, request in enumerate(requests, 1):
            batch.append(wire.encode(wire.FIT, self._build, request.settings, request.model))
            size += len(batch[-1])
            if size > _BATCH_BYTES or number == len(requests):
                fits += self._ask(batch, jobs, timeout, read)
                batch, size = [], 0
        return fits

    def time_workload(self) -> float:
        """The CPU seconds of a fixed piece of work: the least of a few tries."""
        work = [wire.encode(wire.WORKLOAD, self._build, Settings())] * 5
        return min(self._ask(work, 1, PROBE_SECONDS, lambda reply: reply.cpu_seconds))

    def remove(self) -> None:
        self._sandbox.call(["rm", "-f", self.path])

    def _ask(
        self, requests: list[bytes], jobs: int, timeout: float, read: Callable[[wire.Reply], T]
    ) -> list[T]:
        name = f"requests-{os.urandom(6).hex()}"
        answers: dict[int, T] = {}

        def receive(line: bytes) -> None:
            try:
                reply = wire.decode_reply(line)
            except msgspec.DecodeError as error:
                raise EvidenceError(f"the driver of {self._build.name} was cut off") from error
            answers[reply.index] = read(reply)

        self._sandbox.put({name: b"".join(requests)})
        limits = (str(min(jobs, len(requests))), repr(timeout))
        command = [*self._sandbox.toolchain.emulator, f"./{self.path}", name, *limits]
        done = self._sandbox.call(command, receive)
        if len(answers) != len(requests):
            raise EvidenceError(
                f"the driver of {self._build.name} stopped after {len(answers)} of "
                f"{len(requests)} requests (exit {done.exit_code}) {done.errors.strip()}"
            )
        return [answers[index] for index in range(len(requests))]


def describe(arithmetic: Arithmetic) -> str:
    fused = " and fused multiply-add" if arithmetic.fused else ""
    return f"{arithmetic.word_bits}-bit words with macheps {arithmetic.macheps:.6g}{fused}"


def cpu_name(cpuinfo: str) -> str:
    """The model with its numbers, since virtual machines give many CPUs one name."""
    fields = dict(re.findall(r"^(.+?)\s*: (.+)$", cpuinfo, re.MULTILINE))
    keys = ("cpu family", "model", "CPU implementer", "CPU part")
    numbers = "/".join(fields[key] for key in keys if key in fields)
    return f"{fields.get('model name', 'CPU')} ({numbers or 'unknown'})"
