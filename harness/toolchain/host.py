"""The host back end: compile and run in a scratch folder of this machine."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from harness import storage
from harness.errors import EvidenceError
from harness.toolchain.backend import Announce, Finished, Toolchain
from harness.toolchain.host_toolchain import find_toolchain
from harness.values.build import Build

_ABANDONED_SECONDS = 24 * 3600


class HostBackend:
    """This machine."""

    def __init__(self, announce: Announce) -> None:
        self._announce = announce

    def open(self, build: Build, folders: Sequence[Path] = ()) -> "HostSandbox":
        return HostSandbox(*find_toolchain(build, self._announce))


class HostSandbox:
    """One scratch folder."""

    def __init__(self, toolchain: Toolchain, environment: dict[str, str]) -> None:
        self.toolchain = toolchain
        self._folder = scratch_folder()
        self._environment = environment | {"TMPDIR": str(self._folder)}
        self._running: set[subprocess.Popen[bytes]] = set()
        self._closed = False

    def path_of(self, path: Path) -> str:
        return str(path)

    def put(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            path = self._folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)

    def put_program(self, name: str, binary: bytes) -> None:
        # Linux will not run a file that is open for writing, and a child that another thread is
        # starting may hold ours. So a process of its own writes the program.
        self.put({f"{name}.data": binary})
        if (done := self.call(["install", f"{name}.data", name])).exit_code:
            raise EvidenceError(f"cannot write in {self._folder}: {done.errors.strip()}")
        (self._folder / f"{name}.data").unlink()

    def get(self, name: str) -> bytes:
        return (self._folder / name).read_bytes()

    def call(
        self, command: Sequence[str], on_line: Callable[[bytes], None] | None = None
    ) -> Finished:
        with tempfile.TemporaryFile(dir=self._folder) as errors:
            try:
                process = subprocess.Popen(
                    command,
                    cwd=self._folder,
                    env=self._environment,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    process_group=0,  # so that a compiler's children stop with it
                )
            except OSError as error:
                raise EvidenceError(f"cannot run {command[0]}: {error.strerror}") from error
            self._running.add(process)
            with process:
                try:
                    for line in process.stdout or ():
                        if on_line:
                            on_line(line)
                    process.wait()
                finally:
                    _stop(process)
                    self._running.discard(process)
            if self._closed:  # or another thread would take our kill for the engine's fault
                raise EvidenceError("the run was stopped")
            errors.seek(0)
            return Finished(process.returncode, errors.read(2**16).decode(errors="replace"))

    def close(self) -> None:
        self._closed = True
        for process in list(self._running):
            _stop(process)
        shutil.rmtree(self._folder, ignore_errors=True)


def scratch_folder() -> Path:
    """A new folder in the cache, since /tmp may forbid programs. Sweeps up after killed runs."""
    parent = storage.cache_folder() / "scratch"
    parent.mkdir(parents=True, exist_ok=True)
    for old in parent.iterdir():
        with contextlib.suppress(OSError):
            if time.time() - old.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(old)
    return Path(tempfile.mkdtemp(dir=parent))


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
