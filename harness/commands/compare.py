"""Two builds side by side, over the bank and many seeded starts."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from harness.bank.cases import Bank
from harness.check.optima import REAL_GAIN
from harness.errors import EvidenceError
from harness.search.seeds import drawn
from harness.subjects.lab import Engine, Lab
from harness.suite.session import Session
from harness.values.finding import Case
from harness.values.fit import Fit, Request


class Tally(Struct, frozen=True):
    build: str
    fits: int
    reached: int  # the best optimum that any start found on either build
    false_convergences: int  # termcode 1, and a restart from there gains
    stopped_at_optimum: int  # reached it without termcode 1
    iterations: int  # over the starts from which both builds reached it
    won: tuple[str, ...]  # the cases in which more of its starts reached it


class Comparison(Struct, frozen=True):
    cases: int
    starts: int
    seed: int
    tallies: tuple[Tally, ...]
    not_compared: tuple[str, ...]


def compare(
    session: Session, names: Sequence[str], choices: Sequence[str], starts: int, seed: int
) -> Comparison:
    """The first start of each case is the file's own."""
    bank, lab = Bank(session.workspace), session.lab
    loaded = [bank.load(name) for name in bank.select(choices)]
    if not (cases := [case for case in loaded if case.model and case.model.seeds()]):
        raise EvidenceError("no case was selected that has an input and a free parameter")
    engines = session.engines([session.workspace.build(name) for name in names])
    requests = [_start(case, number, seed) for case in cases for number in range(starts)]
    columns = [lab.fit(engine, requests) for engine in engines]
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
                false_convergences=_false_convergences(lab, engines, doubtful),
                stopped_at_optimum=sum(
                    g and not f.converged for f, g in zip(fits, own, strict=True)
                ),
                iterations=sum(f.iterations or 0 for f, g in zip(fits, both, strict=True) if g),
                won=tuple(case.name for case, mine, theirs in leads if mine > theirs),
            )
        )
    absent = tuple(case.name for case in loaded if not case.model)
    return Comparison(len(cases), starts, seed, tuple(tallies), absent)


def _start(case: Case, number: int, seed: int) -> Request:
    # Standard errors are not compared, and the search's own cost nothing.
    own = case.request().with_settings(hessian="bfgs")
    return replace(own, model=drawn(own.model, seed * 10**6 + number)) if number else own


def _false_convergences(
    lab: Lab, engines: Sequence[Engine], doubtful: Sequence[tuple[Request, Fit]]
) -> int:
    """A lower local maximum is no false convergence, so both builds try to leave each point."""
    claims = [(request, fit) for request, fit in doubtful if fit.converged]
    restarts = [replace(r, model=r.model.seeded(fit.estimates)) for r, fit in claims]
    refits = zip(*(lab.fit(engine, restarts) for engine in engines), strict=True)
    left = sum(
        max(map(_loglik, pair)) > _loglik(fit) + REAL_GAIN
        for (_, fit), pair in zip(claims, refits, strict=True)
    )
    return left + sum(fit.status == "invalid" and fit.termcode == 1 for _, fit in doubtful)


def _loglik(fit: Fit) -> float:
    return -float("inf") if fit.loglik is None else fit.loglik
