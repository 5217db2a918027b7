"""One minimiser for anything that shows a fault. It only asks: is it still the same fault?"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import compress, islice
from typing import TypeVar

Value = TypeVar("Value", bound=Hashable)

BATCH = 16


def shrink(
    value: Value,
    candidates: Callable[[Value], Iterable[Value]],
    still: Callable[[list[Value]], Iterable[bool]],
    batch: int = BATCH,
) -> Value:
    """A value that shows the fault, and none of whose candidates does. `value` must show it.

    `candidates` gives simpler values, the boldest first. `still` answers for up to `batch` of
    them, and is read only as far as its first yes: as a generator, it does no spare work.
    """
    tried = {value}
    while True:
        fresh = (candidate for candidate in candidates(value) if candidate not in tried)
        while asked := list(dict.fromkeys(islice(fresh, batch))):
            simpler = list(islice(compress(asked, still(asked)), 1))
            if simpler:
                value = simpler[0]
                tried.update(asked[: asked.index(value) + 1])
                break
            tried.update(asked)
        else:
            return value


def without_a_run(places: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Without each half, then each quarter, and so on down to each item."""
    size = len(places)
    while size > 1:
        size = (size + 1) // 2
        for start in reversed(range(0, len(places), size)):
            yield places[:start] + places[start + size :]
