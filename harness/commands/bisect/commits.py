"""Find the first bad commit, without checking any out."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from harness.errors import UsageError
from harness.toolchain.checkout import Checkout
from harness.toolchain.source import Source

_SEARCHED = 300  # commits, for the base


class Boundary(NamedTuple):
    """Where a fault comes in. With no bad commit, it is in the uncommitted edits."""

    bad: str | None
    skipped: int = 0  # commits just before the bad one that do not compile


def find_boundary(
    checkout: Checkout, tip: str, base: Source, is_bad: Callable[[Source], bool | None]
) -> Boundary | None:
    """None where no commit is good."""
    commits = checkout.history(tip)

    @cache
    def source(place: int) -> Source | None:
        try:
            return checkout.source_at(commits[place])
        except UsageError:  # from before the engine
            return None

    @cache
    def verdict(place: int) -> bool | None:
        return is_bad(state) if (state := source(place)) else None

    def is_base(place: int) -> bool:
        state = source(place)
        return bool(state and state.package_digest() == base.package_digest())

    # Commits older than the base differ from the baselines too, so the search must not pass it.
    oldest = next(filter(is_base, range(min(len(commits), _SEARCHED))), None)
    steps = [*(2**k - 1 for k in range(len(commits).bit_length())), len(commits) - 1]
    tried = (place for place in ([0, oldest] if oldest is not None else steps) if place >= 0)
    if (good := next((place for place in tried if verdict(place) is False), None)) is None:
        return None
    bad, unknown = -1, set[int]()
    while between := [place for place in range(bad + 1, good) if place not in unknown]:
        if verdict(middle := between[len(between) // 2]) is None:
            unknown.add(middle)
        else:
            bad, good = (middle, good) if verdict(middle) else (bad, middle)
    return Boundary(commits[bad] if bad >= 0 else None, good - bad - 1)
