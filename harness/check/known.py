"""The failures that accepted records expect."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from harness.values.fault import Fault
from harness.values.finding import ExpectedFailure


class KnownFaults:
    """Expected failures, by the result that they are in.

    `on_record` gives all that is known, also of other banks. That excuses nothing, and only helps
    to name a fault.
    """

    def __init__(
        self,
        entries: Iterable[ExpectedFailure] = (),
        on_record: Callable[[], list[ExpectedFailure]] | None = None,
    ) -> None:
        self.entries = list(entries)
        self.on_record = on_record or (lambda: self.entries)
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
        return _showing(self.entries, fault, builds)

    def similar(self, fault: Fault, builds: Collection[str]) -> tuple[str, ...]:
        """As `anywhere`, with the records of other banks."""
        return _showing(self.on_record(), fault, builds)


def _showing(
    entries: Iterable[ExpectedFailure], fault: Fault, builds: Collection[str]
) -> tuple[str, ...]:
    on_builds = (entry for entry in entries if entry.where.build in builds)
    return bugs_of(entry for entry in on_builds if entry.where.is_of(fault))


def bugs_of(entries: Iterable[ExpectedFailure]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(entry.bug for entry in entries))
