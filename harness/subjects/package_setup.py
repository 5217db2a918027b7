"""From a source to an installed package: choose its Python, get its wheel, and install that."""

import os
import posixpath
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from harness import storage
from harness.errors import CompileError, EvidenceError, UsageError
from harness.formats.script_header import with_extras_resolved
from harness.subjects import package_protocol
from harness.subjects.core import cpu_name
from harness.subjects.driver import Driver
from harness.subjects.package import Package
from harness.subjects.residents import Residents
from harness.subjects.subject import Pace
from harness.toolchain import environment, published, pythons
from harness.toolchain.backend import Sandbox
from harness.toolchain.debian import MACHINES
from harness.toolchain.pip import Target
from harness.toolchain.source import Source, directory_hash
from harness.toolchain.venvs import Venvs
from harness.toolchain.wheels import Builder, Wheel, project_table, top_level_faults
from harness.values.build import Build, Provenance
from harness.values.fit import Fit
from harness.values.package import Probe


def install_package(
    source: Source,
    build: Build,
    open_sandbox: Callable[[Sequence[Path]], Sandbox],
    driver_modules: Mapping[str, bytes],
    residents: Residents,
    pace: Pace,
    fresh: bool,
) -> Package:
    lack = source.lack_for(build)
    if lack:
        error = UsageError if not source.has_package else EvidenceError
        raise error(f"{build.name} cannot be made from engine {source.label}: {lack}")
    source, announce = source.edited(build.edits, build.name), pace.progress.announce
    tools = open_sandbox([]).toolchain
    target = Target(_python_of(source, build), build.target, build.system)
    python = pythons.find_python(target, announce, local=not tools.image)
    if tools.image and build.prebuilt:
        # The image's bytecode is compiled by a Python of the same version that can run there.
        native = Target(target.python, MACHINES[build.platform])
        more = pythons.find_python(native, announce, local=False).folders
        python = python._replace(folders=tuple(dict.fromkeys(python.folders + more)))
    venvs = Venvs(open_sandbox, python, target, announce)
    # Whoever builds for the oldest libraries still gets today's build tools.
    builder = Builder(
        venvs, tools.identity, "newest" if build.dependencies == "newest" else "pinned"
    )
    wheel, origin = _wheel(source, build, builder, fresh)
    metadata = wheel.metadata()
    if not _allows(metadata.get("requires_python", ""), target.python):
        raise EvidenceError(
            f"the package requires Python {metadata['requires_python']}, not {target.python}",
            f"Change `python` in builds/{build.name}.yaml.",
        )
    files = _installed(wheel) | {f".driver/{name}": code for name, code in driver_modules.items()}

    def install(extra: Sequence[str]) -> tuple[Driver, list[str]]:
        declared = metadata.get("requires_dist", [])
        asked = with_extras_resolved(extra, declared, venvs.target.markers())
        requirements = [*declared, *source.undeclared, *build.requirements, *asked]
        return _install(venvs, build, files, residents, requirements)

    driver, libraries = install(())
    toolchain = driver.sandbox.toolchain
    probe = driver.probe(package_protocol.encode_probe(), pace.timeout, package_protocol.read_probe)
    death = probe if isinstance(probe, Fit) else None
    probe = Probe("c" if build.extension else "python") if isinstance(probe, Fit) else probe
    probe = replace(probe, broken=probe.broken | top_level_faults(wheel.files()))
    if build.system == "windows" and not death and not probe.libc.startswith("Microsoft"):
        raise EvidenceError(f"{build.name} must run on Microsoft's C runtime, and has {probe.libc}")
    parts = [f"{origin} wheel", f"{probe.engine} engine", f"Python {python.version}", *libraries]
    provenance = Provenance(
        build=build.name,
        engine=source.label,
        engine_sha256=source.package_digest(),
        driver_sha256=directory_hash(driver_modules),
        binary_sha256=storage.sha256(wheel.content),
        artifact=wheel.name,
        backend=toolchain.backend,
        image=toolchain.image,
        compiler=", ".join(parts),
        target=build.target,
        flags=wheel.flags,
        libc=probe.libc.removeprefix("glibc "),
        cpu=cpu_name(probe.cpuinfo),
        emulator=toolchain.emulated_by,
        arithmetic=build.proves,
    )
    return Package(
        provenance,
        pace,
        build,
        venvs.target,
        driver,
        probe,
        tuple(source.units()),
        fresh,
        install_with=lambda extra: install(extra)[0],
        death=death,
    )


def _install(
    venvs: Venvs,
    build: Build,
    files: Mapping[str, bytes],
    residents: Residents,
    requirements: Sequence[str],
) -> tuple[Driver, list[str]]:
    """Install into a new folder with its own environment, and list the libraries in that."""
    folder = f"package-{os.urandom(6).hex()}"
    venv = venvs.make(requirements, build.dependencies, f"{folder}/.venv", emulated=True)
    venv.sandbox.put({f"{folder}/{name}": content for name, content in files.items()})
    # So that a process which a script case starts finds the package too.
    way_up = posixpath.relpath(folder, venv.site_packages)
    venv.sandbox.put({f"{venv.site_packages}/package.pth": way_up.encode()})
    starting = ("env", "OPENBLAS_NUM_THREADS=1", *venv.sandbox.toolchain.loading)
    command = (*starting, *venv.command, "-I", f"{folder}/.driver", folder)
    heading = package_protocol.batch((), withhold_extension=not build.extension)
    return Driver(venv.sandbox, command, build.name, residents, heading), venv.libraries


def _python_of(source: Source, build: Build) -> str:
    """The build's version of Python. `Session.settled` has already replaced `newest` by one."""
    if build.python != "oldest":
        return build.python
    if source.wheel:
        declared = Wheel(source.label, source.wheel).metadata().get("requires_python")
    else:
        declared = project_table(source.tree(), "project").get("requires-python")
    known = [f"3.{minor}" for minor in range(30)]
    oldest = declared and next((v for v in known if _allows(declared, v)), None)
    if not oldest:
        raise EvidenceError(f"engine {source.label} does not declare its oldest Python")
    return oldest


def _allows(declared: str, python: str) -> bool:
    try:
        return any(f"{python}.{patch}" in SpecifierSet(declared) for patch in (0, 99))
    except InvalidSpecifier as error:
        raise CompileError(f"the package's requires-python is not valid: {error}") from error


def _wheel(source: Source, build: Build, builder: Builder, fresh: bool) -> tuple[Wheel, str]:
    """The wheel to test, and whether it was given, published or built."""
    target, announce = builder.venvs.target, builder.venvs.announce
    if source.wheel:
        if not published.fits(source.label, target):
            raise EvidenceError(f"{source.label} does not fit Python {target.python} here")
        return Wheel(source.label, source.wheel), "given"
    name = published.chosen_wheel(source.published, target)
    if name in source.unpublished:
        return Wheel(name, source.unpublished[name]), "published"
    found = published.published_wheel(source.published, target, announce)
    if found:
        return Wheel(*found), "published"
    if build.prebuilt:
        raise EvidenceError(f"engine {source.label} has no wheel for {build.name}")
    # Only a build with baselines of its own has to show that it can be reproduced.
    wheel = (
        builder.as_released(source, reuse=bool(build.baselines)) if fresh else builder.wheel(source)
    )
    return wheel, f"built ({builder.identity.removeprefix('sha256:')[:8]})"


def _installed(wheel: Wheel) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        environment.install(wheel.name, wheel.content, folder)
        files = (path for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
