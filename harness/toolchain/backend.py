"""The seam between the harness and whatever compiles and runs: Docker or this machine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from msgspec import Struct

from harness.errors import EvidenceError
from harness.values.build import Build

if TYPE_CHECKING:
    from packaging.tags import Tag

Announce = Callable[[str], None]
COMPILE_SECONDS = 600


def silently(_: str) -> None:
    pass


class ImageError(EvidenceError):
    """Docker answers, and cannot make a build's image. The host may still serve."""


class Interpreter(NamedTuple):
    """A CPython on Linux."""

    version: str
    abiflags: str
    machine: str
    glibc: str  # empty with another C library

    def tags(self) -> Iterator["Tag"]:
        """Those of the wheels that it can load, best first."""
        from packaging import tags

        major, minor = map(int, self.version.split(".")[:2])
        newest = int(self.glibc.split(".")[1]) if self.glibc else 0
        systems = [f"manylinux_2_{glibc}_{self.machine}" for glibc in range(newest, 4, -1)]
        systems.append(f"linux_{self.machine}")
        yield from tags.cpython_tags((major, minor), [f"cp{major}{minor}{self.abiflags}"], systems)
        yield from tags.compatible_tags((major, minor), platforms=systems)


class Toolchain(Struct, frozen=True):
    """The commands that compile and run for one build."""

    identity: str  # changes whenever the compiler or a library does
    compiler: tuple[str, ...]
    libraries: tuple[str, ...]
    emulator: tuple[str, ...] = ()  # the command that runs a foreign program
    emulated_by: str | None = None
    image: str | None = None
    linking: tuple[str, ...] = ("-static",)  # the flags that link a program
    # Only for a build of the package:
    python: tuple[str, ...] = ()  # starts an isolated Python with the pinned packages
    packages: str = ""  # its version and theirs
    interpreter: Interpreter | None = None

    @property
    def backend(self) -> str:
        return "docker" if self.image else "host"


class Finished(NamedTuple):
    """How a command ended."""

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
    """Where sandboxes come from."""

    def open(self, build: Build) -> Sandbox: ...
