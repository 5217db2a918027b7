"""What is asked of the engine, and what it answers."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from harness.values.model import Model
from harness.values.package import PackageCalls

Status = Literal[
    "ok",
    "invalid",
    "refused",
    "nothing_free",
    "unsupported",
    "crash",
    "timeout",
    "observed",  # a script case returned
    "raised",  # a script case ended in an exception
]
Rounding = Literal["nearest", "down", "up", "zero"]
Output = str | tuple[float | str, ...]  # among numbers, the words nan, inf and -inf
Positive = Annotated[float, Meta(gt=0, le=1)]
FITTED = ("ok", "nothing_free")
NO_ANSWER = ("crash", "timeout", "invalid")
FIELDS = "fit.fields"  # the output that names the fields of the engine's result
SANITIZER = "memory.report"  # the output of a crash that a sanitizer reported
LEAKS = "memory.leaks"  # the output that says where the leaked blocks were allocated
REPORT, PRE_FILE = "report.text", "rewrite.text"  # the .out and the .pre that the package wrote
OBSERVED = "script."  # starts the name of each output that a script case returned
SCRIPT_FAILURE = "package.script"  # the output that says where a script case failed, or `none`
SHORTFALL = 1e-3  # in logL: as far as two converged searches may end apart
_BULK_DIGITS = 10  # far finer than the tolerances of vectors


class Settings(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Overrides for one fit. None leaves the choice to the build and the engine."""

    macheps: Positive | None = None
    gradtol: Positive | None = None
    steptol: Positive | None = None
    max_iterations: Annotated[int, Meta(ge=1, le=1_000_000)] | None = None
    hessian: Literal["bfgs", "differences"] | None = None
    likelihood: Literal["exact", "approximate"] | None = None
    invertible: bool | None = None
    rounding: Rounding = "nearest"
    trace: bool = False
    sequence: int | None = None  # the seed of a sequence of fits around this one


class Script(Struct, frozen=True):
    """A Python file that defines observe() or checks()."""

    name: str  # among the files
    files: tuple[tuple[str, bytes], ...]  # all those of its folder
    dependencies: tuple[str, ...] = ()  # libraries that it needs besides the package's own
    digest: str = ""  # of its syntax and that of the files that it names


class Request(Struct, frozen=True):
    """A model to be fitted. A script to be run, or a malformed file, has an empty model."""

    model: Model
    settings: Settings = Settings()
    content: bytes | None = None  # the file that holds the model, for a subject that reads files
    script: Script | None = None

    @property
    def malformed(self) -> bool:
        """Whether it is a file that holds no model, and must be refused."""
        return not self.model.data and not self.script

    def with_settings(self, **overrides: object) -> "Request":
        return replace(self, settings=replace(self.settings, **overrides))


class Fit(Struct, frozen=True, omit_defaults=True):
    """The whole result of a case. Only `ok` has a likelihood and estimates, which are finite."""

    status: Status
    message: str = ""
    ifault: int | None = None
    termcode: int | None = None
    announced: int | None = None  # the termcode that the engine's printed words stand for
    iterations: int | None = None
    gradient_norm: float | None = None
    scaled_gradient: float | None = None
    loglik: float | None = None
    placeholder_loglik: float | None = None  # what the engine returns when nothing is free
    sigma2: float | None = None
    aic: float | None = None
    bic: float | None = None
    parameters: tuple[str, ...] = ()  # the names of the estimates
    estimates: tuple[float, ...] = ()
    se_method: int | None = None
    std_errors: tuple[float, ...] = ()
    covariance: tuple[float, ...] = ()
    residuals: tuple[float, ...] = ()
    macheps: float | None = None
    gradtol: float | None = None
    steptol: float | None = None
    defaults: dict[str, float] = {}  # the engine's own settings that are not zero
    outputs: dict[str, Output] = {}  # all else that was returned, by `aspect.quantity`
    leaked_blocks: int | None = None  # those that it left allocated, where they were counted
    precision: dict[str, float] = {}  # half a printed unit, where it was read from a report
    calls: PackageCalls | None = None  # what a package gave beyond the fit; never stored
    trace: tuple[float, ...] = ()
    cpu_seconds: float = 0.0
    was_run: bool = True  # false where the subject gave up before it; never stored

    @property
    def converged(self) -> bool:
        return self.status == "ok" and self.termcode == 1

    @property
    def returned_loglik(self) -> float | None:
        return self.placeholder_loglik if self.status == "nothing_free" else self.loglik

    @property
    def ended_its_process(self) -> bool:
        return self.status in ("crash", "timeout") or bool(self.calls and self.calls.fatal)

    @property
    def ending(self) -> str:
        """What tells one crash or refusal from another."""
        if self.status == "crash":
            return self.message.partition(": ")[0]
        return self.message if self.status in ("refused", "unsupported") else ""

    def stored(self) -> "Fit":
        """Without what differs from run to run, and with long vectors shortened."""

        def shortened(values: tuple[Any, ...]) -> tuple[Any, ...]:
            return tuple(
                v if isinstance(v, str) else float(f"{v:.{_BULK_DIGITS}g}") for v in values
            )

        return replace(
            self,
            residuals=shortened(self.residuals),
            covariance=shortened(self.covariance),
            outputs={k: v if isinstance(v, str) else shortened(v) for k, v in self.outputs.items()},
            calls=None,
            trace=(),
            cpu_seconds=0.0,
        )

    def in_words(self) -> str:
        if self.status != "ok":
            return f"{self.status} ({self.message})" if self.message else self.status
        parts = []
        if self.termcode is not None:  # early releases of the package do not tell
            parts.append(f"termcode {self.termcode}")
        if self.iterations is not None:
            parts.append(f"{self.iterations} iterations")
        return ", ".join([*parts, f"logL {self.loglik:.10f}"])
