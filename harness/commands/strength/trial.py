"""Plant each fault, and see whether the verdicts of `run` catch it."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import islice, pairwise

import msgspec

from harness import __version__, storage
from harness.commands.strength.answers import Original
from harness.commands.strength.mutants import Mutant, draw_mutants
from harness.commands.strength.result import Attempt, Language
from harness.errors import CompileError, ProofError, UsageError
from harness.parallel import in_parallel
from harness.search.random_models import draw
from harness.subjects.subject import Subject
from harness.suite.coverage import Line, measure_coverage
from harness.suite.python_changes import function_lines
from harness.suite.suite import Suite
from harness.values.build import Build
from harness.values.finding import Case
from harness.values.fit import Request
from harness.values.run import Run

# Most faults fail the first cases, and a fault that hangs costs a time limit for each.
_STAGES: dict[Language, tuple[int, ...]] = {"C": (0, 2, 8, 32), "Python": (0, 8)}
_HUNTED: dict[Language, int] = {"C": 100, "Python": 40}  # random models for each survivor
# The reader, the model, the binding, the forecast, the writers and the statistics.
_MODULES = re.compile(
    r"src/fue/(inp|model|series|intervention|_engine|forecast|report|diagnostics)\.py"
)
_MEMORY = re.compile(r"\b(\w*(vector|matrix|tensor|alloc)|free\w*|NEW_STR|mem(set|cpy)) ?\(")


class Trial:
    """Faults go into the Python where every build is a package, and otherwise into the C."""

    def __init__(
        self, suite: Suite, builds: Sequence[Build], sound: Run, seed: int, shrink: bool
    ) -> None:
        self._builds, self._seed, self._shrink = builds, seed, shrink
        self._suite, self._lab, self._source = suite, suite.session.lab, suite.session.source
        self._binaries = {build.build: build.binary_sha256 for build in sound.builds}
        self._fits = [finding.fit for finding in sound.findings if finding.fit]
        self.language: Language = "C" if any(b.subject == "core" for b in builds) else "Python"
        self._cases = [case for case in suite.cases if case.model]
        self._hunted = [Request(draw(seed, n)) for n in range(_HUNTED[self.language])]
        self.lines, self._sites = self._coverage()
        bank = [(case.name, case.sha256, case.settings, case.reference) for case in suite.cases]
        pins = suite.known.entries
        key = storage.cache_key(
            __version__, sound.builds, bank, suite.baselines, pins, seed, shrink
        )
        self._shelf = f"strength/{key}"

    def _coverage(self) -> tuple[list[Line], list[Line]]:
        """The lines as the bank reaches them, and those on which a fault may be planted."""
        session = self._suite.session
        if self.language == "C":
            plain = (b for b in self._builds if b.subject == "core" and not b.sanitize)
            lines = measure_coverage(self._suite, next(plain, session.workspace.build("sse2")))
            return lines, lines
        if not (modules := sorted(filter(_MODULES.fullmatch, self._source.package))):
            raise UsageError(f"engine {self._source.label} has no Python source to plant faults in")
        by_bank, by_hunt = (
            self._suite.subjects[0].executed_lines(modules, requests)
            for requests in (self._asked(), self._hunted)
        )
        lines = [
            Line(module, number, function, (module, number) in by_bank)
            for module in modules
            for number, function in sorted(function_lines(self._source.package[module]).items())
        ]
        # On a line that neither executes, a fault could change none of these answers.
        either = by_bank | by_hunt
        return lines, [line for line in lines if (line.file, line.number) in either]

    def _asked(self) -> list[Request]:
        first = self._suite.subjects[0]
        return [case.request() for case in self._cases if self._suite.applies(first, case)]

    @cached_property
    def _original(self) -> Original:
        bank = self._asked() if self.language == "Python" else []
        return Original(self._suite.subjects[0], [*bank, *self._hunted])

    def run(self, count: int) -> list[Attempt]:
        drawn = draw_mutants(self._source, self._sites, self._seed)
        mutants = (mutant for mutant in drawn if mutant.parses(self._source))
        journal = storage.cache_folder() / self._shelf
        if resumed := len(list(journal.glob("[!.]*"))):
            self._lab.progress.announce(f"resuming: {resumed} faults were tried before")
        self._fits += self._original.fits if count else []
        attempts: list[Attempt] = []
        with self._lab.progress.task("faults", count, quiet=True) as advance:

            def attempt(mutant: Mutant) -> Attempt:
                if (result := self._remembered(mutant)).compiles:
                    advance()
                return result

            # A fault that does not compile is no fault, so another is drawn.
            while batch := list(islice(mutants, count - len(attempts))):
                attempts += [a for a in in_parallel(attempt, batch, self._lab.jobs) if a.compiles]
        for entry in list(journal.glob("*")):
            entry.unlink(missing_ok=True)
        return attempts

    def _remembered(self, mutant: Mutant) -> Attempt:
        key = storage.cache_key(mutant)
        if known := storage.cache_get(self._shelf, key):
            return msgspec.json.decode(known, type=Attempt)
        with ExitStack() as cleanup:
            attempt = self._try(mutant, cleanup)
        storage.cache_put(self._shelf, key, msgspec.json.encode(attempt))
        return attempt

    def _try(self, mutant: Mutant, cleanup: ExitStack) -> Attempt:
        faulty, changed = mutant.planted(self._source), list[Case]()
        subjects: dict[str, Subject] = {}
        # The preserved runs come last, to show what an offline run would miss.
        for preserved in (False, True):
            cases = [case for case in self._cases if (case.path is None) == preserved]
            for build in self._builds:
                if build.name not in subjects:
                    try:
                        made = self._lab.make(
                            faulty, self._suite.session.settled(build), passing=True
                        )
                    except CompileError:
                        return Attempt(mutant=mutant, compiles=False)
                    except ProofError:  # it gives no answer where the original gives one
                        return Attempt(mutant=mutant, caught_by=build.name, changes_an_answer=True)
                    cleanup.callback(made.remove)
                    subjects[build.name] = made.impatient(self._fits)
                if self._is_caught(subjects[build.name], cases, changed):
                    return Attempt(
                        mutant=mutant,
                        caught_by=build.name,
                        by_preserved_run=preserved,
                        changes_an_answer=bool(changed),
                    )
        first, witness = subjects[self._builds[0].name], None
        if changed:
            cause = "it changes an answer on the bank, and no verdict"
        elif self._is_same_code(first):
            cause = self._cause(mutant, same_code=True)
        elif witness := self._original.witness(first, self._hunted, self._shrink):
            cause = "a random model tells it from the original"
        else:
            cause = self._cause(mutant, same_code=False)
        changes = bool(changed or witness)
        return Attempt(mutant=mutant, cause=cause, witness=witness, changes_an_answer=changes)

    def _is_same_code(self, subject: Subject) -> bool:
        return subject.provenance.binary_sha256 == self._binaries[subject.name]

    def _is_caught(self, subject: Subject, cases: Sequence[Case], changed: list[Case]) -> bool:
        """`changed` gains the cases whose raw answers from the package are not the original's."""
        if self._is_same_code(subject):
            return False
        cases = [case for case in cases if self._suite.applies(subject, case)]
        for start, end in pairwise((*_STAGES[self.language], None)):
            some = cases[start:end]
            if self.language == "Python" and subject.name == self._builds[0].name:
                other = self._original.answered_otherwise(subject, [c.request() for c in some])
                changed += (some := [case for case in some if case.request() in other])
            if some and any(finding.failed for finding in self._suite.judge(subject, some)):
                return True
        return False

    def _cause(self, mutant: Mutant, same_code: bool) -> str:
        line = mutant.line
        called = ((other.file, other.function) for other in self.lines if other.reached)
        if (line.file, line.function) not in called:
            return "its function is never called"
        if not line.reached:
            return "its line is never reached"
        if same_code:
            return "it compiles to the same machine code"
        if self.language == "C" and _MEMORY.search(mutant.text):
            return "it changes only an allocation"
        if {mutant.old, mutant.new} in ({"<", "<="}, {">", ">="}):
            return "it moves a bound by one step, to no effect"
        return "it runs, and changes no result"
