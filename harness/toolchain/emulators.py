"""What runs a program of another CPU or system: qemu or Wine, from Debian's packages."""

from harness.toolchain import debian
from harness.toolchain.scripts import read_script
from harness.values.build import Build

WINE_PROGRAM = "usr/lib/wine/wine64"
# Without the sound, graphics and network libraries that they depend on, which Python does not use.
WINE_PACKAGES = ("wine64", "libwine", "libunwind8", "libz-mingw-w64")
WINE_SIZE = "100 MB to download, 700 MB on disk"
QEMU_PACKAGE = "qemu-user"


def name(build: Build, machine: str) -> str | None:
    """None where the build runs natively."""
    if build.system == "windows":
        return "Wine"
    is_native = build.target == machine or (build.target, machine) == ("i686", "x86_64")
    if is_native and not build.emulate:
        return None
    return " ".join((qemu_program(build), *qemu_options(build)))


def wine(root: str) -> tuple[str, ...]:
    """The command that runs a program with the Wine that is installed below `root`."""
    return ("sh", "-c", read_script("wine.sh").decode(), "wine.sh", root)


def qemu_program(build: Build) -> str:
    return {"x86_64": "qemu-x86_64", "i686": "qemu-i386", "aarch64": "qemu-aarch64"}[build.target]


def qemu_options(build: Build, libc_root: str | None = None) -> tuple[str, ...]:
    """`libc_root` is where `foreign_libc` is installed."""
    cpu = ("-cpu", build.cpu) if build.cpu else ()
    if libc_root is None:
        return cpu
    return (*cpu, "-L", f"{libc_root}/usr/{debian.MULTIARCH[build.target]}")


def foreign_libc(build: Build, machine: str) -> str | None:
    """The package with the C library for another CPU's Python. Our own programs are static."""
    if build.subject != "package" or build.target == machine:
        return None
    return f"libc6-{debian.ARCHITECTURES[build.target]}-cross"
