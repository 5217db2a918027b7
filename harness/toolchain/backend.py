"""The seam between the harness and whatever compiles and runs: Docker or this machine."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct

from harness.values.build import Build

Announce = Callable[[str], None]
COMPILE_SECONDS = 600


class Toolchain(Struct, frozen=True):
    identity: str  # changes whenever the compiler or a library does
    compiler: tuple[str, ...]
    libraries: tuple[str, ...]
    emulator: tuple[str, ...] = ()  # the command that runs a foreign program
    emulated_by: str | None = None
    image: str | None = None


class Finished(NamedTuple):
    exit_code: int
    errors: str


class Sandbox(Protocol):
    """A scratch folder with a toolchain. Paths are relative to it."""

    toolchain: Toolchain

    def put(self, files: Mapping[str, bytes]) -> None: ...

    def put_program(self, name: str, binary: bytes) -> None: ...

    def get(self, name: str) -> bytes: ...

    def call(
        self, command: Sequence[str], on_line: Callable[[bytes], None] | None = None
    ) -> Finished: ...

    def close(self) -> None: ...


class Backend(Protocol):
    name: str

    def open(self, build: Build) -> Sandbox: ...
