"""A run from the past, known by its printed figures."""

from typing import NamedTuple

from msgspec import Struct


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


class Reference(Struct, frozen=True):
    origin: str
    report: Report
    sha256: str
    build: str | None = None  # the build with the reference's own arithmetic, where known
