"""Threads that never hold up Ctrl-C, unlike those of concurrent.futures."""

import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(work: Callable[[T], R], items: Iterable[T], jobs: int | None = None) -> list[R]:
    """The results in order. Work stops at the first error, which is raised."""
    pending = list(enumerate(items))[::-1]
    results: dict[int, R] = {}
    errors: dict[int, BaseException] = {}

    def serve() -> None:
        while not errors:
            try:
                index, item = pending.pop()
            except IndexError:
                return
            try:
                results[index] = work(item)
            except BaseException as error:
                errors[index] = error

    count = min(jobs or len(pending), len(pending))
    threads = [threading.Thread(target=serve, daemon=True) for _ in range(count)]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        pending.clear()
    if errors:
        raise errors[min(errors)]
    return [results[index] for index in sorted(results)]
