"""The host back end: compile and run in a scratch folder of this machine."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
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
        self._started: set[HostProcess] = set()
        self._closed = threading.Event()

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
        done = self.call(["install", f"{name}.data", name])
        if done.exit_code:
            raise EvidenceError(f"cannot write in {self._folder}: {done.errors.strip()}")
        (self._folder / f"{name}.data").unlink()

    def get(self, name: str) -> bytes:
        return (self._folder / name).read_bytes()

    def call(
        self, command: Sequence[str], on_line: Callable[[bytes], None] | None = None
    ) -> Finished:
        process = self.start(command, subprocess.DEVNULL)
        try:
            for line in process.lines:
                if on_line:
                    on_line(line)
            return process.finish()
        finally:
            process.kill()

    def start(self, command: Sequence[str], stdin: int = subprocess.PIPE) -> "HostProcess":
        process = HostProcess(command, self._folder, self._environment, stdin, self._closed)
        self._started -= {other for other in self._started.copy() if other.has_ended}
        self._started.add(process)
        return process

    def close(self) -> None:
        self._closed.set()
        for process in self._started.copy():  # other threads may still be starting some
            process.kill()
        shutil.rmtree(self._folder, ignore_errors=True)


class HostProcess:
    """A command in a sandbox's folder."""

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        stdin: int,
        sandbox_closed: threading.Event,
    ) -> None:
        self._sandbox_closed = sandbox_closed
        try:
            self._errors = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
            self._process = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                process_group=0,  # so that a compiler's children stop with it
            )
        except OSError as error:
            raise EvidenceError(f"cannot run {command[0]}: {error.strerror}") from error
        assert self._process.stdout
        self.lines: Iterator[bytes] = self._process.stdout

    @property
    def has_ended(self) -> bool:
        return self._process.returncode is not None

    def send(self, line: bytes) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            os.write(self._process.stdin.fileno(), line)

    def finish(self) -> Finished:
        with self._errors:
            self._process.communicate()
            if self._sandbox_closed.is_set():  # or our kill would pass for the engine's fault
                raise EvidenceError("the run was stopped")
            self._errors.seek(0)
            errors = self._errors.read(2**16).decode(errors="replace")
        return Finished(self._process.returncode, errors)

    def kill(self) -> None:
        if not self.has_ended:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


def scratch_folder() -> Path:
    """A new folder in the cache, since /tmp may forbid programs. Sweeps up after killed runs."""
    parent = storage.cache_folder() / "scratch"
    parent.mkdir(parents=True, exist_ok=True)
    for old in parent.iterdir():
        with contextlib.suppress(OSError):
            if time.time() - old.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(old)
    return Path(tempfile.mkdtemp(dir=parent))
