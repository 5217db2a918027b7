"""A run from the past, known by its printed figures."""

import math
from itertools import chain
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from harness.values.fit import Fit

_SCALARS, _VECTORS = ("loglik", "gradient_norm", "sigma2"), ("estimates", "std_errors")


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
        printed = self._figures()
        every_value = (figure.value for figure in chain(*printed.values()))
        fit = Fit("ok", termcode=self.termcode, iterations=self.iterations)
        if not all(map(math.isfinite, every_value)):
            return replace(fit, status="invalid", message="it prints numbers that are not finite")
        if self.termcode is None and not self.estimates:
            return Fit("nothing_free", placeholder_loglik=self.loglik.value)
        values: dict[str, object] = {}
        precision = {}
        for name, figures in printed.items():
            numbers = tuple(figure.value for figure in figures)
            values[name] = numbers[0] if name in _SCALARS else numbers
            precision[name] = max(figure.precision for figure in figures)
        return replace(fit, se_method=int(self.finite_differences), precision=precision, **values)

    def _figures(self) -> dict[str, tuple[Printed, ...]]:
        """Those that it has, by their names in a `Fit`."""
        scalars = {name: (getattr(self, name),) for name in _SCALARS if getattr(self, name)}
        vectors = {name: getattr(self, name) for name in _VECTORS if getattr(self, name)}
        return scalars | vectors


class Reference(Struct, frozen=True):
    """A past run of a case."""

    origin: str
    report: Report
    sha256: str
    build: str | None = None  # the build with the reference's own arithmetic, where known
