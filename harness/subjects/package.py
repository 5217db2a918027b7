"""The Python package as users install it, in an environment of its own."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from harness.subjects import package_wire, wire
from harness.subjects.driver import Driver
from harness.subjects.package_outputs import proof_outputs
from harness.subjects.subject import Subject
from harness.toolchain.source import CORE
from harness.values.build import Build
from harness.values.fit import SHORTFALL, Fit, Request, Settings
from harness.values.package import Probe


@dataclass(frozen=True)
class Package(Subject):
    """A wheel, with its extension or without."""

    build: Build
    driver: Driver
    probe: Probe
    units: tuple[str, ...]  # the C files in it
    fresh: bool
    install_with: Callable[[Sequence[str]], Driver]  # another copy, with more libraries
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
        return not file.endswith(".c") or file.removeprefix(CORE) in self.units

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
