"""A build is data: how to compile the engine, and the arithmetic that it must show."""

from fnmatch import fnmatchcase
from typing import Annotated, Literal

from msgspec import Meta, Struct

from harness.values.fit import Positive

Target = Literal["x86_64", "i686", "aarch64"]
System = Literal["linux", "windows"]
Dependencies = Literal["pinned", "oldest", "newest"]


class Edit(Struct, frozen=True, forbid_unknown_fields=True):
    """A replacement in one file of the core."""

    file: str
    find: Annotated[str, Meta(min_length=1)]
    replace: str


class Arithmetic(Struct, frozen=True, forbid_unknown_fields=True):
    """What a build must prove."""

    word_bits: int
    macheps: float  # as the engine's own cmacheps() measures it
    fused: bool = False  # whether a*b+c is rounded once


class Build(Struct, frozen=True, forbid_unknown_fields=True):
    """How to make a subject from a source."""

    name: Annotated[str, Meta(pattern=r"^[A-Za-z0-9]+([._-][A-Za-z0-9]+)*$")]
    target: Target
    flags: tuple[str, ...]
    proves: Arithmetic
    description: str = ""
    compiler: Annotated[str, Meta(pattern=r"^(gcc|clang)(-[0-9]+)?$")] = "gcc"
    platform: Literal["linux/amd64", "linux/arm64"] = "linux/amd64"
    emulate: bool = False
    tolerances: Literal["measured", "library"] = "measured"
    macheps: Positive | None = None
    gradtol: Positive | None = None
    steptol: Positive | None = None
    edits: tuple[Edit, ...] = ()
    subject: Literal["core", "package"] = "core"
    sanitize: bool = False
    extension: bool = True  # of a package; without it, its second engine runs
    cases: tuple[str, ...] = ()  # patterns of the only names that it takes
    cpu: Annotated[str, Meta(pattern=r"^[\w-]*$")] = ""  # the model that qemu emulates
    baselines: str = ""  # the build whose baselines it is held to, if it has none of its own
    # Of a package:
    python: Annotated[str, Meta(pattern=r"^(3\.[0-9]+|oldest|newest)$")] = "3.11"
    dependencies: Dependencies = "pinned"
    requirements: tuple[str, ...] = ()  # installed besides those that it declares
    prebuilt: bool = False  # it takes the wheel that comes with a release, and compiles nothing
    system: System = "linux"

    def takes(self, case: str) -> bool:
        """Whether its patterns allow a model file of this name."""
        return not self.cases or any(fnmatchcase(case, pattern) for pattern in self.cases)

    def __post_init__(self) -> None:
        if self.prebuilt and self.subject != "package":
            raise ValueError("`prebuilt` needs `subject: package`")
        if self.system == "windows" and not (self.prebuilt and self.target == "x86_64"):
            raise ValueError("`system: windows` needs `prebuilt: true` and `target: x86_64`")


class Provenance(Struct, frozen=True, kw_only=True):
    """Where one subject came from, and what ran it. What is not known is empty."""

    build: str
    engine: str
    engine_sha256: str
    driver_sha256: str = ""
    binary_sha256: str
    artifact: str = ""  # the file name of a wheel
    backend: str
    image: str | None = None
    compiler: str = ""
    target: str
    flags: tuple[str, ...] = ()
    gsl: str = ""
    libc: str
    cpu: str
    emulator: str | None = None
    arithmetic: Arithmetic
    macheps: float = 0.0
    gradtol: float = 0.0
    steptol: float = 0.0

    def machine(self) -> str:
        return f"{self.emulator} on {self.cpu}" if self.emulator else self.cpu

    def hash_in_words(self, digits: int | None = None) -> str:
        """Says what was hashed, since an edit of the Python leaves the C core's hash alone."""
        if not self.engine_sha256:
            return f"sha256 of the program {self.binary_sha256[:digits]}"
        hashed = "package" if self.artifact else "C core"
        return f"sha256 of the {hashed} {self.engine_sha256[:digits]}"

    def platform(self) -> str:
        """Everything but the engine's source that can change a rounding."""
        flags = () if self.artifact else self.flags  # a wheel's come from its source
        compiler = " ".join((self.compiler, self.target, *flags))
        return f"{compiler}; libc {self.libc}; GSL {self.gsl}; {self.machine()}"


class Releases(Struct, frozen=True, forbid_unknown_fields=True):
    """The engine's releases by sdist hash, and the one that the baselines belong to."""

    pinned: str
    releases: dict[str, str]
    wheels: dict[str, str] = {}  # the published ones, by file name
    # By release, what it needs for its C engine and forgot to declare. We install that too.
    undeclared: dict[str, tuple[str, ...]] = {}

    def wheels_of(self, version: str) -> dict[str, str]:
        return {name: sha for name, sha in self.wheels.items() if f"-{version}-" in name}
