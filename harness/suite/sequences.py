"""A process for each fit hides what one fit leaves for the next. A sequence of fits shows it."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.check.diff import diff
from harness.oracle.notes import Notes
from harness.search.fit_sequences import Turn, draw_fits
from harness.subjects.hangs import NOT_RUN, was_not_run
from harness.subjects.subject import Subject
from harness.values.checks import STATE
from harness.values.fault import Difference
from harness.values.finding import Review
from harness.values.fit import Fit, Request


class Departure(NamedTuple):
    """A turn that gives another answer than in a process of its own."""

    place: int
    difference: Difference


def check_sequence(subject: Subject, request: Request, fit: Fit, seed: int) -> Review:
    """`fit` is that of the request, and tells how long its neighbours may take."""
    notes = Notes()
    check = notes.start(STATE)
    drawn = draw_fits(request, seed)
    alone = fitted_alone(subject.impatient([fit]), drawn)
    turns = able_to_follow(drawn, alone)
    found = departures(subject, turns, alone)
    if found:
        place, first = found[0]
        feature = turns[place].feature
        quantity = f"{first.quantity}, in fit {place + 1} of one process, after changing {feature}"
        # With the count in its mark, a record of one fault does not excuse a later one.
        mark = f"{len(found)} fit(s), from a change of {feature}"
        check.wrong(quantity, first.expected, first.observed, first.allowed, mark=mark)
    elif any(map(was_not_run, alone.values())):
        check.skip(NOT_RUN)
    elif drawn[0] not in turns:
        check.skip("its model gives no answer even when it runs alone")
    return notes.review()


def fitted_alone(subject: Subject, turns: Sequence[Turn]) -> dict[Request, Fit]:
    requests = list(dict.fromkeys(turn.request for turn in turns))
    answers = subject.fit_in_turn([[request] for request in requests])
    return {request: fit for request, (fit,) in zip(requests, answers, strict=True)}


def able_to_follow(turns: Sequence[Turn], alone: dict[Request, Fit]) -> list[Turn]:
    """Without the fits that end their process even alone, which would hide all later ones."""
    return [turn for turn in turns if not alone[turn.request].ended_its_process]


def departures(
    subject: Subject, turns: Sequence[Turn], alone: dict[Request, Fit]
) -> list[Departure]:
    if not turns:
        return []
    (fits,) = subject.fit_in_turn([[turn.request for turn in turns]])
    found = []
    for place, fit in enumerate(fits):
        differences = diff(alone[turns[place].request], fit)
        if differences:
            found.append(Departure(place, differences[0]))
    return found
