"""From a red run to the lines: each independent cause, with its commit and its hunks."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct

from harness.bank.workspace import DEFAULT_BUILDS
from harness.commands.bisect.bench import Bench
from harness.commands.bisect.commits import Boundary, find_boundary
from harness.commands.bisect.hunks import Hunks, Patch
from harness.errors import CompileError, EvidenceError
from harness.search.minimise import shrink
from harness.suite.lineage import own_source
from harness.suite.session import Session
from harness.suite.suite import Suite
from harness.toolchain.checkout import EDITED
from harness.toolchain.source import CORE, Source
from harness.values.fault import KIND_WORDS, Fault
from harness.values.finding import Case, Finding

_MOST_CAUSES = 8
_MOST_PIECES = 60


class Change(Struct, frozen=True):
    """A hunk, at its line in the bad source."""

    file: str
    line: int
    function: str | None
    diff: list[str]


class Cause(Struct, frozen=True):
    """The smallest change that gives one fault."""

    fault: str
    case: str
    build: str
    commit: str | None
    title: str
    hunks: list[Change]
    cases: list[str]  # all that show the fault


class Search:
    """Takes each cause out as it is found, until what is left passes."""

    def __init__(self, session: Session, cases: Sequence[str], step: Callable[[], None]) -> None:
        self._session, self._cases, self._step = session, cases, step
        self._own: Source | None = None
        with contextlib.suppress(EvidenceError):  # git may know a good commit all the same
            self._own = own_source(session)
        self._patch: Patch | None = None
        self._left: Hunks = ()
        self.causes: list[Cause] = []
        self.tried: list[str] = []
        self.unfinished = ""

    def run(self, build: str | None) -> None:
        for name in [build] if build else self._builds():
            recipe = self._session.workspace.build(name)
            suite = Suite(self._session, [recipe], self._cases)
            self.tried.append(name)
            self._exhaust(Bench(suite, recipe, self._own))

    def _builds(self) -> Iterator[str]:
        """The quickest first. Once one has failed, only the package can add a cause."""
        yield from (name for name in (*DEFAULT_BUILDS, "sanitized") if not self.causes)
        beyond_core = any(not hunk.file.startswith(CORE) for hunk in self._left)
        if self._session.source.has_package and (beyond_core or not self.causes):
            yield "wheel"

    def _exhaust(self, bench: Bench) -> None:
        while not self._patch or self._left:
            source = self._patch.applied(self._left) if self._patch else self._session.source
            try:
                failures = bench.failures(source, bench.suite.cases)
            except CompileError:
                if not self.causes:
                    raise
                self.unfinished = "the other hunks do not compile without these"
                return
            if not failures:
                return
            if len(self.causes) == _MOST_CAUSES:
                self.unfinished = f"the search ends after {_MOST_CAUSES} causes"
                return
            self.causes.append(self._explain(bench, failures))

    def _explain(self, bench: Bench, failures: Sequence[Finding]) -> Cause:
        ranks = list(KIND_WORDS)
        witness, fault = min(
            ((finding, fault) for finding in failures for fault in bench.faults(finding)),
            key=lambda pair: (ranks.index(pair[1].kind), len(pair[0].case.content or b"")),
        )
        cases = [witness.case]
        if fault.aspect == "memory" and not self._shows(bench, self._session.source, cases, fault):
            cases = bench.suite.cases  # it needs the fits before it
        boundary = self._boundary(bench, cases, fault)
        if not self._patch:
            if not (good := self._own or (boundary and boundary.good)):
                raise EvidenceError(
                    "there is no good engine to compare with",
                    "The baselines' own engine is neither in the cache nor in git's history.",
                )
            self._patch = Patch(good, self._session.source)
            self._left = self._patch.hunks
        patch = self._patch
        if self._shows(bench, patch.applied(()), cases, fault):
            raise EvidenceError(
                f"{witness.case.name} fails on {witness.build} with the baselines' own engine too",
                "So no hunk is the cause. See what `fue-harness run -v` says of it.",
            )

        def still(sets: list[Hunks]) -> Iterator[bool]:
            return (self._shows(bench, patch.applied(hunks), cases, fault) for hunks in sets)

        guilty = shrink(self._left, patch.smaller, still)
        self._left = tuple(hunk for hunk in self._left if hunk not in guilty)
        pieces = tuple(p for h in guilty for p in ([h] if len(h.pieces()) <= 2 else h.pieces()))
        if len(guilty) < len(pieces) <= _MOST_PIECES:
            guilty = shrink(pieces, patch.smaller, still)
        hunks = [
            Change(h.file, h.new_start + 1, patch.function(h), patch.diff(h))
            for h in patch.joined(guilty)
        ]
        checkout, commit = self._session.checkout, boundary.bad if boundary else None
        title = (
            checkout.title(commit) if checkout and commit else "uncommitted edits" * bool(boundary)
        )
        if boundary and boundary.skipped:
            title += f" (or one of the {boundary.skipped} before, which do not compile)"
        alike = [finding.case.name for finding in failures if fault in bench.faults(finding)]
        return Cause(str(fault), witness.case.name, witness.build, commit, title, hunks, alike)

    def _boundary(self, bench: Bench, cases: Sequence[Case], fault: Fault) -> Boundary | None:
        checkout = self._session.checkout
        label = self._session.source.label
        if self._session.source.sdist_sha256 or not (
            checkout and (tip := checkout.commit(label.removesuffix(EDITED)))
        ):
            return None

        def is_bad(source: Source) -> bool | None:
            self._step()
            faults = bench.shown(source, cases)
            return None if faults is None else fault in faults

        return find_boundary(checkout, tip, self._own, is_bad)

    def _shows(self, bench: Bench, source: Source, cases: Sequence[Case], fault: Fault) -> bool:
        self._step()
        return fault in (bench.shown(source, cases) or ())
