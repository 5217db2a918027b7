"""Two builds side by side, over the bank and many seeded starts."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import asdict

from harness.bank.cases import Bank
from harness.check.optima import REAL_GAIN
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


def compare(
    session: Session, names: Sequence[str], choices: Sequence[str], starts: int, seed: int
) -> Reply:
    """The first start of each case is the file's own."""
    if names[0] == names[1]:
        raise UsageError("compare needs two different builds")
    bank, subjects = Bank(session.workspace), session.subjects(names)
    loaded = [bank.load(name) for name in bank.select(choices)]
    cases = [case for case in loaded if case.model and case.model.seeds()]
    if not (cases := [c for c in cases if all(s.supports(c.request()) for s in subjects)]):
        raise EvidenceError("no case was selected that both can fit, with a free parameter")
    requests = [_start(case, number, seed) for case in cases for number in range(starts)]
    # Standard errors are not compared, and the search's own cost nothing.
    quick = [request.with_settings(hessian="bfgs") for request in requests]
    requests = quick if all(subject.supports(quick[0]) for subject in subjects) else requests
    columns = [subject.fit(requests) for subject in subjects]
    rows = [range(index * starts, (index + 1) * starts) for index in range(len(cases))]
    best = [max(_loglik(fits[i]) for fits in columns for i in row) for row in rows]
    reached = [
        [
            fit.status == "ok" and _loglik(fit) >= best[i // starts] - REAL_GAIN
            for i, fit in enumerate(fits)
        ]
        for fits in columns
    ]
    both = [all(pair) for pair in zip(*reached, strict=True)]
    scores = [[sum(own[i] for i in row) for row in rows] for own in reached]
    tallies = []
    for side, (fits, own) in enumerate(zip(columns, reached, strict=True)):
        doubtful = [(r, f) for r, f, good in zip(requests, fits, own, strict=True) if not good]
        leads = zip(cases, scores[side], scores[1 - side], strict=True)
        tallies.append(
            Tally(
                build=names[side],
                fits=len(fits),
                reached=sum(own),
                false_convergences=_false_convergences(subjects, doubtful),
                stopped_at_optimum=sum(
                    g and not f.converged for f, g in zip(fits, own, strict=True)
                ),
                iterations=sum(f.iterations or 0 for f, g in zip(fits, both, strict=True) if g),
                won=tuple(case.name for case, mine, theirs in leads if mine > theirs),
            )
        )
    lacking = tuple(case.name for case in loaded if not case.model)
    result = BuildComparison(len(cases), starts, seed, tuple(tallies), lacking)
    gaps = list(
        Run(findings=tuple(absent(c, "", bool(choices)) for c in loaded if c.gap)).outcome.gaps
    )
    for name, fits in zip(names, columns, strict=True):
        if not any(fit.status == "ok" for fit in fits):
            gaps.append(
                Gap(f"nothing was compared on {name}", f"each fit is like: {fits[0].in_words()}")
            )
    outcome = Outcome(compared=len(cases), gaps=tuple(gaps), strict=is_strict(None))
    return Reply(lambda: asdict(result), lambda: _show(result), outcome)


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
    return -float("inf") if fit.loglik is None else fit.loglik


def _show(result: BuildComparison) -> None:
    say(f"{result.cases} cases, {result.starts} starts each (seed {result.seed})", "bold")
    tallies = result.tallies
    rows: list[list[object]] = [
        ["reached the best optimum", *(f"{t.reached} of {t.fits}" for t in tallies)],
        ["  without termcode 1", *(t.stopped_at_optimum for t in tallies)],
        ["false convergences", *(t.false_convergences for t in tallies)],
        ["iterations, where both reached it", *(t.iterations for t in tallies)],
        ["cases won", *(len(t.won) for t in tallies)],
        ["cases lost", *(len(t.won) for t in reversed(tallies))],
    ]
    table(["", *(tally.build for tally in tallies)], rows)
    for tally in tallies:
        for case in tally.won:
            say(f"{tally.build} wins {case}")
