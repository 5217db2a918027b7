"""Two builds side by side, over the bank and many seeded starts."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from harness.bank.cases import Bank
from harness.check.diff import REAL_GAIN
from harness.errors import EvidenceError, UsageError
from harness.report.console import say, table
from harness.report.reply import Reply
from harness.search.seeds import drawn
from harness.subjects.subject import Subject
from harness.suite.session import Session, is_strict
from harness.suite.suite import absent
from harness.values.finding import Case
from harness.values.fit import Fit, Request
from harness.values.outcome import Gap, Outcome
from harness.values.run import Run

_ROWS = (
    "reached the best optimum",
    "  without termcode 1",
    "false convergences",
    "iterations, where both reached it",
    "cases won",
    "cases lost",
)


class Tally(Struct, frozen=True):
    """How one build fared."""

    build: str
    fits: int
    reached: int  # the best optimum that any start found on either build
    false_convergences: int  # termcode 1, and a restart from there gains
    stopped_at_optimum: int  # reached it without termcode 1
    iterations: int  # over the starts from which both builds reached it
    won: tuple[str, ...]  # the cases in which more of its starts reached it


class BuildComparison(Struct, frozen=True):
    """Two tallies over the same starts."""

    cases: int
    starts: int
    seed: int
    tallies: tuple[Tally, ...]
    not_compared: tuple[str, ...]


class Trial(NamedTuple):
    """One start of one case, on one build."""

    case: str
    request: Request
    fit: Fit
    has_reached: bool  # the best optimum of its case


def compare(
    session: Session, names: Sequence[str], choices: Sequence[str], starts: int, seed: int
) -> Reply:
    """The first start of each case is the file's own."""
    if names[0] == names[1]:
        raise UsageError("compare needs two different builds")
    bank, subjects = Bank(session.workspace), session.subjects(names)
    loaded = [bank.load(name) for name in bank.select(choices)]
    cases = [case for case in loaded if _can_be_compared(case, subjects)]
    if not cases:
        raise EvidenceError("no case was selected that both can fit, with a free parameter")

    first, second = _trials(subjects, cases, starts, seed)
    tallies = (_tally(names[0], first, second, subjects), _tally(names[1], second, first, subjects))
    lacking = tuple(case.name for case in loaded if not case.model)
    result = BuildComparison(len(cases), starts, seed, tallies, lacking)

    unavailable = tuple(absent(case, "", named=bool(choices)) for case in loaded if case.gap)
    gaps = list(Run(findings=unavailable).outcome.gaps)
    for name, trials in zip(names, (first, second), strict=True):
        if not any(trial.fit.status == "ok" for trial in trials):
            reason = f"each fit is like: {trials[0].fit.in_words()}"
            gaps.append(Gap(f"nothing was compared on {name}", reason))
    outcome = Outcome(compared=len(cases), gaps=tuple(gaps), strict=is_strict(None))
    return Reply(lambda: asdict(result), lambda: _show(result), outcome)


def _can_be_compared(case: Case, subjects: Sequence[Subject]) -> bool:
    if not (case.model and case.model.seeds()):
        return False
    return all(subject.supports(case.request()) for subject in subjects)


def _trials(
    subjects: Sequence[Subject], cases: Sequence[Case], starts: int, seed: int
) -> list[list[Trial]]:
    """For each build, the same starts in the same order."""
    numbered = [(case, number) for case in cases for number in range(starts)]
    names = [case.name for case, _ in numbered]
    requests = [_start(case, number, seed) for case, number in numbered]
    # Standard errors are not compared, and the search's own cost nothing.
    quick = [request.with_settings(hessian="bfgs") for request in requests]
    if all(subject.supports(quick[0]) for subject in subjects):
        requests = quick
    columns = [subject.fit(requests) for subject in subjects]

    best = dict.fromkeys(names, -math.inf)
    for name, *fits in zip(names, *columns, strict=True):
        best[name] = max(best[name], *map(_loglik, fits))

    def trial(name: str, request: Request, fit: Fit) -> Trial:
        has_reached = fit.status == "ok" and _loglik(fit) >= best[name] - REAL_GAIN
        return Trial(name, request, fit, has_reached)

    return [list(map(trial, names, requests, fits)) for fits in columns]


def _tally(
    build: str, own: Sequence[Trial], others: Sequence[Trial], subjects: Sequence[Subject]
) -> Tally:
    reached = [trial for trial in own if trial.has_reached]
    doubtful = [(trial.request, trial.fit) for trial in own if not trial.has_reached]
    iterations = 0
    for trial, other in zip(own, others, strict=True):
        if trial.has_reached and other.has_reached:
            iterations += trial.fit.iterations or 0
    score = Counter(trial.case for trial in reached)
    other_score = Counter(trial.case for trial in others if trial.has_reached)
    return Tally(
        build=build,
        fits=len(own),
        reached=len(reached),
        false_convergences=_false_convergences(subjects, doubtful),
        stopped_at_optimum=sum(not trial.fit.converged for trial in reached),
        iterations=iterations,
        won=tuple(score - other_score),
    )


def _start(case: Case, number: int, seed: int) -> Request:
    own = case.request()
    return Request(drawn(own.model, seed * 10**6 + number), own.settings) if number else own


def _false_convergences(
    subjects: Sequence[Subject], doubtful: Sequence[tuple[Request, Fit]]
) -> int:
    """A lower local maximum is no false convergence, so both builds try to leave each point."""
    claims = [(request, fit) for request, fit in doubtful if fit.converged]
    restarts = [Request(r.model.seeded(fit.estimates), r.settings) for r, fit in claims]
    refits = zip(*(subject.fit(restarts) for subject in subjects), strict=True)
    left = sum(
        max(map(_loglik, pair)) > _loglik(fit) + REAL_GAIN
        for (_, fit), pair in zip(claims, refits, strict=True)
    )
    return left + sum(fit.status == "invalid" and fit.termcode == 1 for _, fit in doubtful)


def _loglik(fit: Fit) -> float:
    return -math.inf if fit.loglik is None else fit.loglik


def _show(result: BuildComparison) -> None:
    say(f"{result.cases} cases, {result.starts} starts each (seed {result.seed})", "bold")
    first, second = tallies = result.tallies
    columns = (_column(first, second), _column(second, first))
    table(["", first.build, second.build], zip(_ROWS, *columns, strict=True))
    for tally in tallies:
        for case in tally.won:
            say(f"{tally.build} wins {case}")


def _column(own: Tally, other: Tally) -> tuple[object, ...]:
    reached = f"{own.reached} of {own.fits}"
    counts = (own.stopped_at_optimum, own.false_convergences, own.iterations)
    return reached, *counts, len(own.won), len(other.won)
