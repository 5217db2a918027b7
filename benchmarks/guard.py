"""What the guard around the optimiser does to `hunt`'s random models, as the oracle judges it."""

import argparse
import math
import sys
from collections.abc import Sequence
from typing import NamedTuple

from harness.bank.workspace import SHIPPED
from harness.bugs.fix import fix_of, mended, with_needed_fixes
from harness.bugs.store import Store
from harness.check.bands import disturbed
from harness.check.diff import SAME_OPTIMUM
from harness.errors import HarnessError
from harness.formats.inp_writer import write_inp
from harness.oracle.all_checks import ask_oracle
from harness.oracle.review import GAIN_LIMIT
from harness.report.console import say, table
from harness.search.random_models import draw
from harness.subjects.subject import Subject
from harness.suite.session import Session, open_session
from harness.values.fit import OBSERVED, Fit, Request, Script
from harness.values.model import Model

GUARD = "BUG-8025"
BATCH = 50  # models; the engines take turns, so that the machine's load falls on both
# A whole request also forecasts, writes and refits, which would hide the cost of the guard.
TIMER = b"""
import pathlib, time, timeit, warnings
import fue

def seconds_to_fit(path):
    models = [fue.load(str(path))[1] for _ in range(3)]
    return min(timeit.timeit(model.fit, number=1, timer=time.thread_time) for model in models)

def observe():
    warnings.simplefilter("ignore")
    return {"seconds": sum(map(seconds_to_fit, pathlib.Path(__file__).parent.glob("*.inp")))}
"""


class Answer(NamedTuple):
    """What one engine made of one model."""

    loglik: float | None  # None where it gave no finite one
    exact_loglik: float | None  # the oracle's, at its estimates
    converged: bool  # by its own word
    false_convergence: bool
    other_loglik: float | None  # with other last bits in the data

    @property
    def stopped_short(self) -> bool:
        return self.loglik is not None and not self.converged

    @property
    def moves_with_last_bit(self) -> bool:
        if self.loglik is None or self.other_loglik is None:
            return self.loglik != self.other_loglik
        return abs(self.loglik - self.other_loglik) > GAIN_LIMIT


def engines(release: Session, all_fixes: bool) -> list[Subject]:
    """Without the fixes and with them. Both are built here, with one compiler and one GSL."""
    records = Store(release.workspace).records()
    fixes = with_needed_fixes(GUARD, records)
    if all_fixes:
        fixes = {record.id: fix for record in records if (fix := fix_of(record))}
    tree = release.source.tree()
    sources = map(release.source.with_tree, (tree, mended(tree, fixes)))
    return [release.with_engine(source).subject("wheel") for source in sources]


def answers(subject: Subject, requests: Sequence[Request]) -> list[Answer]:
    nudged = [disturbed(request, nudges=1)[-1] for request in requests]
    return list(map(judged, requests, subject.fit(requests), subject.fit(nudged)))


def judged(request: Request, fit: Fit, other: Fit) -> Answer:
    review = ask_oracle(request, fit)
    return Answer(
        loglik=fit.loglik,
        exact_loglik=review.exact_loglik,
        converged=fit.outputs.get("fit.converged") == "yes",
        false_convergence=any(found.kind == "false_convergence" for found in review.objections),
        other_loglik=other.loglik,
    )


def seconds_to_fit(subject: Subject, requests: Sequence[Request]) -> float:
    files = [(f"{r.model.name}.inp", write_inp(r.model).encode()) for r in requests]
    script = Script("timer.py", (("timer.py", TIMER), *files))
    (fit,) = subject.fit([Request(Model(()), script=script)])
    if fit.status != "observed":
        sys.exit(f"The fits could not be timed: {fit.in_words()}")
    return float(fit.outputs[OBSERVED + "seconds"][0])


def gain(before: Answer, after: Answer, exact: bool) -> float:
    """Other fixes change the engine's likelihood, and then only the exact one compares."""
    old, new = before.loglik, after.loglik
    if exact and before.exact_loglik is not None and after.exact_loglik is not None:
        old, new = before.exact_loglik, after.exact_loglik
    if old is None:
        return 0.0 if new is None else math.inf
    return -math.inf if new is None else new - old


def faults(results: Sequence[Answer]) -> dict[str, list[int]]:
    """The numbers of the models that show each."""
    marks = {
        "No answer": [r.loglik is None for r in results],
        "False convergences": [r.false_convergence for r in results],
        "Not converged": [r.stopped_short for r in results],
        "The data's last bit moves logL by over 0.05": [r.moves_with_last_bit for r in results],
    }
    return {name: numbers_of(found) for name, found in marks.items()}


def numbers_of(marks: Sequence[bool]) -> list[int]:
    return [number for number, mark in enumerate(marks) if mark]


def measure(
    subjects: Sequence[Subject], seed: int, count: int
) -> tuple[list[list[Answer]], list[float]]:
    """Each subject's answers, and its CPU time for the models that all of them fit."""
    results: list[list[Answer]] = [[] for _ in subjects]
    seconds = [0.0 for _ in subjects]
    for first in range(0, count, BATCH):
        numbers = range(first, min(first + BATCH, count))
        requests = {number: Request(draw(seed, number)) for number in numbers}
        for own, subject in zip(results, subjects, strict=True):
            own += answers(subject, list(requests.values()))
        fitted = [n for n in numbers if all(own[n].loglik is not None for own in results)]
        for place, subject in enumerate(subjects):
            seconds[place] += seconds_to_fit(subject, [requests[number] for number in fitted])
    return results, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--all-fixes", action="store_true", help="and not the guard alone")
    options = parser.parse_args()
    session = open_session(str(SHIPPED), None, "host", jobs=1)
    release = session.with_release(session.workspace.releases().pinned)
    with session.factory:
        subjects = engines(release, options.all_fixes)
        (before, after), seconds = measure(subjects, options.seed, options.models)

    gains = [gain(*pair, exact=options.all_fixes) for pair in zip(before, after, strict=True)]
    allowed = GAIN_LIMIT if options.all_fixes else SAME_OPTIMUM
    worse = numbers_of([change < -allowed for change in gains])
    old, new = faults(before), faults(after)
    rows: list[list[object]] = [[name, len(old[name]), len(new[name])] for name in old]
    rows.append(["logL higher by over 0.05", "", sum(change > GAIN_LIMIT for change in gains)])
    rows.append([f"Made worse by over {allowed:g}", "", len(worse)])
    rows.append(["CPU in Model.fit", 1, f"{seconds[1] / seconds[0]:.2f}"])
    name = "all fixes" if options.all_fixes else "the guard"
    table([f"{options.models} models of seed {options.seed}", release.source.label, name], rows)
    for fault, numbers in (new | {"Made worse": worse}).items():
        say(f"{fault}, with {name}: {' '.join(map(str, numbers)) or 'none'}")


if __name__ == "__main__":
    try:
        main()
    except HarnessError as error:
        sys.exit(str(error))
