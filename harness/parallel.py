"""Work on threads that never hold up Ctrl-C, unlike those of concurrent.futures."""

from collections.abc import Callable, Generator, Sequence
from multiprocessing import TimeoutError as PoolTimeoutError
from multiprocessing.pool import ThreadPool
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(work: Callable[[T], R], items: Sequence[T], jobs: int | None = None) -> list[R]:
    """The results in order. Work stops at the first error, which is raised."""
    with ThreadPool(max(1, min(jobs or len(items), len(items)))) as pool:
        return list(pool.imap(work, items))


def as_they_finish(
    work: Callable[[T], R], items: Sequence[T], jobs: int
) -> Generator[R, None, None]:
    """Work starts in the order of the items. Once this is closed, no more is started."""
    with ThreadPool(max(1, min(jobs, len(items)))) as pool:
        yield from pool.imap_unordered(work, items)


def within(seconds: float, work: Callable[[], R]) -> R:
    """Raises TimeoutError, and leaves the work behind, if it takes longer than that."""
    with ThreadPool(1) as pool:
        try:
            return pool.apply_async(work).get(max(seconds, 0))
        except PoolTimeoutError as error:
            raise TimeoutError from error
