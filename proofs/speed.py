"""Is any fit much slower? Each figure is CPU time, beside that of the unpatched engine."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

from harness.search.examples import save
from harness.search.random_models import draw
from harness.subjects.subject import Subject
from harness.values.fit import Fit, Request
from harness.values.model import OPERATORS, Model
from proofs.patches import Engines, Findings, Patch

LIMIT_FOR_ONE, LIMIT_FOR_ALL = 5.0, 2.0
_NOISE_SECONDS = 0.02
_RETIMINGS = 2
_LONG, _MOST_FREE = 2000, 5
# Each has a loop of its own over the observations, which a patch could make quadratic.
_FEATURES = ("delta", "easter", "regressor", "ar", "ma", "yearly_ma", "fixed_ma")


class Timings:
    """The times of the same requests on two engines."""

    def __init__(self, unpatched: Subject, patched: Subject) -> None:
        self._subjects = unpatched, patched
        self._requests: list[Request] = []
        self._before = self._after = 0.0

    def add(self, request: Request, before: Fit, after: Fit) -> list[str]:
        """A fault, if this one is much slower. A fit that ended early says nothing of speed."""
        if not before.status == after.status == "ok":
            return []
        old, new = before.cpu_seconds, after.cpu_seconds
        for _ in range(_RETIMINGS):  # other work on the machine can only make a time longer
            if _is_much_slower(old, new):
                (before,), (after,) = (subject.fit([request]) for subject in self._subjects)
                old, new = min(old, before.cpu_seconds), min(new, after.cpu_seconds)
        self._requests.append(request)
        self._before += old
        self._after += new
        if not _is_much_slower(old, new):
            return []
        return [f"{len(request.model.data)} observations take {new:.2g} s of CPU, for {old:.2g} s"]

    def conclude(self, found: Findings) -> None:
        if not self._before:
            return
        old, new = self._before, self._after
        if _are_slower(old, new):  # the unpatched engine may have been timed on a quieter machine
            old, new = (self._seconds_on(subject) for subject in self._subjects)
        words = f"{new / old:.1f} times the CPU on {self._subjects[0].name}"
        (found.faults if _are_slower(old, new) else found.notes).append(words)

    def _seconds_on(self, subject: Subject) -> float:
        return sum(fit.cpu_seconds for fit in subject.fit(self._requests))


def _are_slower(old: float, new: float) -> bool:
    return new > LIMIT_FOR_ALL * old + _NOISE_SECONDS


def _is_much_slower(old: float, new: float) -> bool:
    return new > LIMIT_FOR_ONE * old + _NOISE_SECONDS


class LongSeries:
    """They are only timed, since the oracle would take far longer than the engine."""

    def __init__(self, engines: Engines, seed: int, out: Path) -> None:
        self.engines, self.seed, self.out = engines, seed, out

    @cached_property
    def requests(self) -> Sequence[Request]:
        return [
            Request(draw(self.seed, number, _LONG, partial(_is_small_with, feature)))
            for number, feature in enumerate(_FEATURES)
        ]

    def __call__(self, patch: Patch) -> Findings | None:
        builds = self.engines.builds_for(patch, ["sse2", "wheel"])
        found = Findings()
        for build in builds:
            unpatched, patched = self.engines.unpatched(build), self.engines.patched(patch, build)
            timings = Timings(unpatched, patched)
            fits = unpatched.fit(self.requests), patched.fit(self.requests)
            for request, before, after in zip(self.requests, *fits, strict=True):
                faults = timings.add(request, before, after)
                if after.ended_its_process and not before.ended_its_process:
                    faults.append(after.in_words())
                if faults:
                    file = save(request.model, self.out, f"long {request.model.name}")
                    found.faults.append(f"{file} on {build}: {'; '.join(faults)}")
            timings.conclude(found)
            if found.faults:
                break
        return found if builds else None


def _is_small_with(feature: str, model: Model) -> bool:
    present: set[str] = {operator for operator in OPERATORS if model.factors(operator)}
    for entry in model.inputs:
        present.add(entry.kind)
        if entry.delta:
            present.add("delta")
    return feature in present and len(model.seeds()) <= _MOST_FREE
