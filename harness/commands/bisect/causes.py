"""Find each independent cause of a failing run: its commit, and the changed lines."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from msgspec import Struct

from harness.commands.bisect.commits import SHALLOW, UNSHALLOW, Blame, CommitSearch
from harness.commands.bisect.fault_finder import CaseFault, FaultFinder
from harness.commands.bisect.hunks import Hunk, Hunks, Patch
from harness.errors import CompileError, EvidenceError
from harness.search.minimise import shrink
from harness.suite.selection import default_builds
from harness.suite.session import Session
from harness.suite.suite import Suite
from harness.toolchain.checkout import EDITED
from harness.toolchain.source import CORE, Source
from harness.values.build import Build
from harness.values.fault import Fault, gravity
from harness.values.finding import PASSING, Case

_MOST_CAUSES = 8
_MOST_PIECES = 60


class ChangedLines(Struct, frozen=True):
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
    title: str  # of the commit, or the reason why no commit is named
    hunks: list[ChangedLines]
    cases: list[str]  # all that show the fault


class CauseSearch:
    """Undoes each cause as it is found, and goes on until the remaining changes pass."""

    def __init__(self, session: Session, cases: Sequence[str], step: Callable[[], None]) -> None:
        self._session, self._cases, self._step = session, cases, step
        self._base = session.last_accepted
        self._patch: Patch | None = None
        self._left: Hunks = ()
        self.causes: list[Cause] = []
        self.tried: list[str] = []
        self.unfinished = ""

    def run(self, build: str | None) -> None:
        for recipe in [self._session.workspace.build(build)] if build else self._builds():
            self.tried.append(recipe.name)
            suite = Suite(self._session, [recipe], self._cases)
            self._exhaust(FaultFinder(suite, recipe, self._base))

    def _builds(self) -> Iterator[Build]:
        """The builds of `run`, the core first. After a failure, only the package adds causes."""
        for build in sorted(default_builds(self._session)[0], key=lambda b: b.subject != "core"):
            beyond_core = any(not hunk.file.startswith(CORE) for hunk in self._left)
            if not self.causes or (build.subject == "package" and beyond_core):
                yield build

    def _exhaust(self, finder: FaultFinder) -> None:
        if self._patch and not self._left:
            return
        findings = finder.judged(self._session.source, finder.suite.cases)
        # Undoing part of a change, such as half a rename, can break cases that the engine passes.
        cases = [finding.case for finding in findings if finding.verdict not in PASSING]
        while cases and (not self._patch or self._left):
            try:
                if self._patch:
                    findings = finder.judged(self._patch.applied(self._left), cases)
            except CompileError:
                self.unfinished = "the other changes do not compile without these lines"
                return
            failures = finder.faults_in(findings)
            if not failures:
                return
            if len(self.causes) == _MOST_CAUSES:
                self.unfinished = f"the search ends after {_MOST_CAUSES} causes"
                return
            self.causes.append(self._explain(finder, failures))

    def _explain(self, finder: FaultFinder, failures: Sequence[CaseFault]) -> Cause:
        example, fault = min(
            failures, key=lambda f: (gravity(f.fault.kind), len(f.case.content or b""))
        )
        if not self._patch:
            self._patch = Patch(self._base, self._session.source)
            self._left = self._patch.hunks
        patch = self._patch
        if self._shows(finder, patch.applied(()), example, fault):
            raise self._base_fails(example, finder.build)
        blame = self._blame(finder, example, fault)

        def still(sets: list[Hunks]) -> Iterator[bool]:
            return (self._shows(finder, patch.applied(hunks), example, fault) for hunks in sets)

        guilty = shrink(self._left, patch.smaller, still)
        self._left = tuple(hunk for hunk in self._left if hunk not in guilty)
        pieces = tuple(chain(*map(_pieces_to_try, guilty)))
        if len(guilty) < len(pieces) <= _MOST_PIECES:
            guilty = shrink(pieces, patch.smaller, still)
        hunks = [
            ChangedLines(h.file, h.new_start + 1, patch.function(h), patch.diff(h))
            for h in patch.joined(guilty)
        ]
        alike = [failure.case.name for failure in failures if failure.fault == fault]
        return Cause(str(fault), example.name, finder.build.name, *blame, hunks, alike)

    def _base_fails(self, example: Case, build: Build) -> EvidenceError:
        cause = (
            f"{example.name} fails on {build.name} with {self._base.label} too, "
            "which is where the search starts"
        )
        checkout = self._session.checkout
        if checkout and checkout.is_shallow():
            return EvidenceError(f"{cause}: {SHALLOW}", UNSHALLOW)
        return EvidenceError(cause, "Name a release or a commit that passes, with --against.")

    def _blame(self, finder: FaultFinder, example: Case, fault: Fault) -> Blame:
        checkout, source = self._session.checkout, self._session.source
        if source.sdist_sha256 or not checkout:  # a release has no commits
            return Blame(None, "")
        tip = checkout.commit(source.label.removesuffix(EDITED))
        if not tip:
            return Blame(None, "")

        def is_bad(source: Source) -> bool | None:
            self._step()
            faults = finder.shown(source, example)
            return None if faults is None else fault in faults

        return CommitSearch(checkout, self._base, is_bad).blame(tip)

    def _shows(self, finder: FaultFinder, source: Source, example: Case, fault: Fault) -> bool:
        self._step()
        return fault in (finder.shown(source, example) or ())


def _pieces_to_try(hunk: Hunk) -> Sequence[Hunk]:
    """One changed line is two pieces, a deletion and an addition, which belong together."""
    pieces = hunk.pieces()
    return pieces if len(pieces) > 2 else [hunk]
