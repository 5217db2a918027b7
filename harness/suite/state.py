"""A process for each fit hides what one fit leaves behind for the next. This check shows it.

What runs before a case depends on that case alone, so its verdict does not depend on the others.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from harness.check.diff import diff
from harness.oracle.notes import Notes
from harness.subjects.subject import Subject
from harness.values.checks import STATE
from harness.values.fault import Difference
from harness.values.finding import Review
from harness.values.fit import Fit, Request
from harness.values.model import Coefficient, Factor, Input, Model

# A small model with many features, which leaves values behind where a case may set none.
_FORERUNNER = Request(
    Model(
        tuple(round(50 + t / 4 + 3 * math.sin(t) + 2 * math.sin(t * t), 2) for t in range(36)),
        period=4,
        first_period=2,
        first_year=1990,
        inputs=(Input("step", (Coefficient(0.1),), (Coefficient(0.3, free=False),), at=20),),
        ar=(Factor((Coefficient(0.2),)),),
        yearly_ar=(Factor((Coefficient(0.1, free=False),)),),
        ma=(Factor((Coefficient(0.3, free=False),)),),
        yearly_ma=(Factor((Coefficient(0.2, free=False),)),),
        fixed_ar=(Factor((Coefficient(-0.2, free=False),), 1.0),),
        fixed_ma=(Factor((Coefficient(-0.1, free=False),), 1.0),),
        mean=Coefficient(0.5, free=False),
        box_cox=0.0,
        differences=1,
        yearly_factors=(2,),
        scale=100.0,
    )
)


class FirstFit(NamedTuple):
    """A request, with the fit that it got in a process of its own."""

    request: Request
    alone: Fit


def check_state(subject: Subject, first_fits: Mapping[str, FirstFit]) -> dict[str, Review]:
    """Fit each request again, after a fixed model and after its own model with other data."""
    if not (first_fits and subject.keeps_state):
        return {}
    queues = {
        case: [_FORERUNNER, _with_other_data(subject, request), request]
        for case, (request, alone) in first_fits.items()
        if _leaves_a_process(alone)
    }
    later = _last_fits(subject, queues)
    # An engine that cannot fit the fixed model is checked without it.
    any_died = any(fit.ended_its_process for fit in later.values())
    if any_died and not _leaves_a_process(subject.fit([_FORERUNNER])[0]):
        queues = {case: queue[1:] for case, queue in queues.items()}
        later = _last_fits(subject, queues)
    # A death is not the fault of state if the copy with other data dies on its own too.
    died = [case for case, fit in later.items() if fit.ended_its_process]
    for case, copy in zip(died, subject.fit([queues[case][-2] for case in died]), strict=True):
        if copy.ended_its_process:
            del later[case]
    return {case: _review(first, later.get(case)) for case, first in first_fits.items()}


def _last_fits(subject: Subject, queues: Mapping[str, Sequence[Request]]) -> dict[str, Fit]:
    return dict(zip(queues, subject.fit_in_turn(list(queues.values())), strict=True))


def _review(first: FirstFit, later: Fit | None) -> Review:
    notes = Notes()
    check = notes.start(STATE)
    if later is None:
        check.skip("it ends its process even when it runs alone")
    elif found := _other_answers(first.alone, later):
        quantity = f"{found[0].quantity}, in a fit that follows others in one process"
        check.wrong(quantity, found[0].expected, found[0].observed, found[0].allowed)
    return notes.review()


def _other_answers(alone: Fit, later: Fit) -> list[Difference]:
    """It is right to give a warning only once in a process."""
    return [found for found in diff(alone, later) if not found.name.endswith("warnings")]


def _leaves_a_process(fit: Fit) -> bool:
    return not fit.ended_its_process and fit.status != "unsupported"


def _with_other_data(subject: Subject, request: Request) -> Request:
    if request.malformed:
        return request
    data = tuple(value * (1 + math.sin(t) / 1000) for t, value in enumerate(request.model.data))
    copy = Request(replace(request.model, data=data), request.settings)
    brief = copy.with_settings(max_iterations=2)  # its answer is not wanted
    return brief if subject.supports(brief) else copy
