"""All the work of a run as one queue of steps, with the quickest and most telling first."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.bank.workspace import is_a_sequence
from harness.errors import CompileError, EvidenceError
from harness.parallel import as_they_finish
from harness.subjects.subject import Progress, Subject
from harness.suite.session import Recipe
from harness.values.finding import Case, Finding

# The oracle reviews each result that has changed, and that takes far longer than the fit. So a
# fault that changes most results is found soonest in a small sample.
_SAMPLE = 12
_LARGEST_STEP = 250
# A step fits on every core, but compiles, imports and judges on one. A few at once fill the gaps.
_STEPS_AT_ONCE = 3

Judge = Callable[[Subject, Sequence[Case]], list[Finding]]


class Step(NamedTuple):
    """Some cases on one build."""

    recipe: Recipe
    cases: Sequence[Case]


def steps_in_order(
    recipes: Sequence[Recipe], cases: Sequence[Case], edited: Collection[str]
) -> list[Step]:
    """The models on each build in turn, and then the scripts, which are slower.

    `edited` names the builds whose source is not that of their baselines. All their steps come
    first, since the others will find nothing unless the machine has changed.
    """
    models = list(_parts_of_models([case for case in cases if not case.script]))
    scripts = _parts_of_scripts(cases)
    steps = [Step(recipe, part) for recipe in recipes for part in models]
    steps += [Step(recipe, part) for recipe in recipes for part in scripts]
    return sorted(steps, key=lambda step: step.recipe.name not in edited)


def _parts_of_models(models: list[Case]) -> Iterator[list[Case]]:
    stride = len(models) // _SAMPLE
    if stride > 2:
        yield models[::stride]
        del models[::stride]
    for first in range(0, len(models), _LARGEST_STEP):
        yield models[first : first + _LARGEST_STEP]


def _parts_of_scripts(cases: Sequence[Case]) -> list[list[Case]]:
    """Each list of libraries has a driver of its own, so these parts can run side by side."""
    by_libraries = defaultdict(list)
    # A sequence takes longest. If it started last, it would end the run alone on one core.
    for case in sorted(cases, key=lambda case: not is_a_sequence(case.name)):
        if case.script:
            by_libraries[case.script.dependencies].append(case)
    return [by_libraries[libraries] for libraries in sorted(by_libraries)]


@dataclass
class Done:
    """What the steps gave. A build has either a subject or an error."""

    subjects: dict[str, Subject] = field(default_factory=dict)
    errors: dict[str, EvidenceError] = field(default_factory=dict)
    findings: dict[tuple[str, str], Finding] = field(default_factory=dict)  # by case and build
    has_stopped: bool = False  # before the last step


class Queue:
    """Works through steps. `give_up` stands in for `judge` on a build that hangs."""

    def __init__(
        self, build: Callable[[Recipe], Subject], judge: Judge, give_up: Judge, progress: Progress
    ) -> None:
        self._build, self._judge, self._give_up = build, judge, give_up
        self._progress = progress
        self._building: dict[str, threading.Lock] = {}
        self._built: dict[str, Subject | EvidenceError] = {}
        self._hanging: set[str] = set()
        self._announced: set[str] = set()

    def work_through(self, steps: Sequence[Step], stop_at_failure: bool) -> Done:
        done = Done()
        with (
            self._progress.task("parts of the run", len(steps)) as advance,
            closing(as_they_finish(self._take, steps, _STEPS_AT_ONCE)) as finished,
        ):
            for number, (name, findings) in enumerate(finished, 1):
                advance()
                built = self._built[name]
                if isinstance(built, EvidenceError):
                    done.subjects.pop(name, None)
                    done.errors[name] = built
                else:
                    done.subjects[name] = built
                    done.findings.update((finding.result, finding) for finding in findings)
                if number == len(steps):
                    break
                failures = [finding for finding in findings if finding.failed]
                if stop_at_failure and (failures or isinstance(built, CompileError)):
                    self._progress.mute()  # the steps under way end only with their sandboxes
                    done.has_stopped = True
                    break
                self._announce(name, failures)
        return done

    def _take(self, step: Step) -> tuple[str, list[Finding]]:
        name, subject = step.recipe.name, self._subject(step.recipe)
        if isinstance(subject, EvidenceError):
            return name, []
        if name in self._hanging:
            return name, self._give_up(subject, step.cases)
        try:
            findings = self._judge(subject, step.cases)
        except EvidenceError as error:
            self._built[name] = error
            return name, []
        if any(_was_given_up(finding) for finding in findings):
            self._hanging.add(name)
        return name, findings

    def _subject(self, recipe: Recipe) -> Subject | EvidenceError:
        with self._building.setdefault(recipe.name, threading.Lock()):
            if recipe.name not in self._built:
                try:
                    self._built[recipe.name] = self._build(recipe)
                except EvidenceError as error:
                    self._built[recipe.name] = error
        return self._built[recipe.name]

    def _announce(self, build: str, failures: Sequence[Finding]) -> None:
        """Each build's first regression, since the report waits for the last step."""
        regressions = [f for f in failures if f.verdict == "regression" and f.unexcused]
        if regressions and build not in self._announced:
            self._announced.add(build)
            first = regressions[0]
            where = f"{first.case.name} ({first.unexcused[0].quantity_in_words()})"
            self._progress.announce(f"{build} differs, first in {where}")


def _was_given_up(finding: Finding) -> bool:
    """Whether it has an input, and yet was not fitted."""
    return finding.case.model is not None and finding.fit is None
