"""Find a build's compiler, GSL and emulator on this machine, or fetch what it lacks."""

import os
import platform
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness import storage
from harness.errors import EvidenceError
from harness.parallel import in_parallel
from harness.toolchain import debian, emulators, sysroots
from harness.toolchain.backend import Announce, Toolchain
from harness.values.build import Build

_PLAIN_PROGRAM = "#include <math.h>\n#include <signal.h>\nint main(void) { return 0; }"
_GSL_PROGRAM = "#include <gsl/gsl_version.h>\nint main(void) { return !gsl_version; }"
_PARTS = (
    *(f"-print-prog-name={name}" for name in ("cc1", "as", "ld")),
    *(f"-print-file-name={name}" for name in ("libc.a", "libm.a", "libgcc.a", "libgsl.a")),
)


class Tool(NamedTuple):
    """A command with the environment that it needs."""

    command: list[str]
    environment: dict[str, str]


def clean_environment(sysroot: Path | None = None) -> dict[str, str]:
    """CC, CFLAGS, CPATH, the locale and their like must not reach a build."""
    variables = {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"}
    if sysroot:
        multiarch = debian.MULTIARCH.get(platform.machine(), "")
        folders = (f"usr/lib/{multiarch}", f"lib/{multiarch}")
        variables["PATH"] = f"{sysroot}/usr/bin{os.pathsep}{variables['PATH']}"
        variables["LD_LIBRARY_PATH"] = os.pathsep.join(f"{sysroot}/{name}" for name in folders)
    return variables


def find_toolchain(build: Build, announce: Announce) -> tuple[Toolchain, dict[str, str]]:
    """The toolchain, and the environment in which it runs."""
    if platform.system() != "Linux":
        raise EvidenceError("the host back end needs Linux", "Install Docker.")
    debian.require_support(build, platform.machine())
    emulated_by = emulators.name(build, platform.machine())
    emulator = _find_emulator(build, announce) if emulated_by else ()
    if build.prebuilt:
        return Toolchain("", (), (), emulator, emulated_by), clean_environment()
    compiler, identity = _find_compiler(build, announce)
    if build.subject == "package":
        gsl = _shared_gsl(build, compiler, identity, announce)
    elif not _links(compiler, identity, _GSL_PROGRAM, ("-static", *debian.LIBRARIES)):
        gsl = _static_gsl(build, announce)
    else:
        gsl = None
    including, linking = debian.gsl_flags(str(gsl), build) if gsl else ([], [])
    loading: tuple[str, ...] = ()
    if gsl:
        identity = storage.cache_key(identity, sorted(map(_stamp, gsl.glob("usr/lib/*/libgsl*.a"))))
    if build.subject == "package":
        # Debian's Python.h includes a file of /usr/include, which a fetched compiler ignores.
        including += ["-idirafter", "/usr/include"]
        loading = (f"LD_LIBRARY_PATH={clean_environment(gsl)['LD_LIBRARY_PATH']}",) if gsl else ()
    toolchain = Toolchain(
        identity=identity,
        compiler=(*compiler.command, *including),
        libraries=(*linking, *debian.LIBRARIES),
        emulator=emulator,
        emulated_by=emulated_by,
        linking=debian.linking_flags(build),
        loading=loading,
    )
    return toolchain, compiler.environment


def _shared_gsl(build: Build, compiler: Tool, identity: str, announce: Announce) -> Path | None:
    """Fetch a shared GSL, unless the system has one."""
    if _links(compiler, identity, _GSL_PROGRAM, debian.SHARED_LIBRARIES):
        return None
    return _sysroot([debian.SHARED_GSL_PACKAGE], build, "the GSL library", announce)


def _find_compiler(build: Build, announce: Announce) -> tuple[Tool, str]:
    machine = platform.machine()
    command = debian.compiler_command(build, machine)
    installed = [command]
    if (build.target, machine) == ("i686", "x86_64"):
        installed.append([build.compiler, "-m32"])
    sanitizing = ["-fsanitize=address,undefined"] if build.sanitize else []
    flags = (*debian.linking_flags(build), *sanitizing)
    for candidate in (Tool(words, clean_environment()) for words in installed):
        identity = _identify(candidate)
        if identity and _links(candidate, identity, _PLAIN_PROGRAM, flags):
            return candidate, identity
    packages = debian.compiler_packages(build, machine)
    sysroot = sysroots.cached_sysroot(packages)
    if not sysroot:
        fetches = [partial(_sysroot, packages, build, f"{build.compiler} with a static C library")]
        # A sysroot's compiler sees no GSL of the system's, so that is fetched meanwhile.
        if build.subject == "core":
            fetches.append(partial(_static_gsl, build))
        sysroot = in_parallel(lambda fetch: fetch(announce), fetches)[0]
    fetched = Tool(
        [f"{sysroot}/usr/bin/{command[0]}", *command[1:], f"--sysroot={sysroot}"],
        clean_environment(sysroot),
    )
    identity = _identify(fetched)
    if not identity:
        raise EvidenceError(f"the {command[0]} in {sysroot} does not run", "Install Docker.")
    return fetched, identity


def _find_emulator(build: Build, announce: Announce) -> tuple[str, ...]:
    if build.system == "windows":
        return emulators.wine(_wine_root(build, announce))
    libc_root = None
    libc = emulators.foreign_libc(build, platform.machine())
    if libc:
        libc_root = str(_sysroot([libc], build, "a C library", announce))
    return (*_find_qemu(build, announce), *emulators.qemu_options(build, libc_root))


def _wine_root(build: Build, announce: Announce) -> str:
    if Path("/", emulators.WINE_PROGRAM).exists():
        return ""
    packages = [f"{name}:amd64" for name in emulators.WINE_PACKAGES]
    if not sysroots.cached_sysroot(packages):
        announce(f"{build.name} needs Wine: {emulators.WINE_SIZE}, and 500 MB for its Python")
    return str(_sysroot(packages, build, "Wine", announce))


def _find_qemu(build: Build, announce: Announce) -> tuple[str, ...]:
    name = emulators.qemu_program(build)
    installed = shutil.which(name) or shutil.which(f"{name}-static")
    if installed:
        return (installed,)
    sysroot = _sysroot([emulators.QEMU_PACKAGE], build, name, announce)
    # Those of the sysroot are for qemu, and any that were set before for the program that it runs.
    libraries = clean_environment(sysroot)["LD_LIBRARY_PATH"]
    script = 'LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$0" exec "$@"'
    return ("sh", "-c", script, libraries, f"{sysroot}/usr/bin/{name}")


def _static_gsl(build: Build, announce: Announce) -> Path:
    package = f"libgsl-dev:{debian.ARCHITECTURES[build.target]}"
    return _sysroot([package], build, "the static GSL library", announce)


def _sysroot(packages: list[str], build: Build, what: str, announce: Announce) -> Path:
    sysroot = sysroots.cached_sysroot(packages)
    if sysroot:
        return sysroot
    if not sysroots.can_fetch():
        raise EvidenceError(
            f"build {build.name} needs {what} for {build.target}, and only on Debian or Ubuntu "
            f"can the harness fetch it ({packages[0]})",
            "Install Docker: it brings all that any build needs.",
        )
    return sysroots.fetch_sysroot(packages, announce)


def _identify(compiler: Tool) -> str | None:
    """A key that changes when the compiler or any part that it links is replaced."""
    search = compiler.environment["PATH"]
    program = shutil.which(compiler.command[0], path=search)
    if not program:
        return None
    try:
        questions = [
            subprocess.Popen(
                [*compiler.command, question],
                env=compiler.environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            for question in ("--version", *_PARTS)
        ]
    except OSError:
        return None
    version, *parts = (os.fsdecode(asked.communicate()[0]).strip() for asked in questions)
    files = [program, *(shutil.which(part, os.F_OK, search) for part in parts)]
    stamps = [_stamp(Path(file)) for file in files if file]
    return storage.cache_key(compiler.command, version, stamps) if version else None


def _stamp(file: Path) -> tuple[int, int, int]:
    """No program can change a file's content and keep its change time."""
    status = file.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _links(compiler: Tool, identity: str, program: str, flags: tuple[str, ...]) -> bool:
    key = storage.cache_key(identity, program, flags)
    known = storage.cache_get("probes", key)
    if known is None:
        with tempfile.TemporaryDirectory() as scratch:
            done = subprocess.run(
                [*compiler.command, "-xc", "-", "-o", "probe", *flags],
                input=program.encode(),
                cwd=scratch,
                env=compiler.environment,
                capture_output=True,
            )
        known = b"no" if done.returncode else b"yes"
        storage.cache_put("probes", key, known)
    return known == b"yes"
