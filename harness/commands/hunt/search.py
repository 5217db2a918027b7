"""Fit random models in batches, and keep one example of each fault."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.commands.hunt.examples import Answer, shrunk
from harness.commands.hunt.sightings import Lookout, Sighting
from harness.search.random_models import draw
from harness.subjects.subject import Progress
from harness.values.fault import Fault
from harness.values.model import Model

_FIRST_BATCH, _LARGEST_BATCH = 8, 128
_FITS_FOR_NEW, _FITS_FOR_KNOWN = 2000, 100  # to shrink one find


class Extent(NamedTuple):
    """Which models are tried. With `seconds`, their number is open."""

    seed: int
    models: int | None
    seconds: float | None = None


@dataclass
class Find:
    """One fault, either explained or not, with its smallest example."""

    sighting: Sighting
    model: Model
    bugs: tuple[str, ...]
    count: int = 0  # of models
    builds: set[str] = field(default_factory=set)


@dataclass
class Search:
    """It keeps counts and one model for each find, so its memory does not grow."""

    lookout: Lookout
    progress: Progress
    tried: int = 0
    tally: Counter[str] = field(default_factory=Counter)  # of models
    finds: dict[tuple[Fault, bool], Find] = field(default_factory=dict)

    def run(self, extent: Extent) -> list[Find]:
        """The unexplained first, then the commonest."""
        with self.progress.task("models", extent.models, quiet=True) as advance:
            for numbers in _batches(extent):
                models = [draw(extent.seed, number) for number in numbers]
                for model, seen in zip(models, self.lookout.look(models), strict=True):
                    statuses = {fit.status for fit in seen.fits.values()}
                    self.tried += 1
                    self.tally["unfitted"] += statuses <= {"refused", "unsupported"}
                    self.tally["unchecked"] += seen.unchecked and "ok" in statuses
                    self._note(model, seen.sightings)
                    advance()
        finds = sorted(self.finds.values(), key=lambda find: (bool(find.bugs), -find.count))
        with self.progress.task("shrinking", len(finds), quiet=True) as advance:
            for find in finds:
                self._shrink(find)
                advance()
        return finds

    def _note(self, model: Model, sightings: list[Sighting]) -> None:
        shown = set()
        for sighting in sightings:
            bugs = self.lookout.explaining(sighting)
            shown.add(key := (sighting.fault, bool(bugs)))
            find = self.finds.setdefault(key, Find(sighting, model, bugs))
            find.builds.update(sighting.builds)
            if _size(model) < _size(find.model):
                find.sighting, find.model, find.bugs = sighting, model, bugs
        for key in shown:
            self.finds[key].count += 1

    def _shrink(self, find: Find) -> None:
        wanted = find.sighting
        lookout = self.lookout.looking_for(wanted)
        shown = {find.model: wanted}

        def is_same(sighting: Sighting) -> bool:
            return (sighting.fault, sighting.new) == (wanted.fault, wanted.new)

        def ask(models: list[Model]) -> list[Answer]:
            seen = lookout.look(models)
            for model, one in zip(models, seen, strict=True):
                shown.update((model, s) for s in filter(is_same, one.sightings))
            return [(m in shown, [*s.fits.values()]) for m, s in zip(models, seen, strict=True)]

        fits = _FITS_FOR_KNOWN if find.bugs else _FITS_FOR_NEW
        find.model = shrunk(find.model, ask, fits, lookout.subjects[0].pace.timeout)
        find.sighting = shown[find.model]


def _size(model: Model) -> int:
    return len(model.data) * (1 + len(model.seeds()))


def _batches(extent: Extent) -> Iterator[range]:
    start, size, began = 0, _FIRST_BATCH, time.monotonic()
    while size > 0:
        end = min(start + size, extent.models or start + size)
        yield range(start, end)
        start, size = end, 0 if end == extent.models else min(2 * size, _LARGEST_BATCH)
        if extent.seconds:
            spent = time.monotonic() - began
            size = min(size, int((extent.seconds - spent) * start / spent))
