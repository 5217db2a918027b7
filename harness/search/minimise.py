"""One minimiser for anything that shows a fault. It only asks: is it still the same fault?"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import compress, islice
from typing import TypeVar

Value = TypeVar("Value", bound=Hashable)
Item = TypeVar("Item")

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
            if simpler := list(islice(compress(asked, still(asked)), 1)):
                value = simpler[0]
                tried.update(asked[: asked.index(value) + 1])
                break
            tried.update(asked)
        else:
            return value


def smallest_subset(
    items: Sequence[Item],
    still: Callable[[list[tuple[Item, ...]]], Iterable[bool]],
    batch: int = BATCH,
) -> tuple[Item, ...]:
    """Delta debugging: items, in order, that show the fault and of which none can be spared.

    All the items together must show it. The empty set is taken not to, and is never asked about.
    """

    def chosen(places: tuple[int, ...]) -> tuple[Item, ...]:
        return tuple(items[place] for place in places)

    def ask(subsets: list[tuple[int, ...]]) -> Iterable[bool]:
        return still([chosen(places) for places in subsets])

    return chosen(shrink(tuple(range(len(items))), without_a_run, ask, batch))


def without_a_run(places: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Without each half, then each quarter, and so on down to each item."""
    size = len(places)
    while size > 1:
        size = (size + 1) // 2
        for start in reversed(range(0, len(places), size)):
            yield places[:start] + places[start + size :]
