"""Cases, what is stored about them, and what a run finds."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from harness.values.checks import CheckStatus
from harness.values.fault import Against, Aspect, Difference, Fault, Kind, gravest
from harness.values.fit import Fit, Request, Script, Settings, Status
from harness.values.model import Model
from harness.values.outcome import Gap
from harness.values.reference import Reference

Verdict = Literal[
    "agrees", "known", "regression", "fixed", "new", "input_changed", "missing", "unavailable"
]
PASSING: tuple[Verdict, ...] = ("agrees", "known")
EVERY = "*"  # the case and the build of a general pin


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
    script: Script | None = None

    def request(self) -> Request:
        assert self.model
        return Request(self.model, self.settings, self.content, self.script)


class Band(Struct, frozen=True, omit_defaults=True):
    """How far rounding alone moves a case, where that is beyond the usual tolerances."""

    reason: str
    widths: dict[str, float] = {}  # by quantity, in the units of its tolerance
    choices: dict[str, tuple[int | None, ...]] = {}  # termcodes and the like that were seen


class Review(Struct, frozen=True, omit_defaults=True):
    """The outcome of each of the oracle's checks on one fit."""

    loglik: float | None = None  # at the engine's estimates, with the engine's conventions
    exact_loglik: float | None = None
    objections: tuple[Difference, ...] = ()
    unchecked: tuple[str, ...] = ()  # each skipped check, as `code: reason`
    dropped: tuple[str, ...] = ()  # the engine's shortcuts that the fit does without
    passed: tuple[str, ...] = ()
    version: int = 0  # of the oracle

    def skipped(self) -> dict[str, str]:
        """The reasons, by code."""
        parts = (note.partition(": ") for note in self.unchecked)
        return {code: reason for code, _, reason in parts}

    def checks(self) -> dict[str, CheckStatus]:
        statuses: dict[str, CheckStatus] = dict.fromkeys(self.passed, "passed")
        statuses.update(dict.fromkeys(self.skipped(), "skipped"))
        statuses.update(dict.fromkeys((found.check for found in self.objections), "failed"))
        return statuses

    def shows(self, fault: Fault) -> bool:
        return any(found.fault == fault for found in self.objections)

    def updated_by(self, newer: "Review") -> "Review":
        """With the other review's outcome for the checks that it has."""
        codes = newer.checks()
        objections = (found for found in self.objections if found.check not in codes)
        unchecked = (note for note in self.unchecked if note.partition(":")[0] not in codes)
        return replace(
            self,
            objections=(*objections, *newer.objections),
            unchecked=(*unchecked, *newer.unchecked),
            passed=(*(code for code in self.passed if code not in codes), *newer.passed),
        )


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

    def has_lost_reference(self, case: Case) -> bool:
        return self.reference_sha256 not in (None, case.reference and case.reference.sha256)

    def lacks_outputs_of(self, fit: Fit) -> bool:
        """Whether it lacks outputs that the fit has. The first release stored none."""
        return fit.status == self.fit.status and bool(fit.outputs) and not self.fit.outputs


class Pin(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    """One fault of one result, described so closely that no other passes for it.

    A general pin is of a fault that shows in every case. It has no values: baselines hold those.
    """

    case: str
    build: str
    against: Against
    check: str = ""
    aspect: Aspect = "fit"
    kind: Kind | None = None
    mark: str = ""
    status: Status | None = None
    termcode: int | None = None
    loglik: float | None = None
    band: float = 0.0  # how far logL may move
    other_termcodes: tuple[int, ...] = ()
    input: str = ""  # the start of the model's digest
    engine: str = ""  # the start of the source's digest
    changed: dict[str, Any] | None = None  # every value of the fit that is not the baseline's
    values: dict[str, tuple[float, float]] = {}  # in its place, old pins have sums with slacks

    @property
    def is_general(self) -> bool:
        return self.build == EVERY

    @property
    def fault(self) -> Fault:
        return Fault(self.check, self.aspect, self.kind or "fault", self.mark)

    def is_of(self, fault: Fault) -> bool:
        """Whether this is the same fault, wherever it shows and whatever its values.

        A result is compared with its baseline or its reference as a whole, so it can differ from
        either in one way only. The first release's pins have no mark, and stand for any.
        """
        if self.check != fault.check:
            return False
        return self.against != "oracle" or self.mark == EVERY or self.fault == fault


class Known(NamedTuple):
    """A pin of an accepted record."""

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
    checks: dict[str, CheckStatus] = {}
    differences: tuple[Difference, ...] = ()  # without those that a general pin excuses
    unexcused: tuple[Difference, ...] = ()  # those that no accepted record pins
    unexplained: tuple[Pin, ...] = ()  # what a new record would have to pin to excuse them
    moved: tuple[Known, ...] = ()  # known faults with new values, as their records would pin them
    gone: tuple[Known, ...] = ()
    bugs: tuple[str, ...] = ()
    general_bugs: tuple[str, ...] = ()  # the records whose general pins excuse a failed check
    similar_bugs: tuple[str, ...] = ()  # those that pin an unexcused fault on other cases
    obstacle: str = ""  # why `accept` refuses it
    banded: bool = False  # compared within its rounding band
    gap: Gap | None = None
    note: str = ""

    @property
    def failed(self) -> bool:
        return self.verdict not in (*PASSING, "unavailable")

    @property
    def to_file(self) -> tuple[Pin, ...]:
        """A change for the better needs no record."""
        return () if self.verdict == "fixed" else self.unexplained

    @property
    def kind(self) -> Kind | None:
        found = self.unexcused or self.differences
        return gravest(found).kind if found else None

    def passed(self, check: str) -> bool:
        return self.checks.get(check) == "passed"

    def against(self, source: Against) -> list[Difference]:
        return [difference for difference in self.differences if difference.against == source]
