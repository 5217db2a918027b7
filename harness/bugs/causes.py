"""Sort what a run found by cause, so that each cause gets one record."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from harness.bugs.run_results import FailedResult
from harness.values.checks import BASELINE
from harness.values.fault import Fault, gravity


def by_objection(results: Sequence[FailedResult]) -> list[list[FailedResult]]:
    """One group for each objection of the oracle, with the changes that come with it."""
    groups: dict[Fault, list[FailedResult]] = defaultdict(list)
    for part in (part for result in results for part in _parts(result)):
        groups[part.fault].append(part)
    joined: list[list[FailedResult]] = []
    for fault in sorted(groups, key=lambda fault: (-len(_cases(groups[fault])), fault)):
        if wider := next((group for group in joined if _is_echo(groups[fault], group)), None):
            wider += groups[fault]
        else:
            joined.append(groups[fault])
    return sorted(joined, key=lambda group: gravity(group[0].fault.kind))


def by_change(results: Sequence[FailedResult]) -> list[list[FailedResult]]:
    """The results that drew no objection: one group for each new status, and one for the rest."""
    groups: dict[str, list[FailedResult]] = defaultdict(list)
    for result in sorted(results, key=lambda result: gravity(result.fault.kind)):
        if not any(where.is_objection for where in result.unexplained):
            groups[result.fault.mark if _has_new_status(result) else ""].append(result)
    return list(groups.values())


def may_follow_from(change: FailedResult, objection: FailedResult) -> bool:
    """Whether a change could be that objection's fault, where the oracle could not see it."""
    if change.status == "unsupported":
        return False
    same_aspect = change.fault.aspect == objection.fault.aspect
    return same_aspect and _has_new_status(change) == _has_new_status(objection)


def _has_new_status(result: FailedResult) -> bool:
    return any(found.quantity == "status" for found in result.unexcused)


def _parts(result: FailedResult) -> Iterator[FailedResult]:
    """Split a result by objection.

    A difference from the reference goes with the gravest. One from the baseline goes with each,
    since the result can become the baseline only when the last of their records is accepted.
    """
    changes = [where for where in result.unexplained if not where.is_objection]
    objections = [where for where in result.unexplained if where.is_objection]
    for objection in sorted(objections, key=lambda where: gravity(where.kind)):
        faults = (objection, *changes)
        found = [d for d in result.unexcused if any(where.is_of(d.fault) for where in faults)]
        yield replace(result, unexplained=faults, unexcused=tuple(found))
        changes = [where for where in changes if where.check == BASELINE]


def _is_echo(group: Sequence[FailedResult], wider: Sequence[FailedResult]) -> bool:
    """Two objections of one kind to much the same cases, such as to logL and to σ²."""
    fault, other = group[0].fault, wider[0].fault
    cases, more = _cases(group), _cases(wider)
    related = fault.aspect == other.aspect or fault.check == other.check
    return related and cases <= more and 2 * len(cases) >= len(more)


def _cases(results: Sequence[FailedResult]) -> set[str]:
    return {result.case for result in results}
