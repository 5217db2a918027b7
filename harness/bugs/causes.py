"""Sort what a run found by cause, so that each cause gets one record."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from harness.bugs.run_results import FailedResult
from harness.values.checks import BASELINE
from harness.values.fault import Fault, gravity

# Each works on the result of those before it.
_STAGES = ("engine", "read", "fit", "forecast", "rewrite", "report")


def by_objection(results: Sequence[FailedResult]) -> list[list[FailedResult]]:
    """One group for each first objection, with the objections and changes that follow from it."""
    groups: dict[Fault, list[FailedResult]] = defaultdict(list)
    for part in (part for result in results for part in _parts(result)):
        groups[part.fault].append(part)
    joined: list[list[FailedResult]] = []
    for fault in sorted(groups, key=lambda fault: (_stage(fault), -len(groups[fault]), fault)):
        cause = next((group for group in joined if _follows(groups[fault], group)), None)
        if cause:
            cause += groups[fault]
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
    is_downstream = _stage(objection.fault) < _stage(change.fault)
    is_related = is_downstream or change.fault.aspect == objection.fault.aspect
    return is_related and _has_new_status(change) == _has_new_status(objection)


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


def _stage(fault: Fault) -> int:
    """Its place among the stages. Other aspects stand alone, and come last."""
    runs_another_engine = (fault.check, fault.mark) == ("package.engine", "")
    name = "engine" if runs_another_engine else fault.aspect
    return _STAGES.index(name) if name in _STAGES else len(_STAGES)


def _follows(group: Sequence[FailedResult], earlier: Sequence[FailedResult]) -> bool:
    """Whether most of the cases with this objection fail an earlier check too."""
    fault, other = group[0].fault, earlier[0].fault
    # A script goes through every stage, so any fault of the models may be its cause. Another
    # script's crash says nothing of it.
    is_of_models = not all(result.is_of_a_script for result in earlier)
    if fault.aspect == "script" and is_of_models and _stage(other) < len(_STAGES):
        return True
    are_stages = max(_stage(fault), _stage(other)) < len(_STAGES)
    cases = _cases(group)
    most_fail_both = 2 * len(cases & _cases(earlier)) > len(cases)
    return most_fail_both and (are_stages or fault.aspect == other.aspect)


def _cases(results: Sequence[FailedResult]) -> set[str]:
    return {result.case for result in results}
