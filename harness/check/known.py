"""The faults that accepted records pin."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from harness.values.fault import Fault
from harness.values.finding import Known


class KnownFaults:
    """Pins, by the result that they describe."""

    def __init__(self, entries: Iterable[Known] = ()) -> None:
        self.entries = list(entries)
        self.general = [entry for entry in self.entries if entry.pin.is_general]
        self._by_result: dict[tuple[str, str], list[Known]] = defaultdict(list)
        for entry in self.entries:
            self._by_result[entry.pin.case, entry.pin.build].append(entry)

    def on(self, case: str, build: str) -> list[Known]:
        return self._by_result.get((case, build), [])

    def everywhere(self, fault: Fault) -> tuple[str, ...]:
        """The records that pin this fault for every case."""
        return bugs_of(entry for entry in self.general if entry.pin.is_of(fault))

    def anywhere(self, fault: Fault, builds: Collection[str]) -> tuple[str, ...]:
        """The records that pin this fault for some case on these builds."""
        return bugs_of(e for e in self.entries if e.pin.build in builds and e.pin.is_of(fault))


def bugs_of(entries: Iterable[Known]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(entry.bug for entry in entries))
