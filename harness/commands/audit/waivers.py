"""What an audit could not test stops it, unless the user says why that is acceptable."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from harness.commands.audit.missing_wheels import missing_wheels, tags_of
from harness.errors import UsageError
from harness.suite.changes import with_changes
from harness.suite.suite import Suite
from harness.values.outcome import Gap
from harness.values.run import Place, Run, spans

_MISSING = "The base has wheels that the folder lacks"
_ADD_A_CASE = "Add a case that gets there, or say why there is none with --untested-because TEXT."
_ADD_A_FILE = "Add a case that gets there, or name the file with --untested-file."
_WAIVE_ALL = "To go on without that, give --untested-because TEXT and name no file."
_ADD_A_WHEEL = "Add them, or waive them with --untested-because TEXT --untested-file '*TAG.whl'."


class Waiver(NamedTuple):
    """A reason, with patterns of the only files for which it holds. Without one it is no waiver."""

    because: str = ""
    files: tuple[str, ...] = ()

    @property
    def covers_every_change(self) -> bool:
        return bool(self.because) and not self.files

    def names(self, file: str) -> bool:
        return bool(self.because) and any(fnmatchcase(file, pattern) for pattern in self.files)

    def allowed(self, what: str, which: str) -> Gap:
        return Gap(what, f"{which}; allowed because: {self.because}", weight="stated")


def waiver_of(because: str | None, files: Sequence[str]) -> Waiver:
    if because is not None and not because.strip():
        raise UsageError("--untested-because is empty", "Say why those changes need no case.")
    if files and not because:
        raise UsageError("--untested-file needs a reason", "Give it with --untested-because TEXT.")
    return Waiver(because or "", tuple(files))


class Untested(NamedTuple):
    """The gaps, and in words each thing that was waived."""

    gaps: list[Gap]
    waived: list[str]


def with_all_tested(suite: Suite, run: Run, waiver: Waiver) -> tuple[Run, list[str]]:
    """The run with gaps for untested changes and missing wheels, and each thing that is waived."""
    others = run.gaps
    run = with_changes(suite, replace(run, gaps=()), since_release=True)
    parts = [_changes(gap, run.unreached, waiver) for gap in run.gaps]
    parts.append(_wheels(missing_wheels(suite.session), waiver))
    gaps = (*others, *(gap for part in parts for gap in part.gaps))
    waived = [thing for part in parts for thing in part.waived]
    return replace(run, gaps=gaps, untested_because=waiver.because if waived else ""), waived


def _changes(gap: Gap, places: Sequence[Place], waiver: Waiver) -> Untested:
    if not places:  # they could not be looked for
        if waiver.covers_every_change:
            return Untested([waiver.allowed(gap.what, gap.reason)], [gap.what])
        return Untested([Gap(gap.what, gap.reason, _WAIVE_ALL)], [])
    waived, left = [], list[Place]()
    for file, own in groupby(places, lambda place: place.file):
        if waiver.covers_every_change or waiver.names(file):
            waived.append(spans(list(own), most=len(places)))
        else:
            left += own
    gaps = [waiver.allowed(gap.what, ", ".join(waived))] if waived else []
    if left:
        gaps.append(Gap(gap.what, spans(left), _ADD_A_FILE if waiver.files else _ADD_A_CASE))
    return Untested(gaps, waived)


def _wheels(missing: Sequence[str], waiver: Waiver) -> Untested:
    """A reason that was given for a line of code must not also drop a platform."""
    named = [name for name in missing if waiver.names(name)]
    gaps = [waiver.allowed(_MISSING, tags_of(named))] if named else []
    left = [name for name in missing if name not in named]
    if left:
        gaps.append(Gap(_MISSING, tags_of(left), _ADD_A_WHEEL))
    return Untested(gaps, [f"no wheel in place of {name}" for name in named])
