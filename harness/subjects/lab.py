"""The experiment runner: sources × builds × requests give fits. Every command fits through it."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Self

from harness import storage
from harness.errors import EvidenceError
from harness.parallel import in_parallel
from harness.subjects.core import Program, cpu_name
from harness.toolchain.backend import Backend, Sandbox
from harness.toolchain.compiler import Compilation
from harness.toolchain.source import Source
from harness.values.build import Build, Provenance
from harness.values.fit import Fit, Request

BackendChoice = Literal["auto", "docker", "host"]
DEFAULT_TIMEOUT = 60.0


class Progress:
    """Silent; the terminal overrides it."""

    def announce(self, message: str) -> None:
        pass

    @contextmanager
    def task(self, title: str, total: int) -> Iterator[Callable[[], None]]:
        yield lambda: None


class Engine(NamedTuple):
    """A compiled engine that has proved its arithmetic."""

    program: Program
    provenance: Provenance


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Lab:
    """Owns the sandboxes, which end with its `with` block."""

    def __init__(
        self,
        recipes: Path,
        backend: BackendChoice = "auto",
        jobs: int | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        progress: Progress | None = None,
    ) -> None:
        self.jobs = jobs or available_cores()
        self.timeout = timeout
        self.progress = progress or Progress()
        self.driver = (recipes / "driver.c").read_bytes()
        self._recipes = recipes
        self._choice = backend
        self._sandboxes: dict[object, Sandbox] = {}
        self._engines: dict[object, Engine] = {}
        self._locks: dict[object, threading.Lock] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        in_parallel(lambda sandbox: sandbox.close(), list(self._sandboxes.values()))

    @cached_property
    def backend(self) -> Backend:
        say = self.progress.announce
        if self._choice != "host":
            from harness.toolchain.docker import DockerBackend

            try:
                docker = DockerBackend((self._recipes / "Dockerfile").read_bytes(), say)
            except EvidenceError as error:
                if self._choice == "docker":
                    raise
                say(f"back end: host, because {error.cause}")
            else:
                if self._choice == "auto":
                    say(f"back end: docker, because it answers and has {docker.images.base}")
                return docker
        from harness.toolchain.host import HostBackend

        return HostBackend(say)

    def sandbox(self, build: Build) -> Sandbox:
        key = (build.name, build.compiler, build.target, build.platform, build.emulate)
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._sandboxes:
                self._sandboxes[key] = self.backend.open(build)
        return self._sandboxes[key]

    def compilation(self, source: Source, build: Build) -> Compilation:
        edited = source.edited(build.edits, build.name)
        return Compilation(edited, self.driver, build, self.sandbox(build))

    def engine(self, source: Source, build: Build) -> Engine:
        key = (source.label, source.digest(), build)
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._engines:
                binary = self.compilation(source, build).cached(self.jobs, self.progress.announce)
                self._engines[key] = self.install(binary, source, build)
        return self._engines[key]

    def engines(self, source: Source, builds: Sequence[Build]) -> list[Engine]:
        _ = self.backend  # chosen once, before the threads start
        return in_parallel(lambda build: self.engine(source, build), builds)

    def install(self, binary: bytes, source: Source, build: Build) -> Engine:
        sandbox = self.sandbox(build)
        program = Program(sandbox, build, f"driver-{os.urandom(6).hex()}")
        sandbox.put_program(program.path, binary)
        arithmetic, probe = program.prove()
        provenance = Provenance(
            build=build.name,
            engine=source.label,
            engine_sha256=source.digest(),
            driver_sha256=storage.sha256(self.driver),
            binary_sha256=storage.sha256(binary),
            backend=self.backend.name,
            image=sandbox.toolchain.image,
            compiler=probe.compiler.strip(),
            target=build.target,
            flags=build.flags,
            gsl=probe.gsl,
            libc=probe.libc,
            cpu=cpu_name(probe.cpuinfo),
            emulator=sandbox.toolchain.emulated_by,
            arithmetic=arithmetic,
            macheps=probe.macheps or 0.0,
            gradtol=probe.gradtol or 0.0,
            steptol=probe.steptol or 0.0,
        )
        return Engine(program, provenance)

    def limit_time_by(self, fits: Sequence[Fit]) -> None:
        """For experiments that may hang the engine: wait only far longer than these fits took."""
        if answered := [fit.cpu_seconds for fit in fits if fit.status != "timeout"]:
            self.timeout = min(self.timeout, 2 + 100 * max(answered))

    def fit(self, engine: Engine, requests: Sequence[Request]) -> list[Fit]:
        with self.progress.task(engine.provenance.build, len(requests)) as advance:
            return engine.program.fit(requests, self.jobs, self.timeout, advance)
