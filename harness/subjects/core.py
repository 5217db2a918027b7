"""The C core behind our driver. It must prove its arithmetic before it fits."""

import math
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness import storage
from harness.errors import ProofError
from harness.subjects import protocol
from harness.subjects.driver import Driver
from harness.subjects.residents import Residents
from harness.subjects.sanitizer import LeakSites
from harness.subjects.subject import Pace, Subject
from harness.toolchain.compiler import DRIVER, Compilation
from harness.toolchain.source import CORE
from harness.values.build import Arithmetic, Build, Provenance
from harness.values.fit import Fit, Request, Settings

PROBE_SECONDS = 10.0
_BATCH_BYTES = 64 * 2**20
# The C driver starts at once, so it takes one batch as its arguments and then ends.
_READING_ITS_ARGUMENTS = ("sh", "-c", 'read -r arguments && exec "$@" $arguments', "sh")


@dataclass(frozen=True)
class Core(Subject):
    """The engine's C files, compiled for one build."""

    build: Build
    driver: Driver
    units: tuple[str, ...]
    leak_sites: LeakSites

    def answer(self, requests: Sequence[Request], advance: Callable[[], None]) -> list[Fit]:
        fits: list[Fit] = []
        batch: list[bytes] = []
        size = 0

        def read(reply: protocol.DriverReply) -> Fit:
            advance()
            return self._read(reply, requests[len(fits) + reply.index])

        for number, request in enumerate(requests, 1):
            batch.append(self._encoded(request))
            size += len(batch[-1])
            if size > _BATCH_BYTES or number == len(requests):
                fits += self.driver.ask(batch, self.pace.jobs, self.pace.timeout, read)
                batch, size = [], 0
        return fits

    def fit_in_turn(self, queues: Sequence[Sequence[Request]]) -> list[list[Fit]]:
        if self.death:
            return [[self.death] for _ in queues]
        encoded = [protocol.encode_in_turn(list(map(self._encoded, queue))) for queue in queues]
        return self.driver.ask(
            encoded,
            self.pace.jobs,
            self.pace.timeout,
            lambda reply: protocol.read_turns(reply, queues[reply.index]),
        )

    def _read(self, reply: protocol.DriverReply, request: Request) -> Fit:
        return protocol.read_fit(reply, request, self.leak_sites)

    def _encoded(self, request: Request) -> bytes:
        return protocol.encode(protocol.FIT, self.build, request.settings, request.model)

    def is_made_from(self, file: str) -> bool:
        compiled = not file.endswith(".c") or file.removeprefix(CORE) in self.units
        return file.startswith(CORE) and compiled

    def time_workload(self) -> float:
        work = [protocol.encode(protocol.WORKLOAD, self.build, Settings())] * 5
        return min(self.driver.ask(work, 1, PROBE_SECONDS, lambda reply: reply.cpu_seconds))

    def remove(self) -> None:
        self.driver.sandbox.call(["rm", "-f", self.driver.command[-1]])


def install_core(binary: bytes, made: Compilation, pace: Pace, path: str = "") -> Core:
    """`path` is given for a binary that is in its sandbox already."""
    build, toolchain = made.build, made.sandbox.toolchain
    if not path:
        path = f"driver-{os.urandom(6).hex()}"
        made.sandbox.put_program(path, binary)
    command = (*_READING_ITS_ARGUMENTS, *toolchain.emulator, f"./{path}")
    driver = Driver(made.sandbox, command, build.name, Residents())
    probe = _probe(driver, build, min(pace.timeout, PROBE_SECONDS))
    death = probe if isinstance(probe, Fit) else None
    if isinstance(probe, Fit):
        probe, arithmetic = protocol.Answer({}, 0.0, 0.0, 0.0), Arithmetic(0, 0.0)
    else:
        arithmetic = _proven(probe, build)
    provenance = Provenance(
        build=build.name,
        engine=made.source.label,
        engine_sha256=made.source.digest(),
        driver_sha256=storage.sha256(made.files[DRIVER]),
        binary_sha256=storage.sha256(binary),
        backend=toolchain.backend,
        image=toolchain.image,
        compiler=probe.compiler.strip(),
        target=build.target,
        flags=build.flags,
        gsl=probe.gsl,
        libc=probe.libc,
        cpu=cpu_name(probe.cpuinfo),
        emulator=toolchain.emulated_by,
        arithmetic=arithmetic,
        macheps=protocol.finite(probe.macheps),
        gradtol=protocol.finite(probe.gradtol),
        steptol=protocol.finite(probe.steptol),
    )
    sites = LeakSites(made.files)
    return Core(provenance, pace, build, driver, tuple(made.units), sites, death=death)


def _probe(driver: Driver, build: Build, timeout: float) -> protocol.Answer | Fit:
    """A death is the engine's fault if the same binary can do work in which it has no part."""
    probe, workload = (
        protocol.encode(task, build, Settings()) for task in (protocol.PROBE, protocol.WORKLOAD)
    )
    answer = driver.probe(probe, timeout, protocol.read_answer)
    if not isinstance(answer, Fit) or answer.status == "timeout":
        return answer
    if not driver.ask([workload], 1, PROBE_SECONDS, _survived)[0]:
        raise ProofError(f"build {build.name} cannot run here: {answer.in_words()}")
    return answer


def _survived(reply: protocol.DriverReply) -> bool:
    return not (reply.signal or reply.exit_code)


def _proven(answer: protocol.Answer, build: Build) -> Arithmetic:
    """Flags alone do not fix the arithmetic, so it is measured."""
    found = Arithmetic(answer.word_bits, protocol.finite(answer.measured_macheps), answer.fused)
    expected = build.proves
    close = math.isclose(found.macheps, expected.macheps, rel_tol=1e-3)
    if not close or (found.word_bits, found.fused) != (expected.word_bits, expected.fused):
        raise ProofError(
            f"build {build.name} does not have its arithmetic: "
            f"expected {_described(expected)}, found {_described(found)}",
            f"Check the flags in builds/{build.name}.yaml, and the engine's cmacheps().",
        )
    return found


def _described(arithmetic: Arithmetic) -> str:
    fused = " and fused multiply-add" if arithmetic.fused else ""
    return f"{arithmetic.word_bits}-bit words with macheps {arithmetic.macheps:.6g}{fused}"


def cpu_name(cpuinfo: str) -> str:
    """The model with its numbers, since virtual machines give many CPUs one name."""
    fields = dict(re.findall(r"^(.+?)\s*: (.+)$", cpuinfo, re.MULTILINE))
    keys = ("cpu family", "model", "CPU implementer", "CPU part")
    numbers = "/".join(fields[key] for key in keys if key in fields)
    return f"{fields.get('model name', 'CPU')} ({numbers or 'unknown'})"
