"""Find the first bad commit, without checking any out."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from harness.errors import UsageError
from harness.toolchain.checkout import Checkout
from harness.toolchain.sdist_contents import in_its_sdist
from harness.toolchain.source import Source

UNCOMMITTED = "uncommitted edits"
SHALLOW = "this is a shallow clone, so git lacks the earlier commits"
UNSHALLOW = "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."
_SEARCHED_FOR_BASE = 300  # commits


class Blame(NamedTuple):
    """The first bad commit with its title, or else the reason why there is none."""

    commit: str | None
    title: str


class CommitSearch:
    """`is_bad` says whether a source shows the fault, or None if it does not compile."""

    def __init__(
        self, checkout: Checkout, base: Source, is_bad: Callable[[Source], bool | None]
    ) -> None:
        self._checkout, self._base, self._is_bad = checkout, base, is_bad
        self._source = cache(self._load)
        self._verdict = cache(self._test)

    def blame(self, tip: str) -> Blame:
        commits = self._checkout.history(tip)
        good = self._good_place(commits)
        if good is None:
            if self._checkout.is_shallow():
                return Blame(None, f"{SHALLOW}. {UNSHALLOW}")
            return Blame(None, "even the earliest commit of the engine fails")
        return self._first_bad(commits[:good]) or Blame(None, UNCOMMITTED)

    def _good_place(self, commits: Sequence[str]) -> int | None:
        """Commits older than the base differ from the baselines too, so the search stops there."""
        base = in_its_sdist(self._base)
        places = [*(2**k - 1 for k in range(len(commits).bit_length())), len(commits) - 1]
        for place, commit in enumerate(commits[:_SEARCHED_FOR_BASE]):
            source = self._source(commit)
            if source and in_its_sdist(source) == base:
                places = [0, place]
                break
        return next((p for p in places if commits and self._verdict(commits[p]) is False), None)

    def _first_bad(self, commits: Sequence[str]) -> Blame | None:
        """Bisect these commits, which are listed newest first and follow a good commit."""
        bad, good, untestable = -1, len(commits), set[int]()
        while between := [place for place in range(bad + 1, good) if place not in untestable]:
            middle = between[len(between) // 2]
            verdict = self._verdict(commits[middle])
            if verdict is None:
                untestable.add(middle)
            elif verdict:
                bad = middle
            else:
                good = middle
        if bad < 0:
            return None
        commit, title = commits[bad], self._checkout.title(commits[bad])
        skipped = good - bad - 1
        if skipped:
            return Blame(commit, f"{title} (or one of the {skipped} before, which do not compile)")
        return self._within_merge(commit, title)

    def _within_merge(self, commit: str, title: str) -> Blame:
        """A merge, such as a pull request's, usually brings its fault from the merged branch."""
        parents = self._checkout.parents(commit)
        for branch in parents[1:]:
            if not self._verdict(branch):
                continue
            commits = self._checkout.history(branch, since=parents[0])
            start = self._checkout.parents(commits[-1])[:1] if commits else []
            if start and self._verdict(start[0]) is False and (found := self._first_bad(commits)):
                return found
            why = "that branch fails from its start"
            if self._checkout.is_shallow():
                why = f"{SHALLOW}. {UNSHALLOW}"
            return Blame(commit, f"{title} (the fault comes from the merged branch, but {why})")
        if len(parents) > 1:
            return Blame(commit, f"{title} (a merge; no parent shows the fault alone)")
        return Blame(commit, title)

    def _load(self, commit: str) -> Source | None:
        try:
            return self._checkout.source_at(commit)
        except UsageError:  # the engine did not exist yet
            return None

    def _test(self, commit: str) -> bool | None:
        source = self._source(commit)
        return self._is_bad(source) if source else None
