"""The Python package as users install it, in an environment of its own."""

import dataclasses
import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import TypeVar

from msgspec.structs import replace

from harness import storage
from harness.errors import EvidenceError
from harness.formats.script_header import read_needs
from harness.subjects import package_protocol, protocol
from harness.subjects.driver import Driver
from harness.subjects.hangs import GIVEN_UP
from harness.subjects.package_outputs import proof_outputs
from harness.subjects.subject import Pace, Subject
from harness.toolchain.pip import Target
from harness.toolchain.published import pinned_wheel
from harness.toolchain.source import CORE
from harness.values.build import Build
from harness.values.fit import SHORTFALL, Fit, Request, Settings
from harness.values.package import Engine, Probe

T = TypeVar("T")


@dataclass(frozen=True)
class Package(Subject):
    """A wheel, with its extension or without."""

    build: Build
    target: Target
    driver: Driver
    probe: Probe
    units: tuple[str, ...]  # the C files in it
    fresh: bool
    install_with: Callable[[Sequence[str]], Driver]  # another copy, with more libraries
    _other_drivers: dict[tuple[str, ...], Driver] = field(default_factory=dict, kw_only=True)
    c_engine: Driver | None = field(default=None, kw_only=True)  # for a wheel that has none
    nudges = 6

    def supports(self, request: Request) -> bool:
        return request.settings == Settings()

    def answer(self, requests: Sequence[Request], advance: Callable[[], None]) -> list[Fit]:
        def read(reply: protocol.DriverReply, request: Request) -> Fit:
            advance()
            return self._read(reply, request)

        fits = self._ask(requests, read)
        return fits if self.build.extension else self._beside_c_engine(requests, fits)

    def _ask(
        self,
        requests: Sequence[Request],
        read: Callable[[protocol.DriverReply, Request], T],
    ) -> list[T]:
        """Ask each request in its own environment, so that no extra library hides a missing one."""
        places: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for place, request in enumerate(requests):
            places[request.script.dependencies if request.script else ()].append(place)
        answers: dict[int, T] = {}
        for libraries, group in places.items():
            asked = [with_wheels(requests[place], self.pace.progress.announce) for place in group]
            replies = self._driver_with(libraries).ask(
                [package_protocol.encode(request) for request in asked],
                self.pace.jobs,
                self.pace.timeout,
                lambda reply, asked=asked: read(reply, asked[reply.index]),  # type: ignore[misc]
            )
            answers.update(zip(group, replies, strict=True))
        return [answers[place] for place in range(len(requests))]

    def _driver_with(self, libraries: tuple[str, ...]) -> Driver:
        if libraries and libraries not in self._other_drivers:
            self._other_drivers[libraries] = self.install_with(libraries)
        return self._other_drivers.get(libraries, self.driver)

    def _read(self, reply: protocol.DriverReply, request: Request) -> Fit:
        return read_fit(reply, request, self.probe, "c" if self.build.extension else "python")

    def _beside_c_engine(self, requests: Sequence[Request], fits: list[Fit]) -> list[Fit]:
        with_extension = self.driver._replace(heading=package_protocol.batch(()))
        return beside_c_engine(self.c_engine or with_extension, self.pace, requests, fits)

    def is_made_from(self, file: str) -> bool:
        if file == "MANIFEST.in":  # it decides what the sdist holds
            return self.fresh
        return not file.endswith(".c") or file.removeprefix(CORE) in self.units

    def copy_with(self, files: Mapping[str, bytes], libraries: Sequence[str]) -> Driver:
        """A copy of its folder in which these files are replaced. The rest keeps its bytecode."""
        driver = self._driver_with(tuple(libraries))
        folder, copy = driver.command[-1], f"package-{os.urandom(6).hex()}"
        done = driver.sandbox.call(["cp", "-a", folder, copy])
        if done.exit_code:
            raise EvidenceError(f"cannot copy the package: {done.errors.strip()}")
        for module in (PurePosixPath(name) for name in files if name.startswith("fue/")):
            driver.sandbox.call(["find", copy, "-name", f"{module.stem}.*.pyc", "-delete"])
        driver.sandbox.put({f"{copy}/{name}": content for name, content in files.items()})
        return driver._replace(command=[word.replace(folder, copy) for word in driver.command])

    def with_module(self, file: str, content: bytes) -> "Package":
        """A copy in which one module is replaced. That is far quicker than building a wheel."""

        def install(libraries: Sequence[str]) -> Driver:
            return self.copy_with({file.removeprefix("src/"): content}, libraries)

        driver, digest = install(()), storage.sha256(content)
        request = package_protocol.encode_probe()
        (probe,) = driver.ask([request], 1, self.pace.timeout, package_protocol.read_probe)
        return dataclasses.replace(
            self,
            provenance=replace(self.provenance, engine_sha256=digest, binary_sha256=digest),
            driver=driver,
            probe=self.probe if isinstance(probe, Fit) else probe,
            death=probe if isinstance(probe, Fit) else None,
            install_with=install,
            _other_drivers={},
        )

    def restart(self) -> None:
        for driver in (self.driver, *self._other_drivers.values()):
            driver.end()

    def remove(self) -> None:
        self.restart()
        for driver in (self.driver, *self._other_drivers.values()):
            driver.sandbox.call(["rm", "-rf", driver.command[-1]])


def with_wheels(request: Request, announce: Callable[[str], None]) -> Request:
    """They are fetched only now, so that a run of the C core alone needs none."""
    script = request.script
    if not script:
        return request
    needs = read_needs(dict(script.files)[script.name], script.name)
    wheels = [(name, pinned_wheel(name, sha256, announce)) for name, sha256 in needs.wheels]
    return replace(request, script=replace(script, files=(*script.files, *wheels)))


def read_fit(reply: protocol.DriverReply, request: Request, probe: Probe, meant: Engine) -> Fit:
    if not reply.was_run:
        return GIVEN_UP
    if request.script:
        return package_protocol.read_script(reply)
    fit, calls = package_protocol.read_calls(reply, request.model)
    calls = replace(calls, proof=probe, meant_engine=meant)
    return replace(fit, calls=calls, outputs=fit.outputs | proof_outputs(probe))


def beside_c_engine(
    driver: Driver, pace: Pace, requests: Sequence[Request], fits: list[Fit]
) -> list[Fit]:
    """The Python engine's fits, each with the logL of the driver's C engine if that is higher."""
    places = [place for place, request in enumerate(requests) if not request.script]

    def read(reply: protocol.DriverReply) -> Fit:
        fit, request = fits[places[reply.index]], requests[places[reply.index]]
        other, _ = package_protocol.read_calls(reply, request.model)
        if fit.loglik is None or other.loglik is None or other.loglik <= fit.loglik + SHORTFALL:
            return fit
        assert fit.calls
        calls = replace(fit.calls, c_estimates=other.estimates)
        return replace(fit, calls=calls, outputs=fit.outputs | {"fit.c_loglik": (other.loglik,)})

    encoded = [package_protocol.encode(requests[place], "fit") for place in places]
    answers = driver.ask(encoded, pace.jobs, pace.timeout, read)
    compared = dict(zip(places, answers, strict=True))
    return [compared.get(place, fit) for place, fit in enumerate(fits)]
