"""Known wrong formulas, which we call slips. Each fails a check of its own.

A result that is wrong only by slips is still compared, to the last digit, with what they give. So
the record of a slip excuses no other value, and hides no other fault.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations

from harness.oracle.notes import Notes, Value

Slips = frozenset[str]
Mismatch = tuple[str, Value, Value, float]  # the quantity, ours, theirs, and what is allowed

LEVEL_UNITS = "level_units"  # the standard error of a level is left on the Box–Cox scale
PERCENT = "percent"  # a change in per cent is 100 times the change on the Box–Cox scale
FIRST_YEAR = "first_year"  # a change is given since a date before the first observation


def unexplained(
    notes: Notes, possible: Sequence[str], compare: Callable[[Slips], Mismatch | None]
) -> Mismatch | None:
    """None if some set of slips, perhaps empty, explains a forecast. Each is then judged.

    `compare` says how the forecast misses the one that a set of slips gives.
    """
    compare = cache(compare)
    for size in range(len(possible), -1, -1):
        for made in map(frozenset, combinations(possible, size)):
            if not compare(made):
                for slip in possible:
                    _judge(notes, slip, slip in made, compare(made ^ {slip}))
                return None
    return compare(frozenset(possible))


def _judge(notes: Notes, slip: str, is_made: bool, otherwise: Mismatch | None) -> None:
    """A slip that would change nothing here neither passes nor fails."""
    if not otherwise:
        return
    check = notes.start(f"forecast.{slip}")
    has_failed = any(found.check == check.code for found in notes.objections)
    if is_made and not has_failed:
        check.wrong(*otherwise)
