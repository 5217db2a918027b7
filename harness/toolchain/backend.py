"""The seam between the harness and whatever compiles and runs: Docker or this machine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec import Struct

from harness.errors import EvidenceError
from harness.values.build import Build

Announce = Callable[[str], None]
COMPILE_SECONDS = 600


def silently(_: str) -> None:
    pass


class ImageError(EvidenceError):
    """Docker answers, and cannot make a build's image. The host may still serve."""


class Toolchain(Struct, frozen=True):
    """The commands that compile and run for one build."""

    identity: str  # changes whenever the compiler or a library does
    compiler: tuple[str, ...]
    libraries: tuple[str, ...]
    emulator: tuple[str, ...] = ()  # the command that runs a foreign program
    emulated_by: str | None = None
    image: str | None = None
    linking: tuple[str, ...] = ("-static",)  # the flags that link a program
    loading: tuple[str, ...] = ()  # the variables with which an extension finds its libraries

    @property
    def backend(self) -> str:
        return "docker" if self.image else "host"


class Finished(NamedTuple):
    """How a command ended."""

    exit_code: int
    errors: str


class Process(Protocol):
    """A command that is running. It must write nothing until it has read a line."""

    lines: Iterator[bytes]  # of its output

    def send(self, line: bytes) -> None:
        """If it has ended, this does nothing: its output then ends too."""

    def finish(self) -> Finished:
        """Wait for it to end."""

    def kill(self) -> None: ...


class Sandbox(Protocol):
    """A scratch folder with a toolchain. Paths are relative to it."""

    toolchain: Toolchain

    def path_of(self, path: Path) -> str:
        """Where the sandbox sees a path that lies in one of the folders it was opened with."""

    def put(self, files: Mapping[str, bytes]) -> None: ...

    def put_program(self, name: str, binary: bytes) -> None: ...

    def get(self, name: str) -> bytes: ...

    def call(
        self, command: Sequence[str], on_line: Callable[[bytes], None] | None = None
    ) -> Finished: ...

    def start(self, command: Sequence[str]) -> Process: ...

    def close(self) -> None: ...


class Backend(Protocol):
    """Where sandboxes come from."""

    def open(self, build: Build, folders: Sequence[Path] = ()) -> Sandbox: ...
