"""Cases, what is stored about them, and what a run finds."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from harness.values.fit import Fit, Request, Settings, Status
from harness.values.model import Model
from harness.values.reference import Reference

Verdict = Literal[
    "agrees", "known", "regression", "fixed", "new", "input_changed", "missing", "unavailable"
]
Aspect = Literal["read", "fit", "forecast", "rewrite", "report", "memory", "package"]
# `exact` is the likelihood without the engine's shortcuts; `program` is a ready-made binary.
Against = Literal["baseline", "reference", "oracle", "exact", "program"]
# From the gravest to the slightest.
Kind = Literal[
    "false_convergence",
    "fault",
    "lower_optimum",
    "wrong_value",
    "higher_optimum",
    "other_estimates",
    "other_stop",
    "settings",
    "uncertainty",
]
KIND_WORDS: dict[Kind, str] = {
    "false_convergence": "a false convergence",
    "fault": "a crash, refusal or other change of status",
    "lower_optimum": "a lower optimum",
    "wrong_value": "a value that the oracle contradicts",
    "higher_optimum": "a higher optimum",
    "other_estimates": "the same likelihood with other values",
    "other_stop": "the same optimum with another stop",
    "settings": "other tolerances or defaults",
    "uncertainty": "only the uncertainty changed",
}
PASSING: tuple[Verdict, ...] = ("agrees", "known")


class Case(Struct, frozen=True):
    name: str
    model: Model | None = None  # None where the input could not be had
    sha256: str | None = None
    path: Path | None = None  # None for a downloaded input
    settings: Settings = Settings()
    reference: Reference | None = None
    reference_is_stale: bool = False  # the input was edited after the reference was made
    notices: tuple[str, ...] = ()
    absence: Literal["unavailable", "missing"] | None = None

    def request(self) -> Request:
        assert self.model
        return Request(self.model, self.settings)


class Difference(Struct, frozen=True):
    against: Against
    kind: Kind
    quantity: str
    expected: float | str | None
    observed: float | str | None
    allowed: float = 0.0
    aspect: Aspect = "fit"
    mark: str = ""  # what tells its fault from others, where the quantity does not

    def __str__(self) -> str:
        return self.described("reference" if self.against == "program" else self.against)

    def described(self, source: str) -> str:
        text = f"{self.quantity}: {_shown(self.observed)}, {source} {_shown(self.expected)}"
        if isinstance(self.expected, float) and isinstance(self.observed, float) and self.allowed:
            text += f" (off by {self.observed - self.expected:+.2g}, allowed {self.allowed:.2g})"
        return text


class Band(Struct, frozen=True, omit_defaults=True):
    """How far rounding alone moves a case, where that is beyond the usual tolerances."""

    reason: str
    widths: dict[str, float] = {}  # by quantity, in the units of its tolerance
    choices: dict[str, tuple[int | None, ...]] = {}  # termcodes and the like that were seen


class Review(Struct, frozen=True, omit_defaults=True):
    """The oracle's opinion of one fit."""

    loglik: float | None = None  # at the engine's estimates, with the engine's conventions
    exact_loglik: float | None = None
    objections: tuple[Difference, ...] = ()
    unchecked: tuple[str, ...] = ()


class Baseline(Struct, frozen=True, omit_defaults=True, kw_only=True):
    format: int
    case: str
    input_sha256: str
    model_sha256: str
    settings: Settings = Settings()
    engine: str
    engine_sha256: str
    platform: str
    accepted: str
    reason: str
    band: Band | None = None
    review: Review
    fit: Fit


class Pin(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    """One difference, described so closely that no other passes for it."""

    case: str
    build: str
    against: Against
    kind: Kind | None = None
    status: Status
    termcode: int | None = None
    loglik: float | None = None
    band: float = 0.0
    other_termcodes: tuple[int, ...] = ()
    input: str = ""  # the start of the model's digest
    values: dict[str, tuple[float, float]] = {}  # quantity: its fingerprint and slack


class Finding(Struct, frozen=True):
    case: Case
    build: str
    verdict: Verdict
    fit: Fit | None = None
    baseline: Baseline | None = None
    review: Review | None = None
    differences: tuple[Difference, ...] = ()
    unexplained: tuple[Pin, ...] = ()  # what a record would have to pin
    bugs: tuple[str, ...] = ()
    banded: bool = False  # compared within its rounding band
    note: str = ""

    @property
    def failed(self) -> bool:
        return self.verdict not in (*PASSING, "unavailable")

    @property
    def kind(self) -> Kind | None:
        kinds = [pin.kind for pin in self.unexplained if pin.kind]
        kinds = kinds or [difference.kind for difference in self.differences]
        return gravest(kinds) if kinds else None


def gravest(kinds: list[Kind]) -> Kind:
    return min(kinds, key=list(KIND_WORDS).index)


def _shown(value: float | str | None) -> str:
    if value is None:
        return "none"
    return value if isinstance(value, str) else f"{value:.13g}"
