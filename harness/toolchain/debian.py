"""What Debian calls the tools of a build. Both back ends take them from there."""

from harness.errors import EvidenceError
from harness.values.build import Build

ARCHITECTURES = {"x86_64": "amd64", "i686": "i386", "aarch64": "arm64"}
MACHINES = {"linux/amd64": "x86_64", "linux/arm64": "aarch64"}  # by Docker's name
MULTIARCH = {"x86_64": "x86_64-linux-gnu", "i686": "i386-linux-gnu", "aarch64": "aarch64-linux-gnu"}
LIBRARIES = ("-l:libgsl.a", "-l:libgslcblas.a", "-lm")
# An extension needs the shared GSL: the static one is not position-independent.
SHARED_GSL_PACKAGE = "libgsl-dev"
SHARED_LIBRARIES = ("-l:libgsl.so", "-l:libgslcblas.so", "-lm")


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


def gsl_flags(root: str, build: Build) -> tuple[list[str], list[str]]:
    """The flags that compile and that link with a libgsl-dev unpacked at `root`."""
    return [f"-I{root}/usr/include"], [f"-L{root}/usr/lib/{MULTIARCH[build.target]}"]


def linking_flags(build: Build) -> tuple[str, ...]:
    # The sanitizers need a dynamic program, and crash at random in a position-independent one
    # where vm.mmap_rnd_bits is 32. Their own libraries are static, so it runs with no sysroot.
    sanitized = ("-no-pie", "-static-libasan", "-static-libubsan")
    return sanitized if build.sanitize else ("-static",)


def require_support(build: Build, machine: str) -> None:
    """Only a static program can be compiled without its target's system."""
    if build.system == "windows" and machine != "x86_64":
        raise EvidenceError(f"build {build.name} needs Wine on x86_64, and cannot run on {machine}")
    is_dynamic = build.sanitize or (build.subject == "package" and not build.prebuilt)
    if (is_dynamic and build.target != machine) or (build.sanitize and build.emulate):
        raise EvidenceError(
            f"build {build.name} must run natively on {build.target}, and cannot on {machine}",
            "Use Docker, with the build's platform set to its target and no `emulate`.",
        )
    if build.sanitize and (build.subject == "package" or not build.compiler.startswith("gcc")):
        raise EvidenceError(f"build {build.name}: only the core, with gcc, can be sanitized")
