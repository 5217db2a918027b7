"""What Debian calls the tools of a build. Both back ends take them from there."""

from harness.values.build import Build

ARCHITECTURES = {"x86_64": "amd64", "i686": "i386", "aarch64": "arm64"}
MULTIARCH = {"x86_64": "x86_64-linux-gnu", "i686": "i386-linux-gnu", "aarch64": "aarch64-linux-gnu"}
EMULATORS = {"x86_64": "qemu-x86_64", "i686": "qemu-i386", "aarch64": "qemu-aarch64"}
EMULATOR_PACKAGE = "qemu-user"


def compiler_packages(build: Build, machine: str) -> list[str]:
    if build.target == machine:
        return [build.compiler, "libc6-dev"]
    triplet = f"{build.target}-linux-gnu".replace("_", "-")
    libc = f"libc6-dev-{ARCHITECTURES[build.target]}-cross"
    if build.compiler.startswith("clang"):
        return [build.compiler, f"gcc-{triplet}", libc]
    return [f"{build.compiler}-{triplet}", libc]


def compiler_command(build: Build, machine: str) -> list[str]:
    if build.target == machine:
        return [build.compiler]
    if build.compiler.startswith("clang"):
        return [build.compiler, f"--target={build.target}-linux-gnu"]
    return [f"{build.target}-linux-gnu-{build.compiler}"]


def needs_emulator(build: Build, machine: str) -> bool:
    native = build.target == machine or (build.target, machine) == ("i686", "x86_64")
    return build.emulate or not native


def gsl_flags(root: str, build: Build) -> tuple[list[str], list[str]]:
    """The flags that compile and that link with a libgsl-dev unpacked at `root`."""
    return [f"-I{root}/usr/include"], [f"-L{root}/usr/lib/{MULTIARCH[build.target]}"]


LIBRARIES = ("-lgsl", "-lgslcblas", "-lm")
