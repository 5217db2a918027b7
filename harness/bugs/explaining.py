"""Why two engines differ: the known bugs that one of them has, and the other has not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packaging.version import Version

from harness.bugs.record import Record
from harness.bugs.upstream import UpstreamBug, upstream_bugs
from harness.values.change import Change, Side
from harness.values.checks import EXACT
from harness.values.fault import Difference, Fault
from harness.values.text import capitalised

_UNCERTAINTY = ("std_errors", "covariance", "se_method", "fit.std_errors_before_inversion")
_OF_THE_UNCERTAINTY = ("fit.std_errors", "fit.covariance", "fit.inversion")
_SHORTCUT = Fault(EXACT, "fit", "wrong_value")


class Engine(NamedTuple):
    """What is known of an engine's place among the releases."""

    label: str
    version: Version | None
    is_release: bool


class Cause(NamedTuple):
    """A fault that one of two engines has."""

    title: str
    bugs: tuple[str, ...] = ()  # the known bugs that show so; more than one cannot be told apart
    mended_in: str = ""
    is_new: bool = False  # whether it is the new engine that has it
    check: str = ""

    def __str__(self) -> str:
        if not self.check:
            return self.title
        heading = f"{'New fault' if self.is_new else 'Mended'}: {self.title}"
        release = f", mended in {self.mended_in}" if self.mended_in else ""
        return f"{heading} ({' or '.join(self.bugs)}{release})" if self.bugs else heading

    def explains(self, difference: Difference) -> bool:
        """A misread or misfitted model changes all that follows. Other faults stay in place."""
        aspect = self.check.partition(".")[0]
        if self.check in _OF_THE_UNCERTAINTY:
            return difference.name in _UNCERTAINTY or difference.aspect == "report"
        if self.check == "fit.criteria":
            return difference.name in ("aic", "bic", "fit.criteria")
        if self.check == "fit.converged" and not self.bugs:
            return difference.name in ("fit.converged", "fit.warnings")
        if aspect == "script":
            return difference.aspect in ("script", "package")
        return aspect in ("read", "fit") or difference.aspect == aspect


UNKNOWN = Cause("No known bug explains these")


class Explainer:
    """Sorts changes by cause. A bug is named only where its check or its quantity shows it."""

    def __init__(self, old: Engine, new: Engine, records: Sequence[Record]) -> None:
        self._old, self._new, self._records = old, new, records

    def by_cause(self, changes: Sequence[Change]) -> dict[Cause, list[Change]]:
        """Each change, with those of its differences that the cause explains."""
        groups: dict[Cause, list[Change]] = defaultdict(list)
        for change in changes:
            left = change.differences
            for cause in dict.fromkeys(self._causes(change)):
                explained = tuple(filter(cause.explains, change.differences))
                if explained:
                    groups[cause].append(change._replace(differences=explained))
                    left = tuple(found for found in left if found not in explained)
            if left:
                groups[UNKNOWN].append(change._replace(differences=left))
        return groups

    def _causes(self, change: Change) -> Iterator[Cause]:
        for is_new in (False, True):
            having, free = (change.new, change.old) if is_new else (change.old, change.new)
            between = self._mended_between(change, is_new)
            names = {difference.name for difference in change.differences}
            if change.old.fit.status == change.new.fit.status:
                yield from (_of_upstream([bug], is_new) for bug in between if bug.quantity in names)
            for fault in _only_of(having, free):
                model = change.case.request().model
                alike = [bug for bug in between if bug.shows_as(fault, model)]
                if alike:
                    yield _of_upstream(alike, is_new)
                else:
                    yield self._of_ours(fault, change, is_new)

    def _mended_between(self, change: Change, is_new: bool) -> list[UpstreamBug]:
        """Upstream's bugs that the one engine is old enough to have, and the other may lack."""
        having, free = (self._new, self._old) if is_new else (self._old, self._new)
        if having.version is None:
            return []
        bugs = []
        for bug in upstream_bugs():
            is_of_this_build = bug.build != "wheel-windows" or change.build == bug.build
            if not (bug.mended and is_of_this_build and having.version < Version(bug.mended)):
                continue
            # A commit between two releases may have the next one's fixes.
            if not (free.is_release and free.version) or Version(bug.mended) <= free.version:
                bugs.append(bug)
        return bugs

    def _of_ours(self, fault: Fault, change: Change, is_new: bool) -> Cause:
        on_this_case, anywhere = [], []
        for record in self._records:
            alike = [w for w in (*record.listed, *record.observed) if w.is_of(fault)]
            if any(where.case == change.case.name for where in alike):
                on_this_case.append(record)
            # A check with no mark fails for many reasons, so it names no bug in another case.
            elif any(where.is_general or where.mark for where in alike):
                anywhere.append(record)
        records = on_this_case or anywhere
        if len(records) != 1:
            bugs = tuple(record.id for record in records)
            return Cause(capitalised(str(fault)), bugs, "", is_new, fault.check)
        (record,) = records
        mended_in = record.get("fixed_in") if record.status == "fixed" else ""
        return Cause(record.get("title"), (record.id,), mended_in, is_new, fault.check)


def _only_of(having: Side, free: Side) -> Iterator[Fault]:
    """The faults of one result that the other is shown not to have."""
    faults = [found.fault for found in having.objections]
    if having.checks.get(EXACT) == "failed":
        faults.append(_SHORTCUT)
    remaining = {found.fault for found in free.objections}
    for fault in dict.fromkeys(faults):
        was_checked = free.checks.get(fault.check, "skipped") != "skipped"
        stays = fault in remaining or (fault == _SHORTCUT and free.checks.get(EXACT) == "failed")
        if was_checked and not stays:
            yield fault


def _of_upstream(bugs: Sequence[UpstreamBug], is_new: bool) -> Cause:
    title = ", or: ".join(bug.title for bug in bugs)
    mended_in = " or ".join(dict.fromkeys(bug.mended for bug in bugs))
    return Cause(title, tuple(bug.name for bug in bugs), mended_in, is_new, bugs[0].check)
