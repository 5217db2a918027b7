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
        scalars = {name: getattr(self, name) for name in ("loglik", "gradient_norm", "sigma2")}
        vectors = {"estimates": self.estimates, "std_errors": self.std_errors}
        printed = {name: (figure,) for name, figure in scalars.items() if figure} | vectors
        stop = Fit("ok", termcode=self.termcode, iterations=self.iterations)
        if not all(math.isfinite(figure.value) for row in printed.values() for figure in row):
            return replace(stop, status="invalid", message="it prints numbers that are not finite")
        if self.termcode is None and not self.estimates:
            return Fit("nothing_free", placeholder_loglik=self.loglik.value)
        return replace(
            stop,
            se_method=int(self.finite_differences),
            precision={name: max(f.precision for f in row) for name, row in printed.items() if row},
            **{name: figure.value for name, figure in scalars.items() if figure},
            **{name: tuple(figure.value for figure in row) for name, row in vectors.items()},
        )


class Reference(Struct, frozen=True):
    """A past run of a case."""

    origin: str
    report: Report
    sha256: str
    build: str | None = None  # the build with the reference's own arithmetic, where known
