"""Run random sequences of fits and of calls, and keep the shortest example of each fault."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, count, islice
from typing import TypeVar

import msgspec

from harness.check.known import bugs_of
from harness.commands.hunt import reproductions
from harness.commands.hunt.deadline import Deadline
from harness.commands.hunt.examiner import Examiner
from harness.commands.hunt.reproductions import Reproduction
from harness.search.fit_sequences import Turn, draw_fits
from harness.search.minimise import shrink, without_a_run
from harness.search.random_sequences import FINDINGS, calls_case, case_of_statements, fits_case
from harness.subjects.subject import Progress, Subject
from harness.suite.measure import judge_alone
from harness.suite.sequences import able_to_follow, departures, fitted_alone
from harness.values.checks import NAMED_CHECK_CODE, STATE
from harness.values.fault import Difference
from harness.values.finding import Case
from harness.values.fit import OBSERVED, Fit

T = TypeVar("T")
_MOST_TRIES, _BATCH = 400, 8  # to shrink one find


@dataclass
class SequenceFind:
    """One failed check, either explained by a record or not."""

    shown: Difference
    subject: Subject
    case: Case  # the first that showed it
    bugs: tuple[str, ...]
    example: Reproduction | None = None
    count: int = 0  # of sequences
    builds: set[str] = field(default_factory=set)


@dataclass
class SequenceSearch:
    """Each build runs the kind of sequence that it supports."""

    examiner: Examiner
    progress: Progress
    tried: int = 0
    unchecked: int = 0  # sequences whose check was skipped on some build
    ran_out_of_time: bool = False
    _finds: dict[tuple[str, bool], SequenceFind] = field(default_factory=dict)
    _deadline: Deadline = field(default_factory=Deadline)

    @property
    def finds(self) -> list[SequenceFind]:
        return sorted(self._finds.values(), key=lambda find: (bool(find.bugs), -find.count))

    def run(self, seed: int, sequences: int | None, seconds: float | None) -> None:
        """Of `seconds`, half are kept for shrinking."""
        began = time.monotonic()
        self._deadline = Deadline(seconds)
        try:
            with self.progress.task("sequences", sequences, quiet=True) as advance:
                for number in islice(count(), sequences):
                    if seconds is not None and time.monotonic() > began + seconds / 2:
                        break
                    self._try(seed, number)
                    advance()
            with self.progress.task("shrinking", len(self._finds), quiet=True) as advance:
                for find in self.finds:
                    if not find.bugs:  # a record has an example already
                        self._deadline.wait_for(partial(_shrink, find))
                    advance()
        except TimeoutError:
            self.ran_out_of_time = True

    def _try(self, seed: int, number: int) -> None:
        keys, was_skipped = set(), False
        for subject in self.examiner.subjects:
            case = fits_case(seed, number)
            if not subject.supports(case.request()):
                case = calls_case(seed, number)
            failed, is_whole = self._deadline.wait_for(partial(self._failures, subject, case))
            was_skipped |= not is_whole
            also_in_base = failed
            if failed and subject.name in self.examiner.bases:
                base = self.examiner.bases[subject.name]
                also_in_base, _ = self._deadline.wait_for(partial(self._failures, base, case))
            for check, shown in failed.items():
                bugs = self._expecting(check, subject) if check in also_in_base else ()
                key = (check, bool(bugs))
                find = self._finds.setdefault(key, SequenceFind(shown, subject, case, bugs))
                find.builds.add(subject.name)
                keys.add(key)
        for key in keys:
            self._finds[key].count += 1
        self.tried += 1
        self.unchecked += was_skipped

    def _failures(self, subject: Subject, case: Case) -> tuple[dict[str, Difference], bool]:
        """By their checks, and whether the sequence ran. Faults of a single fit are left out."""
        (finding,) = judge_alone(subject, [case], self.examiner.known)
        failed = {found.check: found for found in finding.unexcused}
        if case.script:
            return failed, True
        of_state = {check: found for check, found in failed.items() if check == STATE}
        return of_state, finding.checks.get(STATE) in ("passed", "failed")

    def _expecting(self, check: str, subject: Subject) -> tuple[str, ...]:
        """The mark of a sequence of fits is its own, so a record is matched by the check alone."""
        if not (check == STATE or check.startswith(NAMED_CHECK_CODE)):
            return ()
        builds = (subject.name, *self.examiner.related_builds[subject.name])
        entries = (entry for entry in self.examiner.known.entries if entry.where.check == check)
        return bugs_of(entry for entry in entries if entry.where.build in builds)


def _shrink(find: SequenceFind) -> None:
    if find.case.script:
        _shrink_calls(find)
    else:
        _shrink_fits(find)


def _shrink_calls(find: SequenceFind) -> None:
    rule = find.shown.check.removeprefix(NAMED_CHECK_CODE)

    def show_it(cases: list[Case]) -> Iterator[bool]:
        for fit in _as_they_are_read(find.subject, cases):
            returned = str(fit.outputs.get(OBSERVED + FINDINGS, "{}"))
            found = msgspec.json.decode(returned, type=dict[str, Reproduction])
            find.example = found.get(rule, find.example)
            yield rule in found

    def still(candidates: list[list[str]]) -> Iterator[bool]:
        return show_it([case_of_statements(find.case.name, some) for some in candidates])

    if any(show_it([find.case])) and find.example:
        statements = find.example.history
        if statements[-1:] != (find.example.statement,):
            statements += (find.example.statement,)
        _shortest(statements, still)


def _as_they_are_read(subject: Subject, cases: Sequence[Case]) -> Iterator[Fit]:
    """One case for each core at a time, since the first that shows the fault ends the reading."""
    jobs = subject.pace.jobs
    for first in range(0, len(cases), jobs):
        yield from subject.fit([case.request() for case in cases[first : first + jobs]])


def _shrink_fits(find: SequenceFind) -> None:
    assert find.case.settings.sequence is not None
    drawn = draw_fits(find.case.request(), find.case.settings.sequence)
    alone = fitted_alone(find.subject, drawn)
    turns = able_to_follow(drawn, alone)

    def still(candidates: list[list[Turn]]) -> Iterator[bool]:
        for some in candidates:
            found = departures(find.subject, some, alone)
            if found:
                so_far = some[: found[0].place + 1]
                find.example = reproductions.of_fits([turn.request for turn in so_far])
            yield bool(found)

    if any(still([turns])):
        _shortest(turns, still)


def _shortest(steps: Sequence[T], still: Callable[[list[list[T]]], Iterator[bool]]) -> None:
    """`still` keeps each better example at once, so that an interruption loses none."""
    tries_left = _MOST_TRIES

    def candidates(places: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        # Most faults need only the first steps, which make the models, and the last few.
        lasts = [last for last in (2, 4, 8, 32, 64) if 2 + last < len(places)]
        ends = [places[:2] + places[-last:] for last in lasts]
        for shorter in chain(ends, without_a_run(places)):
            if tries_left > 0:
                yield shorter

    def ask(batch: list[tuple[int, ...]]) -> Iterator[bool]:
        nonlocal tries_left
        tries_left -= len(batch)
        return still([_at(steps, places) for places in batch])

    shrink(tuple(range(len(steps))), candidates, ask, _BATCH)


def _at(steps: Sequence[T], places: Sequence[int]) -> list[T]:
    return [steps[place] for place in places]
