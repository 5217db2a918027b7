"""What the C and the Python share: which statements differ, and what shows that one was tested.

gcov and coverage.py count lines. So they measure a copy of each changed file, which is laid out
with a line for each statement, and one for each outcome of a changed condition.
"""

import textwrap
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, Protocol

from harness.subjects.measured import Spot
from harness.suite.coverage import Coverage, Texts
from harness.values.run import Place

# The indices of some statements, each with those that stand in its place in the other text.
Chosen = dict[int, range]
_SHOWN_WIDTH = 60


class Layout(Protocol):
    """Some changes, in texts that are laid out for measuring."""

    @property
    def texts(self) -> Texts: ...

    def untested(self, coverage: Coverage) -> list[Place]: ...


class Goal(NamedTuple):
    """A place is tested once one of its witnesses was executed."""

    place: Place
    witnesses: frozenset[Spot]
    # A condition that is never evaluated is not listed, since what keeps it from that is.
    other_outcome: Spot | None = None

    def is_missed(self, executed: set[Spot]) -> bool:
        if self.other_outcome and self.other_outcome not in executed:
            return False
        return self.witnesses.isdisjoint(executed)


def missed(goals: Iterable[Goal], coverage: Coverage) -> list[Place]:
    return [goal.place for goal in goals if goal.is_missed(coverage.executed)]


def both_outcomes(file: str, line: int, condition: str, true: int, false: int) -> list[Goal]:
    """`true` and `false` are the lines of the laid-out text that run for each outcome."""
    never_true = Place(file, line, branch=f"{quoted(condition)} was never true")
    never_false = Place(file, line, branch=f"{quoted(condition)} was never false")
    return [
        Goal(never_true, frozenset({(file, true)}), (file, false)),
        Goal(never_false, frozenset({(file, false)}), (file, true)),
    ]


def quoted(code: str) -> str:
    return f"`{textwrap.shorten(code, _SHOWN_WIDTH, placeholder=' …')}`"


def differing(before: Sequence[str], after: Sequence[str]) -> tuple[Chosen, Chosen]:
    """The deleted and the added items. One that was replaced counts only as added."""
    deleted: Chosen = {}
    added: Chosen = {}
    for tag, *ends in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if tag == "equal":
            continue
        old, new = range(*ends[:2]), range(*ends[2:])
        added |= dict.fromkeys(new, old)
        if len(old) > len(new):
            deleted |= dict.fromkeys(old, new)
    return deleted, added
