"""A run from the past, known by its printed figures."""

import math
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from harness.values.fit import Fit


class Printed(NamedTuple):
    """A number as a report shows it."""

    value: float
    decimals: int

    @classmethod
    def parse(cls, text: str) -> "Printed":
        return cls(float(text), len(text.partition(".")[2]))

    @property
    def precision(self) -> float:
        """Half a unit of the last digit, and a little for the rounding of a tie."""
        return 0.5001 * 10.0**-self.decimals


class Report(Struct, frozen=True):
    """The figures of an .out file. A report with nothing free has no termcode."""

    loglik: Printed
    termcode: int | None = None
    iterations: int | None = None
    gradient_norm: Printed | None = None
    sigma2: Printed | None = None
    estimates: tuple[Printed, ...] = ()
    std_errors: tuple[Printed, ...] = ()
    finite_differences: bool = False  # how its standard errors were found; otherwise BFGS

    def as_fit(self) -> Fit:
        figures = (self.loglik, self.gradient_norm, self.sigma2)
        loglik, gradient_norm, sigma2 = (figure.value if figure else None for figure in figures)
        estimates = tuple(figure.value for figure in self.estimates)
        errors = tuple(figure.value for figure in self.std_errors)
        stop = Fit("ok", termcode=self.termcode, iterations=self.iterations)
        numbers = (loglik, gradient_norm, sigma2, *estimates, *errors)
        if not all(number is None or math.isfinite(number) for number in numbers):
            return replace(stop, status="invalid", message="it prints numbers that are not finite")
        return replace(
            stop,
            loglik=loglik,
            gradient_norm=gradient_norm,
            sigma2=sigma2,
            estimates=estimates,
            std_errors=errors,
        )


class Reference(Struct, frozen=True):
    origin: str
    report: Report
    sha256: str
    build: str | None = None  # the build with the reference's own arithmetic, where known
