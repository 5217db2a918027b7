"""Cases, what is stored about them, and what a run finds."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from harness.values.checks import BASELINE, REFERENCE, CheckStatus
from harness.values.fault import Against, Aspect, Difference, Fault, Kind, gravest
from harness.values.fit import Fit, Request, Script, Settings
from harness.values.model import Model
from harness.values.outcome import Gap
from harness.values.reference import Reference

Verdict = Literal[
    "agrees", "known", "regression", "fixed", "new", "input_changed", "missing", "unavailable"
]
PASSING: tuple[Verdict, ...] = ("agrees", "known")
EVERY = "*"  # the case and the build of a failure that is expected in every result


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

    def digest(self) -> str:
        """The hash of what the input means, which comments and layout leave alone."""
        if self.script:
            return self.script.digest
        if self.model and self.model.data:
            return self.model.digest()
        return self.sha256 or ""  # a malformed file has no meaning but its bytes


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


class CaseInput(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """The input that a baseline was made from."""

    digest: str  # see `Case.digest`
    file_sha256: str
    reference_sha256: str | None = None
    settings: Settings = Settings()


class Acceptance(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """Why, when and from which engine a baseline was accepted."""

    reason: str
    date: str
    engine: str
    engine_sha256: str
    bug: str = ""  # the record for which `bugs accept` stored it


class Format1(Struct, frozen=True, omit_defaults=True):
    """Marks a baseline that format 1 stored, and that may lack part of its result."""

    pin: dict[str, object] | None = None  # one of 0.1.0, which gave sums in place of the result


class Baseline(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """The accepted result of one case on one build."""

    accepted: Acceptance
    platform: str
    input: CaseInput
    fit: Fit
    review: Review
    band: Band | None = None
    # What the case gave until `bugs accept` made a worse result its baseline. With that result
    # back, the record's fault has gone.
    before: Fit | None = None
    format1: Format1 | None = None
    rival: "Baseline | None" = None  # the other side of a merge conflict; never stored

    def is_of(self, case: Case) -> bool:
        """Whether it was made from this input."""
        if not case.model or case.settings != self.input.settings:
            return False
        return case.sha256 == self.input.file_sha256 or case.digest() == self.input.digest

    def is_from(self, engine_sha256: str) -> bool:
        """Whether this very source made it. Some digests of format 1 are cut short."""
        digest = self.accepted.engine_sha256
        return bool(digest) and engine_sha256.startswith(digest)

    def has_lost_reference(self, case: Case) -> bool:
        reference_now = case.reference.sha256 if case.reference else None
        return self.input.reference_sha256 not in (None, reference_now)


class Occurrence(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """A fault in the result of one case on one build. Its values are in the baseline."""

    case: str
    build: str
    check: str
    aspect: Aspect = "fit"
    kind: Kind = "fault"
    mark: str = ""

    @property
    def is_general(self) -> bool:
        """Whether it stands for the fault in every result."""
        return self.build == EVERY

    @property
    def is_objection(self) -> bool:
        return self.check not in (BASELINE, REFERENCE)

    @property
    def result(self) -> tuple[str, str]:
        return self.case, self.build

    @property
    def fault(self) -> Fault:
        return Fault(self.check, self.aspect, self.kind, self.mark)

    def is_of(self, fault: Fault) -> bool:
        """Whether this is the same fault, wherever it shows and whatever its values.

        A result is compared with its baseline or its reference as a whole, so it can differ from
        either in one way only. The mark `*` stands for any.
        """
        if self.check != fault.check:
            return False
        return not self.is_objection or self.mark == EVERY or self.fault == fault


class ExpectedFailure(NamedTuple):
    """An occurrence that an accepted record lists."""

    bug: str
    where: Occurrence


class Finding(Struct, frozen=True, kw_only=True):
    """The verdict on one case on one build, with its grounds."""

    case: Case
    build: str
    verdict: Verdict
    fit: Fit | None = None
    baseline: Baseline | None = None
    shares: str = ""  # the build whose baseline it is compared with, if it has none of its own
    review: Review | None = None
    checks: dict[str, CheckStatus] = {}
    differences: tuple[Difference, ...] = ()  # without the faults that every result has
    unexcused: tuple[Difference, ...] = ()  # those that no accepted record expects
    unexplained: tuple[Occurrence, ...] = ()  # their faults, as a new record would list them
    expected: tuple[ExpectedFailure, ...] = ()  # those that it shows
    # Once this result is the baseline, these have gone, and it differs so from its reference.
    # Until then a band may hide either, since they can come and go with the platform.
    gone: tuple[ExpectedFailure, ...] = ()
    departure: Occurrence | None = None
    bugs: tuple[str, ...] = ()
    general_bugs: tuple[str, ...] = ()  # the records that expect a failed check in every result
    similar_bugs: tuple[str, ...] = ()  # those that expect an unexcused fault on other cases
    obstacle: str = ""  # why `accept` refuses it
    banded: bool = False  # compared within its rounding band
    gap: Gap | None = None
    note: str = ""

    @property
    def failed(self) -> bool:
        return self.verdict not in (*PASSING, "unavailable")

    @property
    def is_suspect(self) -> bool:
        """Whether it changed or is wrong, other than for the better or by a merge."""
        is_merged = self.baseline and self.baseline.rival and not self.obstacle
        return bool(self.unexplained) and self.verdict != "fixed" and not is_merged

    @property
    def to_file(self) -> tuple[Occurrence, ...]:
        """A record is for a fault. Any other change only needs to be accepted."""
        if not self.is_suspect:
            return ()
        moved = any(map(_is_a_moved_figure, self.unexcused))
        return self.unexplained if self.obstacle or moved else ()

    @property
    def kind(self) -> Kind | None:
        found = self.unexcused or self.differences
        return gravest(found).kind if found else None

    @property
    def result(self) -> tuple[str, str]:
        return self.case.name, self.build

    def passed(self, check: str) -> bool:
        return self.checks.get(check) == "passed"

    def against(self, source: Against) -> list[Difference]:
        return [difference for difference in self.differences if difference.against == source]


def similar_bugs(findings: Iterable[Finding]) -> list[str]:
    """The records that expect these results' faults on other cases."""
    return sorted({bug for finding in findings for bug in finding.similar_bugs})


def _is_a_moved_figure(found: Difference) -> bool:
    """A logL, a termcode or a tolerance. One that the engine only now reports has not moved."""
    is_figure = found.name in ("loglik", "termcode") or found.kind == "settings"
    return is_figure and found.expected is not None
