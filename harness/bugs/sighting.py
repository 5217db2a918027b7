"""What a run hands to the filing: directly, or through its JSON."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from harness import storage
from harness.errors import FileError
from harness.values.build import Provenance
from harness.values.finding import Difference, Kind, Pin, gravest
from harness.values.run import Run


class Sighting(Struct, frozen=True):
    """One result. Its fields are keys of `run --json`."""

    case: str
    build: str
    differences: tuple[Difference, ...]
    unexplained: tuple[Pin, ...]

    @property
    def kind(self) -> Kind:
        return gravest([difference.kind for difference in self.open_differences()])

    def open_differences(self) -> list[Difference]:
        """Those that no accepted record explains."""
        sources = {pin.against for pin in self.unexplained}
        return [difference for difference in self.differences if difference.against in sources]


class Sightings(Struct, frozen=True):
    results: tuple[Sighting, ...]
    builds: tuple[Provenance, ...]
    options: tuple[str, ...] = ()

    @classmethod
    def of(cls, run: Run) -> "Sightings":
        results = (
            Sighting(f.case.name, f.build, f.differences, f.unexplained) for f in run.findings
        )
        return cls(tuple(results), run.builds, run.options)


def load_sightings(paths: Sequence[Path]) -> list[Sightings]:
    """The results in `run --json` files, joined where they are of one engine."""
    by_engine: dict[str, Sightings] = {}
    for path in paths:
        seen = storage.parse_json(storage.read_stored(path), Sightings, path)
        if not seen.builds:
            raise FileError(path, None, "is not the result of a run: it names no build")
        earlier = by_engine.get(engine := seen.builds[0].engine_sha256, Sightings((), ()))
        builds = tuple(dict.fromkeys(earlier.builds + seen.builds))
        by_engine[engine] = Sightings(earlier.results + seen.results, builds, seen.options)
    return list(by_engine.values())
