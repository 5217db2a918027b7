"""The failures that accepted records expect."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from harness.values.fault import Fault
from harness.values.finding import ExpectedFailure


class KnownFaults:
    """Expected failures, by the result that they are in."""

    def __init__(self, entries: Iterable[ExpectedFailure] = ()) -> None:
        self.entries = list(entries)
        self.general = [entry for entry in self.entries if entry.where.is_general]
        self._by_result: dict[tuple[str, str], list[ExpectedFailure]] = defaultdict(list)
        for entry in self.entries:
            self._by_result[entry.where.result].append(entry)

    def on(self, case: str, build: str) -> list[ExpectedFailure]:
        return self._by_result.get((case, build), [])

    def everywhere(self, fault: Fault) -> tuple[str, ...]:
        """The records that expect this fault in every case."""
        return bugs_of(entry for entry in self.general if entry.where.is_of(fault))

    def anywhere(self, fault: Fault, builds: Collection[str]) -> tuple[str, ...]:
        """The records that expect this fault in some case on these builds."""
        on_builds = (entry for entry in self.entries if entry.where.build in builds)
        return bugs_of(entry for entry in on_builds if entry.where.is_of(fault))


def bugs_of(entries: Iterable[ExpectedFailure]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(entry.bug for entry in entries))
