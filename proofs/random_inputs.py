"""Fresh random models and sequences, without a patch and with it.

The unpatched engine is run and reviewed once. The oracle sees only those results that differ.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count, islice
from pathlib import Path

from msgspec.structs import replace

from harness.check.diff import diff
from harness.check.evidence import Evidence
from harness.oracle.all_checks import ask_oracle
from harness.search.edge_models import draw_any
from harness.search.examples import save
from harness.search.random_sequences import calls_case, fits_case
from harness.suite.measure import measure
from harness.values.finding import Case
from harness.values.fit import Fit
from harness.values.model import Model
from proofs.changes import objections_to_change, rounding_explains
from proofs.hunting import Hunter
from proofs.patches import Engines, Findings, Patch
from proofs.speed import Timings

_BATCH = 50  # models; a patch is rejected after the first batch that speaks against it
_MODELS_FOR_A_SEQUENCE = 100
# The Python engine is about a hundred times slower, so it gets few models, and small ones.
_PYTHON_SHARE, _MOST_OBSERVATIONS, _MOST_FREE = 0.1, 60, 3


class RandomInputs:
    """The same inputs for every patch."""

    def __init__(self, engines: Engines, seed: int, models: int, out: Path) -> None:
        self.engines, self.seed, self.count = engines, seed, models
        self.out = out  # for the models that speak against a patch
        self._unpatched: dict[tuple[str, str], Evidence] = {}

    def models(self, patch: Patch) -> Findings | None:
        builds = self.engines.builds_for(patch, ["sse2", "wheel", "sanitized", "python"])
        found = Findings()
        for build in builds:
            if not found.faults:
                self._try_models(patch, build, found)
        return found if builds else None

    def sequences(self, patch: Patch) -> Findings | None:
        """Of fits for the core, and of calls for the package."""
        builds = self.engines.builds_for(patch, ["sse2", "wheel"])
        numbers = range(max(1, self.count // _MODELS_FOR_A_SEQUENCE))
        found = Findings()
        for build in builds:
            case_of = fits_case if self.engines.is_core(build) else calls_case
            cases = [case_of(self.seed, number) for number in numbers]
            results = measure(self.engines.patched(patch, build), cases, {}, thorough=True)
            hunter = Hunter(self.engines, patch, build)
            for before, after in zip(self._before(build, cases), results, strict=True):
                faults = hunter.faults_in(before, after)
                found.faults += [f"{before.case.name} on {build}: {fault}" for fault in faults]
            found.notes.append(f"{len(cases)} on {build}, {hunter.own_faults} with its fault")
        return found if builds else None

    def _try_models(self, patch: Patch, build: str, found: Findings) -> None:
        unpatched, patched = self.engines.unpatched(build), self.engines.patched(patch, build)
        hunter, timings = Hunter(self.engines, patch, build), Timings(unpatched, patched)
        cases = self._small_models if build == "python" else self._models
        tried = changed = by_rounding = 0
        while tried < len(cases) and not found.faults:
            batch = cases[tried : tried + _BATCH]
            tried += len(batch)
            fits = patched.fit([case.request() for case in batch])
            for before, fit in zip(self._before(build, batch), fits, strict=True):
                after = _reviewed(fit, before)
                changed += bool(diff(before.fit, fit))
                faults = hunter.faults_in(before, after)
                faults += timings.add(before.case.request(), before.fit, fit)
                known = hunter.shown_by(before)
                objections = dict(objections_to_change(before, after, hunter.claimed, known))
                unexplained = [
                    words
                    for aspect, words in objections.items()
                    if not rounding_explains(unpatched, before, fit, aspect)
                ]
                by_rounding += bool(objections) and not unexplained
                faults += unexplained[:1]
                if faults:
                    file = save(before.case.request().model, self.out, before.case.name)
                    found.faults.append(f"{file} on {build}: {'; '.join(faults)}")
        counts = {
            "changed": changed,
            "had its fault": hunter.own_faults,
            "left to rounding": by_rounding,
            "left to other records": hunter.left_to_others,
        }
        words = ", ".join(f"{number} {what}" for what, number in counts.items() if number)
        found.notes.append(f"{tried} on {build}: {words or 'none changed'}")
        timings.conclude(found)

    def _drawn(self) -> Iterator[Model]:
        return (draw_any(self.seed, number) for number in count())

    @cached_property
    def _models(self) -> list[Case]:
        return [Case(model.name, model) for model in islice(self._drawn(), self.count)]

    @cached_property
    def _small_models(self) -> list[Case]:
        wanted = max(1, round(_PYTHON_SHARE * self.count))
        small = islice(filter(_is_small, self._drawn()), wanted)
        return [Case(model.name, model) for model in small]

    def _before(self, build: str, cases: Sequence[Case]) -> list[Evidence]:
        missing = [case for case in cases if (build, case.name) not in self._unpatched]
        for evidence in measure(self.engines.unpatched(build), missing, {}, thorough=True):
            self._unpatched[build, evidence.case.name] = evidence
        return [self._unpatched[build, case.name] for case in cases]


def _is_small(model: Model) -> bool:
    return len(model.data) <= _MOST_OBSERVATIONS and len(model.seeds()) <= _MOST_FREE


def _reviewed(fit: Fit, before: Evidence) -> Evidence:
    """Every bit counts here, and also what the package gave that is no part of a result."""
    if replace(fit, cpu_seconds=0.0) == replace(before.fit, cpu_seconds=0.0):
        return before
    return replace(before, fit=fit, review=ask_oracle(before.case.request(), fit))
