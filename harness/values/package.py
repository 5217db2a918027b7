"""What the Python package gives beyond a fit, as it gave it. Numbers here may be NaN."""

from typing import Generic, Literal, TypeVar

from msgspec import Struct

from harness.values.fault import Aspect
from harness.values.model import Model
from harness.values.text import FOREIGN_WORDS

T = TypeVar("T")
Engine = Literal["c", "python"]
Numbers = tuple[float, ...]

_LONGEST_STATED_HORIZON = 600  # the work grows with its square

# In the order in which they run.
STEPS: dict[str, Aspect] = {
    "load": "read",
    "fit": "fit",
    "blind_forecast": "forecast",
    "forecast": "forecast",
    "write_out": "report",
    "write_pre": "rewrite",
    "forecast_fuf": "forecast",
    "kept_fit": "forecast",
    "write_fuf_out": "forecast",
    "reload": "rewrite",
    "refit": "rewrite",
}


class Failure(Struct, frozen=True):
    """Why a call gave nothing."""

    kind: str  # the class of an exception, `crash` or `timeout`
    message: str
    function: str = ""  # the package's innermost, for an exception
    own_words: bool = True  # false where Python or a library raised it
    statement: str = ""  # of a script case, in which it was raised

    @property
    def fatal(self) -> bool:
        return self.kind in ("crash", "timeout")

    def __str__(self) -> str:
        return f"{self.kind}: {self.message}{'' if self.own_words else FOREIGN_WORDS}"


class Step(Struct, Generic[T], frozen=True):
    """One call. With neither a value nor a failure, it was not made.

    Only a script case has both: the value then holds what its failed assert compared.
    """

    value: T | None = None
    failure: Failure | None = None
    warnings: tuple[str, ...] = ()  # the package's own
    library_warnings: tuple[str, ...] = ()  # those of numpy and the like
    printed: tuple[str, ...] = ()  # lines, on the standard output

    @property
    def has_warned(self) -> bool:
        return bool(self.warnings or self.library_warnings)


class Result(Struct, frozen=True):
    """The package's `FitResult`. What an old release lacks is None."""

    loglik: float
    sigma2: float
    aic: float
    bic: float
    estimates: Numbers
    std_errors: Numbers
    covariance: Numbers
    residuals: Numbers
    converged: bool
    se_method: str = ""
    termcode: int | None = None
    niter: int | None = None
    gnorm: float | None = None
    sgrad: float | None = None
    restarts: int | None = None
    extension_loaded: bool = True
    searches: tuple["Result", ...] = ()  # what the engine returned each time, without residuals

    def kept_search(self) -> "Result | None":
        """The search that the package chose, before it inverted any MA factor."""
        as_high = [search for search in self.searches if search.loglik == self.loglik]
        same_stop = [search for search in as_high if search.sgrad == self.sgrad]
        same_errors = [search for search in same_stop if search.se_method == self.se_method]
        return next(iter(same_errors or same_stop or as_high), None)


class Forecast(Struct, frozen=True):
    """As documented, levels and their errors are in the data's units, and changes in per cent."""

    level: Numbers
    level_std: Numbers
    diff1: Numbers
    diff1_std: Numbers
    seasonal_diff: Numbers
    seasonal_diff_std: Numbers


class ForecastReport(Struct, frozen=True):
    """The .out of a forecast file."""

    text: str
    residuals: Numbers  # those of `forecast_fuf`


class Probe(Struct, frozen=True):
    """What a package shows of itself."""

    engine: Engine  # the one that was seen to run
    claimed_engine: str = ""  # empty for a release that does not say
    version: str = ""
    metadata_version: str = ""
    said: str = ""  # all warnings and output, from the import to the end of a fit
    arithmetic: str = ""  # the floating-point modes that the import changed
    cpuinfo: str = ""
    libc: str = ""
    broken: dict[str, str] = {}  # how each module or command fails to load, or is out of place


class PackageCalls(Struct, frozen=True):
    """Each call on one file, and what the package is."""

    load: Step[Model] = Step()
    fit: Step[Result] = Step()
    blind_forecast: Step[Forecast] = Step()  # while its regressors have no future values
    forecast: Step[Forecast] = Step()  # this and all later ones are given zeros for those
    write_out: Step[str] = Step()
    write_pre: Step[str] = Step()
    forecast_fuf: Step[Forecast] = Step()
    kept_fit: Step[bool] = Step()  # whether the standard errors are still those of the fit
    write_fuf_out: Step[ForecastReport] = Step()  # only for a forecast file
    reload: Step[Model] = Step()  # of the .pre that it wrote
    refit: Step[float] = Step()  # its logL
    proof: Probe | None = None
    meant_engine: Engine = "c"
    c_estimates: Numbers = ()  # where the C engine ends above the Python engine

    @property
    def fatal(self) -> bool:
        failures = (getattr(self, name).failure for name in STEPS)
        return any(failure and failure.fatal for failure in failures)


def horizon(model: Model) -> int:
    """Two years, and no fewer than eight steps. A forecast file may ask for more."""
    stated = model.forecast[0] if model.forecast else 0
    return max(2 * model.period, 8, min(stated, _LONGEST_STATED_HORIZON))
