"""The Python package as users install it, in an environment of its own."""

import io
import os
import zipfile
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from msgspec.structs import replace

from harness import storage
from harness.errors import EvidenceError, UsageError
from harness.subjects import package_wire, wire
from harness.subjects.core import cpu_name
from harness.subjects.driver import Driver
from harness.subjects.package_outputs import proof_outputs
from harness.subjects.subject import Pace, Subject
from harness.toolchain.backend import Sandbox
from harness.toolchain.index import best_wheel, published_wheel
from harness.toolchain.source import MAX_UNPACKED_BYTES, Source
from harness.toolchain.wheels import build_from_sdist, build_wheel
from harness.values.build import Build, Provenance
from harness.values.fit import SHORTFALL, Fit, Request, Settings
from harness.values.package import Probe

_PROBE_SECONDS = 60.0


@dataclass(frozen=True)
class Package(Subject):
    """A wheel, with its extension or without."""

    build: Build
    driver: Driver
    probe: Probe
    scripts: bytes  # those that build it
    fresh: bool
    nudges = 6
    keeps_state = True

    def supports(self, request: Request) -> bool:
        return request.settings == Settings()

    def answer(self, requests: Sequence[Request], advance: Callable[[], None]) -> list[Fit]:
        def read(reply: wire.Reply) -> Fit:
            advance()
            return self._read(reply, requests[reply.index])

        encoded = [package_wire.encode(request) for request in requests]
        fits = self.driver.ask(encoded, self.pace.jobs, self.pace.timeout, read)
        return fits if self.build.extension else self._beside_c_engine(requests, fits)

    def fit_in_turn(self, queues: Sequence[Sequence[Request]]) -> list[Fit]:
        fits = self.driver.ask(
            list(map(package_wire.encode_in_turn, queues)),
            self.pace.jobs,
            self.pace.timeout,
            lambda reply: wire.read_last_turn(reply, queues[reply.index], self._read),
        )
        if self.build.extension:
            return fits
        return self._beside_c_engine([queue[-1] for queue in queues], fits)

    def _read(self, reply: wire.Reply, request: Request) -> Fit:
        fit, delivery = package_wire.read_delivery(reply, request.model)
        meant = "c" if self.build.extension else "python"
        delivery = replace(delivery, proof=self.probe, meant_engine=meant)
        return replace(fit, delivery=delivery, outputs=fit.outputs | proof_outputs(self.probe))

    def _beside_c_engine(self, requests: Sequence[Request], fits: list[Fit]) -> list[Fit]:
        def read(reply: wire.Reply) -> Fit:
            fit = fits[reply.index]
            other, _ = package_wire.read_delivery(reply, requests[reply.index].model)
            if fit.loglik is None or other.loglik is None or other.loglik <= fit.loglik + SHORTFALL:
                return fit
            assert fit.delivery
            delivery = replace(fit.delivery, c_estimates=other.estimates)
            return replace(
                fit, delivery=delivery, outputs=fit.outputs | {"fit.c_loglik": (other.loglik,)}
            )

        driver = self.driver._replace(heading=package_wire.batch(()))
        encoded = [package_wire.encode(request, "fit") for request in requests]
        return driver.ask(encoded, self.pace.jobs, self.pace.timeout, read)

    def is_made_from(self, file: str) -> bool:
        if file == "MANIFEST.in":  # it decides what the sdist holds
            return self.fresh
        return not file.endswith(".c") or PurePosixPath(file).name.encode() in self.scripts

    def executed_lines(
        self, modules: Collection[str], requests: Sequence[Request]
    ) -> set[tuple[str, int]]:
        watch = [module.removeprefix("src/") for module in modules]
        encoded = [package_wire.encode(request, watch=watch) for request in requests]
        found: set[tuple[str, int]] = set()
        self.driver.ask(
            encoded,
            self.pace.jobs,
            self.pace.timeout,
            lambda reply: found.update(package_wire.read_lines(reply)),
        )
        return {(f"src/{name}", number) for name, number in found}

    def remove(self) -> None:
        self.driver.sandbox.call(["rm", "-rf", self.driver.command[-1]])


def install_package(
    source: Source, build: Build, sandbox: Sandbox, script: bytes, pace: Pace, fresh: bool
) -> Package:
    source, toolchain = source.edited(build.edits, build.name), sandbox.toolchain
    name, wheel, origin = _wheel(source, sandbox, pace, fresh)
    folder = f"package-{os.urandom(6).hex()}"
    files = _members(name, wheel) | {".driver.py": script}
    sandbox.put({f"{folder}/{member}": content for member, content in files.items()})
    heading = package_wire.batch((), withhold_extension=not build.extension)
    driver = Driver(
        sandbox, (*toolchain.python, f"{folder}/.driver.py", folder), build.name, heading
    )
    (probe,) = driver.ask([package_wire.encode_probe()], 1, _PROBE_SECONDS, package_wire.read_probe)
    death = probe if isinstance(probe, Fit) else None
    probe = Probe("c" if build.extension else "python") if isinstance(probe, Fit) else probe
    provenance = Provenance(
        build=build.name,
        engine=source.label,
        engine_sha256=source.package_digest(),
        driver_sha256=storage.sha256(script),
        binary_sha256=storage.sha256(wheel),
        artifact=name or f"fue-{probe.metadata_version}.whl",
        backend=toolchain.backend,
        image=toolchain.image,
        compiler=f"{origin} wheel, {probe.engine} engine, {toolchain.packages}",
        target=build.target,
        libc=probe.libc.removeprefix("glibc "),
        cpu=cpu_name(probe.cpuinfo),
        emulator=toolchain.emulated_by,
        arithmetic=build.proves,
    )
    scripts = b"".join(c for n, c in source.package.items() if "/" not in n or "/_build" in n)
    return Package(provenance, pace, build, driver, probe, scripts, fresh, death=death)


def _wheel(source: Source, sandbox: Sandbox, pace: Pace, fresh: bool) -> tuple[str, bytes, str]:
    """Its file name where it has one, its bytes, and where it came from."""
    toolchain, announce = sandbox.toolchain, pace.progress.announce
    if source.wheel:
        assert toolchain.interpreter
        if source.label.count("-") >= 4 and not best_wheel([source.label], toolchain.interpreter):
            raise EvidenceError(
                f"{source.label} does not fit {toolchain.packages.partition(',')[0]} here"
            )
        return source.label, source.wheel, "given"
    if not source.has_package:
        raise UsageError(f"engine {source.label} has csrc/ and no package around it")
    if found := source.published and published_wheel(
        source.label, source.published, toolchain, announce
    ):
        return *found, "published"
    if fresh and not source.sdist_sha256:
        wheel = build_from_sdist(source.tree(), sandbox, pace.jobs, announce)
    else:
        wheel = build_wheel(source.tree(), sandbox, pace.jobs, announce, fresh=fresh)
    return "", wheel, f"built ({toolchain.identity.removeprefix('sha256:')[:8]})"


def _members(name: str, wheel: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                raise UsageError(f"{name} unpacks to more than the limit of 1 GiB")
            if any(".." in PurePosixPath(member.filename).parts for member in members):
                raise UsageError(f"{name} has a path outside its folder")
            return {member.filename: archive.read(member) for member in members}
    except zipfile.BadZipFile as error:
        raise UsageError(f"{name} is not a readable wheel") from error
