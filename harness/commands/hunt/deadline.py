"""When a search must give up the work that it is waiting for."""

import time
from collections.abc import Callable
from typing import TypeVar

from harness.parallel import within

T = TypeVar("T")
_GRACE_SECONDS = 2.0  # so that even the shortest search can finish its first batch


class Deadline:
    """So many seconds from now, and a little more. Without seconds, it never comes."""

    def __init__(self, seconds: float | None = None) -> None:
        self._end = None if seconds is None else time.monotonic() + seconds + _GRACE_SECONDS

    def wait_for(self, work: Callable[[], T]) -> T:
        """Raises TimeoutError if the deadline comes first."""
        if self._end is None:
            return work()
        return within(self._end - time.monotonic(), work)
