"""From a source to an installed package: choose its Python, get its wheel, and install that."""

import io
import os
import tempfile
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from packaging.metadata import RawMetadata, parse_email
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename

from harness import storage
from harness.errors import CompileError, EvidenceError, UsageError
from harness.subjects import package_wire
from harness.subjects.core import cpu_name
from harness.subjects.driver import Driver
from harness.subjects.package import Package
from harness.subjects.subject import Pace
from harness.toolchain import environment, published, pythons
from harness.toolchain.backend import Sandbox
from harness.toolchain.pip import Target
from harness.toolchain.source import Source, directory_hash
from harness.toolchain.venvs import Venvs
from harness.toolchain.wheels import Builder, Wheel, project_table
from harness.values.build import Build, Provenance
from harness.values.fit import Fit
from harness.values.package import Probe

_PROBE_SECONDS = 60.0


def install_package(
    source: Source,
    build: Build,
    open_sandbox: Callable[[Sequence[Path]], Sandbox],
    driver_modules: Mapping[str, bytes],
    pace: Pace,
    fresh: bool,
) -> Package:
    if not source.has_package:
        raise UsageError(f"engine {source.label} has csrc/ and no package around it")
    source, announce = source.edited(build.edits, build.name), pace.progress.announce
    tools, target = open_sandbox([]).toolchain, Target(_python_of(source, build), build.target)
    python = pythons.find_python(target, announce, local=not tools.image)
    venvs = Venvs(open_sandbox, python, target, announce)
    # Whoever builds for the oldest libraries still gets today's build tools.
    builder = Builder(
        venvs, tools.identity, "newest" if build.dependencies == "newest" else "pinned"
    )
    wheel, origin = _wheel(source, build, builder, fresh)

    folder, metadata = f"package-{os.urandom(6).hex()}", _metadata(wheel)
    if not _allows(metadata.get("requires_python", ""), target.python):
        raise EvidenceError(
            f"the package requires Python {metadata['requires_python']}, not {target.python}",
            f"Change `python` in builds/{build.name}.yaml.",
        )
    requirements = [*metadata.get("requires_dist", []), *build.requirements]
    sandbox, program, libraries = venvs.make(requirements, build.dependencies, f"{folder}/.venv")
    files = _installed(wheel) | {f".driver/{n}": code for n, code in driver_modules.items()}
    sandbox.put({f"{folder}/{name}": content for name, content in files.items()})

    toolchain = sandbox.toolchain
    starting = ("env", "OPENBLAS_NUM_THREADS=1", *toolchain.loading, *toolchain.emulator)
    heading = package_wire.batch((), withhold_extension=not build.extension)
    command = (*starting, program, "-I", f"{folder}/.driver", folder)
    driver = Driver(sandbox, command, build.name, heading)
    (probe,) = driver.ask([package_wire.encode_probe()], 1, _PROBE_SECONDS, package_wire.read_probe)
    death = probe if isinstance(probe, Fit) else None
    probe = Probe("c" if build.extension else "python") if isinstance(probe, Fit) else probe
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
        provenance, pace, build, driver, probe, tuple(source.units()), fresh, death=death
    )


def _python_of(source: Source, build: Build) -> str:
    """`Session.settled` has named the newest, since only it knows the published wheels."""
    if build.python != "oldest":
        return build.python
    if source.wheel:
        declared = _metadata(Wheel(source.label, source.wheel)).get("requires_python")
    else:
        declared = project_table(source.tree(), "project").get("requires-python")
    known = [f"3.{minor}" for minor in range(30)]
    if not (oldest := declared and next((v for v in known if _allows(declared, v)), None)):
        raise EvidenceError(f"engine {source.label} does not declare its oldest Python")
    return oldest


def _allows(declared: str, python: str) -> bool:
    try:
        return any(f"{python}.{patch}" in SpecifierSet(declared) for patch in (0, 99))
    except InvalidSpecifier as error:
        raise CompileError(f"the package's requires-python is not valid: {error}") from error


def _wheel(source: Source, build: Build, builder: Builder, fresh: bool) -> tuple[Wheel, str]:
    """With the word for where it came from."""
    target, announce = builder.venvs.target, builder.venvs.announce
    if source.wheel:
        try:
            if not published.fits(source.label, target):
                raise EvidenceError(f"{source.label} does not fit Python {target.python} here")
        except InvalidWheelFilename as error:
            raise UsageError(f"pip would not install it: {error}") from error
        return Wheel(source.label, source.wheel), "given"
    if found := published.published_wheel(source.published, target, announce):
        return Wheel(*found), "published"
    # Only a build with baselines of its own has to show that it can be reproduced.
    wheel = (
        builder.as_released(source, reuse=bool(build.baselines)) if fresh else builder.wheel(source)
    )
    return wheel, f"built ({builder.identity.removeprefix('sha256:')[:8]})"


def _metadata(wheel: Wheel) -> RawMetadata:
    try:
        with zipfile.ZipFile(io.BytesIO(wheel.content)) as archive:
            (name,) = (n for n in archive.namelist() if n.partition("/")[2] == "METADATA")
            with archive.open(name) as file:
                return parse_email(file.read(storage.MAX_INPUT_BYTES))[0]
    except (zipfile.BadZipFile, ValueError) as error:
        raise UsageError(f"{wheel.name} is not a readable wheel") from error


def _installed(wheel: Wheel) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        environment.install(wheel.name, wheel.content, folder := Path(scratch))
        files = (path for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
