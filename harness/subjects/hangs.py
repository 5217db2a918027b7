"""When to give up on an engine that hangs, since each hung fit costs the whole time limit."""

from harness.values.fit import Fit

MOST_IN_A_ROW = 3
NOT_RUN = f"not run, because {MOST_IN_A_ROW} fits in a row had exceeded the time limit"
GIVEN_UP = Fit("timeout", NOT_RUN, was_run=False)


class Hangs:
    """The requests that exceeded the time limit, by their places in one batch."""

    def __init__(self) -> None:
        self._places: set[int] = set()
        self.too_many = False

    def add(self, place: int) -> None:
        self._places.add(place)
        for first in range(place - MOST_IN_A_ROW + 1, place + 1):
            if self._places.issuperset(range(first, first + MOST_IN_A_ROW)):
                self.too_many = True


def was_not_run(fit: Fit | None) -> bool:
    return fit is not None and not fit.was_run
