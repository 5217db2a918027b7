"""Each quantity that moved from its baseline, and whether the oracle confirms its new values."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from harness.check.better_or_worse import is_confirmed
from harness.report.faults import size
from harness.values.fault import Difference
from harness.values.finding import Finding


class Moved(NamedTuple):
    """One quantity, in every result in which it moved."""

    name: str
    moves: list[tuple[Finding, Difference]]

    @property
    def findings(self) -> list[Finding]:
        return [finding for finding, _ in self.moves]

    @property
    def largest(self) -> tuple[Finding, Difference]:
        return max(self.moves, key=lambda move: size(move[1]))

    @property
    def confirmed(self) -> int:
        return sum(is_confirmed(finding, difference) for finding, difference in self.moves)

    @property
    def confirmation(self) -> str:
        if self.confirmed == len(self.moves):
            return "confirmed by the oracle"
        if self.confirmed:
            return f"confirmed by the oracle in {self.confirmed} of {len(self.moves)} results"
        return "NOT confirmed by the oracle"


def moved_quantities(findings: Sequence[Finding]) -> list[Moved]:
    """Those that the oracle never confirms come last, where they are seen."""
    by_name = defaultdict(list)
    for finding in findings:
        for difference in finding.against("baseline"):
            by_name[difference.name].append((finding, difference))
    return sorted((Moved(*entry) for entry in by_name.items()), key=lambda m: not m.confirmed)
