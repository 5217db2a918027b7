"""Make subjects from sources and builds, on one back end."""

import os
import threading
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, Self

from msgspec.structs import replace

from harness import drivers
from harness.errors import EvidenceError
from harness.parallel import in_parallel
from harness.subjects.core import Core, install_core
from harness.subjects.residents import Residents
from harness.subjects.subject import Pace, Progress, Subject
from harness.toolchain.backend import Backend, ImageError, Sandbox
from harness.toolchain.compiler import Compilation
from harness.toolchain.host import HostBackend
from harness.toolchain.source import Source
from harness.values.build import Build

BackendChoice = Literal["auto", "docker", "host"]
DEFAULT_TIMEOUT = 60.0


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class SubjectFactory:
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
        self.progress = progress or Progress()
        self.pace = Pace(self.jobs, timeout, self.progress)
        self.driver = drivers.source_of("driver.c")
        self._recipes = recipes
        self._choice = backend
        self._sandboxes: dict[object, Sandbox] = {}
        self._subjects: dict[object, Subject] = {}
        self._residents = Residents()
        self._locks: dict[object, threading.Lock] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._residents.end_all()
        in_parallel(lambda sandbox: sandbox.close(), list(dict.fromkeys(self._sandboxes.values())))

    @property
    def backend(self) -> Backend:
        with self._locks.setdefault("back end", threading.Lock()):
            return self._backend

    @cached_property
    def _backend(self) -> Backend:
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
        return HostBackend(say)

    def sandbox(self, build: Build, folders: Sequence[Path] = ()) -> Sandbox:
        """The build's sandbox, which can read these folders of the cache."""
        key = (replace(build, flags=()), tuple(folders))
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._sandboxes:
                self._sandboxes[key] = self._open(build, folders)
        return self._sandboxes[key]

    def _open(self, build: Build, folders: Sequence[Path]) -> Sandbox:
        if folders and not (plain := self.sandbox(build)).toolchain.image:
            return plain  # on the host, it can read them as it is
        try:
            return self.backend.open(build, folders)
        except ImageError as error:
            if self._choice == "docker" or folders:
                raise
            self.progress.announce(f"back end for {build.name}: host, because {error.cause}")
            return HostBackend(self.progress.announce).open(build)

    def compilation(self, source: Source, build: Build) -> Compilation:
        return Compilation(source, self.driver, build, self.sandbox(build))

    def subject(self, source: Source, build: Build, *, fresh: bool = False) -> Subject:
        """The source on this build, made once per command or, if `fresh`, anew from clean."""
        if fresh:
            return self.make(source, build, fresh=True)
        key = (source.label, source.package_digest(), tuple(source.published.values()), build)
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._subjects:
                self._subjects[key] = self.make(source, build)
        return self._subjects[key]

    def make(
        self, source: Source, build: Build, *, fresh: bool = False, transient: bool = False
    ) -> Subject:
        """A transient subject is one of an experiment's many edits: no cache keeps its binary."""
        if build.subject == "package":
            from harness.subjects.package_setup import install_package

            open_sandbox, driver = partial(self.sandbox, build), drivers.package_driver()
            return install_package(
                source, build, open_sandbox, driver, self._residents, self.pace, fresh
            )
        made = self.compilation(source, build)
        if fresh or transient:
            return self.install(made.fresh(self.jobs) if fresh else made.transient(self.jobs), made)
        return self.install(made.cached(self.jobs, self.progress.announce), made)

    def install(self, binary: bytes, made: Compilation, path: str = "") -> Core:
        return install_core(binary, made, self.pace, path)
