"""Cases, what is stored about them, and what a run finds."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from harness.values.fault import Against, Aspect, Difference, Kind, gravest
from harness.values.fit import Fit, Request, Settings, Status
from harness.values.model import Model
from harness.values.outcome import Gap
from harness.values.reference import Reference

Verdict = Literal[
    "agrees", "known", "regression", "fixed", "new", "input_changed", "missing", "unavailable"
]
PASSING: tuple[Verdict, ...] = ("agrees", "known")


class Case(Struct, frozen=True):
    """An input with a name."""

    name: str
    model: Model | None = None  # None where the input could not be had
    sha256: str | None = None
    path: Path | None = None  # None for a downloaded input
    settings: Settings = Settings()
    reference: Reference | None = None
    broken_reference: str = ""  # why a report that it once had cannot be compared
    notices: tuple[str, ...] = ()
    gap: Gap | None = None  # why a download failed
    content: bytes | None = None

    def request(self) -> Request:
        assert self.model
        return Request(self.model, self.settings, self.content)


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
    dropped: tuple[str, ...] = ()  # the engine's shortcuts that the fit does without


class Baseline(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """The accepted fit of one case on one build."""

    format: int
    case: str
    input_sha256: str
    model_sha256: str
    reference_sha256: str | None = None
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
    """One fault of one result, described so closely that no other passes for it."""

    case: str
    build: str
    against: Against
    aspect: Aspect = "fit"
    kind: Kind | None = None
    mark: str = ""
    status: Status
    termcode: int | None = None
    loglik: float | None = None
    band: float = 0.0  # how far logL may move
    other_termcodes: tuple[int, ...] = ()
    input: str = ""  # the start of the model's digest
    engine: str = ""  # the start of the source's digest
    changed: dict[str, Any] | None = None  # every value of the fit that is not the baseline's
    values: dict[str, tuple[float, float]] = {}  # in its place, old pins have sums with slacks


class Known(NamedTuple):
    """A pin of an accepted record. With no record, a fault that the released engine has too."""

    bug: str
    pin: Pin


class Finding(Struct, frozen=True, kw_only=True):
    """The verdict on one case on one build, with its grounds."""

    case: Case
    build: str
    verdict: Verdict
    fit: Fit | None = None
    baseline: Baseline | None = None
    review: Review | None = None
    differences: tuple[Difference, ...] = ()
    unexcused: tuple[Difference, ...] = ()  # those that no accepted record pins
    unexplained: tuple[Pin, ...] = ()  # what a record would have to pin to excuse them
    moved: tuple[Known, ...] = ()  # known faults with new values, as their records would pin them
    gone: tuple[Known, ...] = ()
    bugs: tuple[str, ...] = ()
    banded: bool = False  # compared within its rounding band
    gap: Gap | None = None
    note: str = ""

    @property
    def failed(self) -> bool:
        return self.verdict not in (*PASSING, "unavailable")

    @property
    def to_file(self) -> tuple[Pin, ...]:
        """What follows from a fix belongs to the record of the fault that it mends."""
        return () if self.verdict == "fixed" else self.unexplained

    @property
    def kind(self) -> Kind | None:
        found = self.unexcused or self.differences
        return gravest(difference.kind for difference in found) if found else None
