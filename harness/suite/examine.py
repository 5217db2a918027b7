"""All that can be said against a fit without a baseline."""

from collections.abc import Sequence

from msgspec.structs import replace

from harness.check.change import differences
from harness.oracle.opinion import ask_oracle
from harness.subjects.subject import Subject
from harness.values.fault import Difference
from harness.values.finding import Review
from harness.values.fit import Fit, Request

_IN_TURN = "a fit that follows another in one process"


def examine(subject: Subject, requests: Sequence[Request], fits: Sequence[Fit]) -> list[Review]:
    later = state_objections(subject, requests, fits)
    reviews = (ask_oracle(request, fit) for request, fit in zip(requests, fits, strict=True))
    return [with_state(review, later.get(place)) for place, review in enumerate(reviews)]


def state_objections(
    subject: Subject, requests: Sequence[Request], fits: Sequence[Fit]
) -> dict[int, Difference]:
    """By place. A process for each fit hides what one fit leaves behind for the next."""
    places = [
        i for i, f in enumerate(fits) if not f.ended_its_process and f.status != "unsupported"
    ]
    found = {}
    for turn, later in subject.fit_in_turn([requests[place] for place in places]).items():
        place = places[turn]
        for d in differences(requests[place].model, fits[place], later)[:1]:
            quantity = f"{d.quantity}, in {_IN_TURN}"
            values = (d.expected, d.observed, d.allowed)
            found[place] = Difference(
                "oracle", "wrong_value", quantity, *values, "memory", _IN_TURN
            )
    return found


def with_state(review: Review, objection: Difference | None) -> Review:
    """The review with this objection in place of any that it had about state."""
    kept = (*(d for d in review.objections if d.mark != _IN_TURN), *filter(None, [objection]))
    return review if kept == review.objections else replace(review, objections=kept)
