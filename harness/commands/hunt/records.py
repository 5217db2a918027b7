"""Which accepted records explain a sighting."""

from collections import defaultdict

from harness.bank.workspace import Workspace
from harness.bugs.store import Store
from harness.commands.hunt.sightings import DISAGREEMENT, Sighting
from harness.values.finding import Known, Pin


class Records:
    """The pins of accepted records, by build."""

    def __init__(self, workspace: Workspace) -> None:
        self._pins: dict[str, list[Known]] = defaultdict(list)
        for (_, build), known in Store(workspace).known().items():
            self._pins[build] += known
        builds = workspace.builds(workspace.build_names())
        self._cores = [build.name for build in builds if build.subject == "core"]
        self._without_core = {build.name for build in builds if not build.extension}

    def explaining(self, sighting: Sighting) -> tuple[str, ...]:
        """Those of its own builds, or else those of the core, whose faults come and go with
        the arithmetic."""
        if sighting.new:
            return ()
        kin = () if self._without_core >= {*sighting.builds} else self._cores
        for builds in (sighting.builds, kin):
            known = (entry for build in builds for entry in self._pins[build])
            if bugs := {entry.bug for entry in known if _is_of(entry.pin, sighting)}:
                return tuple(sorted(bugs))
        return ()


def _is_of(pin: Pin, sighting: Sighting) -> bool:
    fault = sighting.fault
    if fault == DISAGREEMENT:  # a pin shows it as a convergence away from a preserved run's
        apart = pin.kind in ("lower_optimum", "higher_optimum")
        return pin.against == "reference" and pin.termcode == 1 and apart
    if pin.against != "oracle" or pin.aspect != fault.aspect:
        return False
    if pin.mark:
        return (pin.kind, pin.mark) == (fault.kind, fault.mark)
    return pin.kind in (None, fault.kind) and pin.status == sighting.status  # an old pin
