"""Fit random models in batches, and keep one example of each fault."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.commands.hunt.deadline import Deadline
from harness.commands.hunt.examiner import Examiner, ModelFault, ModelResult
from harness.search.examples import Answer, shrunk
from harness.search.random_models import draw
from harness.subjects.subject import Progress
from harness.values.fault import Fault
from harness.values.model import Model

_FIRST_BATCH, _LARGEST_BATCH = 8, 128
_FITS_FOR_NEW, _FITS_FOR_KNOWN = 2000, 100  # to shrink one find
_SEARCH_SHARE = 0.8  # of --seconds; the rest is for shrinking


class Extent(NamedTuple):
    """Which models are tried: a number of them, or as many as fit into `seconds`."""

    seed: int
    models: int | None
    seconds: float | None = None
    sequences: int | None = 0  # after the models; None for as many as fit into `seconds`


@dataclass
class Find:
    """One fault, either explained by a record or not, with its smallest example."""

    shown: ModelFault
    model: Model
    bugs: tuple[str, ...]
    count: int = 0  # of models
    builds: set[str] = field(default_factory=set)


@dataclass
class ModelSearch:
    """It keeps only counts and one model for each find, so its memory does not grow."""

    examiner: Examiner
    progress: Progress
    tried: int = 0
    tally: Counter[str] = field(default_factory=Counter)  # of models
    skipped: Counter[str] = field(default_factory=Counter)  # models, by the code of the check
    abandoned: range = range(0)  # the models that were being fitted when the time ran out
    all_shrunk: bool = False
    _finds: dict[tuple[Fault, bool], Find] = field(default_factory=dict)
    _deadline: Deadline = field(default_factory=Deadline)

    @property
    def finds(self) -> list[Find]:
        """The unexplained first, then the commonest. They are valid after an interruption too."""
        return sorted(self._finds.values(), key=lambda find: (bool(find.bugs), -find.count))

    def run(self, extent: Extent) -> None:
        if extent.seconds:
            self._deadline = Deadline(extent.seconds)
        with self.progress.task("models", extent.models, quiet=True) as advance:
            for numbers in _batches(extent):
                models = [draw(extent.seed, number) for number in numbers]
                try:
                    results = self._examine(self.examiner, models)
                except TimeoutError:
                    self.abandoned = numbers
                    return
                for model, result in zip(models, results, strict=True):
                    self._note(model, result)
                    advance()
                if self.tally["not run"]:
                    break
        with self.progress.task("shrinking", len(self._finds), quiet=True) as advance:
            for find in self.finds:
                try:
                    self._shrink(find)
                except TimeoutError:
                    return
                advance()
        self.all_shrunk = True

    def _examine(self, examiner: Examiner, models: Sequence[Model]) -> list[ModelResult]:
        return self._deadline.wait_for(lambda: examiner.examine(models))

    def _note(self, model: Model, result: ModelResult) -> None:
        statuses = {fit.status for fit in result.fits.values()}
        if len(result.fits) < len(self.examiner.subjects):
            self.tally["not run"] += 1
        if not result.fits:
            return
        self.tried += 1
        self.tally["unfitted"] += statuses <= {"refused", "unsupported"}
        if "ok" in statuses:
            self.skipped.update(sorted(result.skipped))
        keys = set()
        for shown in result.faults:
            bugs = self.examiner.explaining(shown)
            key = (shown.fault, bool(bugs))
            keys.add(key)
            find = self._finds.setdefault(key, Find(shown, model, bugs))
            find.builds.update(shown.builds)
            if _size(model) < _size(find.model):
                find.shown, find.model, find.bugs = shown, model, bugs
        for key in keys:
            self._finds[key].count += 1

    def _shrink(self, find: Find) -> None:
        """Each step is stored in `find` at once, so that an interruption loses none."""
        wanted = find.shown
        examiner = self.examiner.looking_for(wanted)

        def same_fault(result: ModelResult) -> ModelFault | None:
            alike = (s for s in result.faults if (s.fault, s.new) == (wanted.fault, wanted.new))
            return next(alike, None)

        def ask(models: list[Model]) -> list[Answer]:
            results = self._examine(examiner, models)
            for model, result in zip(models, results, strict=True):
                shown = same_fault(result)
                if shown:  # the minimiser also takes the first
                    find.model, find.shown = model, shown
                    break
            return [(bool(same_fault(result)), [*result.fits.values()]) for result in results]

        fits = _FITS_FOR_KNOWN if find.bugs else _FITS_FOR_NEW
        shrunk(find.model, ask, fits, examiner.subjects[0].pace.timeout)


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
            models_left = (_SEARCH_SHARE * extent.seconds - spent) * start / spent
            size = min(size, int(models_left / 2))  # models differ widely in their cost
