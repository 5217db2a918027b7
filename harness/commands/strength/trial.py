"""Apply each mutation, and see whether the verdicts of `run` catch it."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import islice, pairwise

import msgspec

from harness import __version__, storage
from harness.commands.strength import python_modules
from harness.commands.strength.answers import Original, whole_api
from harness.commands.strength.mutants import Line, Mutant, draw_mutants
from harness.commands.strength.result import Attempt, Language
from harness.errors import CompileError, ProofError, UsageError
from harness.parallel import in_parallel
from harness.search.random_models import draw
from harness.subjects.package import Package
from harness.subjects.subject import Subject
from harness.suite.coverage import measure_coverage
from harness.suite.suite import Suite
from harness.toolchain.source import CORE
from harness.values.build import Build
from harness.values.finding import Case
from harness.values.fit import Request
from harness.values.run import Run

# Most mutations fail the first cases, and one that hangs costs a time limit for each.
_STAGES: dict[Language, tuple[int, ...]] = {"C": (0, 2, 8, 32), "Python": (0, 8)}
_HUNTED: dict[Language, int] = {"C": 100, "Python": 40}  # random models for each survivor
_WITH_WHOLE_API = 10  # of those, for a mutation of the Python
_MEMORY = re.compile(r"\b(\w*(vector|matrix|tensor|alloc)|free\w*|NEW_STR|mem(set|cpy)) ?\(")


class Trial:
    """Mutations go into the Python where every build is a package, and otherwise into the C."""

    def __init__(
        self, suite: Suite, builds: Sequence[Build], unmutated: Run, seed: int, shrink: bool
    ) -> None:
        self._builds, self._seed, self._shrink = builds, seed, shrink
        self._suite, self._factory, self._source = (
            suite,
            suite.session.factory,
            suite.session.source,
        )
        self._binaries = {build.build: build.binary_sha256 for build in unmutated.builds}
        self._fits = [finding.fit for finding in unmutated.findings if finding.fit]
        self.language: Language = "C" if any(b.subject == "core" for b in builds) else "Python"
        self._cases = [case for case in suite.cases if case.model]
        self._hunted = [Request(draw(seed, n)) for n in range(_HUNTED[self.language])]
        self._executed: dict[Request, set[tuple[str, int]]] = {}  # of the Python
        self.uncalled: list[str] = []
        if self.language == "Python":
            self._hunted.append(whole_api([r.model for r in self._hunted[:_WITH_WHOLE_API]]))
        self.lines = self._c_lines() if self.language == "C" else self._python_lines()
        bank = [(case.name, case.sha256, case.settings, case.reference) for case in suite.cases]
        expected = suite.known.entries
        baselines = {build: dict(stored) for build, stored in suite.baselines.items()}
        key = storage.cache_key(
            __version__, unmutated.builds, bank, baselines, expected, seed, shrink
        )
        self._shelf = f"strength/{key}"

    def _c_lines(self) -> list[Line]:
        plain = (b for b in self._builds if b.subject == "core" and not b.sanitize)
        build = next(plain, self._suite.session.workspace.build("sse2"))
        texts = {CORE + name: text for name, text in self._source.files.items()}
        coverage = measure_coverage(self._suite, self._source, build, texts)
        return [
            Line(file.removeprefix(CORE), number, function, (file, number) in coverage.executed)
            for (file, number), function in sorted(coverage.functions.items())
        ]

    def _python_lines(self) -> list[Line]:
        modules = python_modules.all_modules(self._source)
        if not modules:
            raise UsageError(f"engine {self._source.label} has no Python source to mutate")
        package = self._suite.subjects[0]
        assert isinstance(package, Package)
        texts = {module: self._source.package[module] for module in modules}
        coverage = measure_coverage(self._suite, self._source, package, texts, more=self._hunted)
        self._executed = coverage.by_request
        by_bank = set().union(*(self._executed[request] for request in self._asked()))
        self.uncalled = python_modules.uncalled_names(self._source, by_bank)
        return [
            Line(module, number, function, (module, number) in by_bank)
            for module in filter(python_modules.is_mutated, modules)
            for number, function in sorted(
                python_modules.executable_lines(self._source.package[module]).items()
            )
        ]

    def _may_show(self, request: Request, mutant: Mutant) -> bool:
        """A mutation of the Python can change only an answer for which its line is executed."""
        if self.language == "C" or not (executed := self._executed.get(request)):
            return True  # a request that crashes leaves no list of its lines
        return (mutant.line.file, mutant.line.number) in executed

    def _asked(self) -> list[Request]:
        first = self._suite.subjects[0]
        return [case.request() for case in self._cases if self._suite.applies(first, case)]

    @cached_property
    def _original(self) -> Original:
        bank = self._asked() if self.language == "Python" else []
        return Original(self._suite.subjects[0], [*bank, *self._hunted])

    def run(self, count: int) -> list[Attempt]:
        drawn = draw_mutants(self._source, self.lines, self._seed)
        mutants = (mutant for mutant in drawn if mutant.parses(self._source))
        journal = storage.cache_folder() / self._shelf
        resumed = len(list(journal.glob("[!.]*")))
        if resumed:
            self._factory.progress.announce(f"resuming: {resumed} mutations were tried before")
        self._fits += self._original.fits if count else []
        attempts: list[Attempt] = []
        with self._factory.progress.task("mutations", count, quiet=True) as advance:

            def attempt(mutant: Mutant) -> Attempt:
                result = self._remembered(mutant)
                if result.compiles:
                    advance()
                return result

            # A mutation that does not compile tests nothing, so another is drawn.
            while batch := list(islice(mutants, count - len(attempts))):
                attempts += [
                    a for a in in_parallel(attempt, batch, self._factory.jobs) if a.compiles
                ]
        for entry in list(journal.glob("*")):
            entry.unlink(missing_ok=True)
        return attempts

    def _remembered(self, mutant: Mutant) -> Attempt:
        key = storage.cache_key(mutant)
        known = storage.cache_get(self._shelf, key)
        if known:
            return msgspec.json.decode(known, type=Attempt)
        with ExitStack() as cleanup:
            attempt = self._try(mutant, cleanup)
        storage.cache_put(self._shelf, key, msgspec.json.encode(attempt))
        return attempt

    def _try(self, mutant: Mutant, cleanup: ExitStack) -> Attempt:
        changed: list[Case] = []
        subjects: dict[str, Subject] = {}
        hunted = [request for request in self._hunted if self._may_show(request, mutant)]
        reaching = [case for case in self._cases if self._may_show(case.request(), mutant)]
        if not (reaching or hunted):
            return Attempt(mutant=mutant, cause=self._cause(mutant, same_code=False))
        # The preserved runs come last, to show what an offline run would miss.
        for preserved in (False, True):
            cases = [case for case in reaching if (case.path is None) == preserved]
            for build in self._builds:
                if build.name not in subjects:
                    try:
                        made = self._mutated_subject(mutant, build)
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
        first, witness, by_script = subjects[self._builds[0].name], None, []
        models = [request for request in hunted if not request.script]
        scripts = [request for request in hunted if request.script]
        if changed:
            cause = "it changes an output, and no case fails"
        elif self._is_same_code(first):
            cause = self._cause(mutant, same_code=True)
        elif witness := self._original.witness(first, models, self._shrink):
            cause = "a random model tells it from the original"
        elif by_script := self._original.answered_otherwise(first, scripts):
            cause = "other calls on a random model tell it from the original"
        else:
            cause = self._cause(mutant, same_code=False)
        changes = bool(changed or witness or by_script)
        return Attempt(mutant=mutant, cause=cause, witness=witness, changes_an_answer=changes)

    def _mutated_subject(self, mutant: Mutant, build: Build) -> Subject:
        mutated, file = mutant.planted(self._source), mutant.line.file
        unmutated = next(subject for subject in self._suite.subjects if subject.name == build.name)
        if self.language == "Python" and isinstance(unmutated, Package):
            return unmutated.with_module(file, mutated.package[file])
        return self._factory.make(mutated, self._suite.session.settled(build), transient=True)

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
                some = [case for case in some if case.request() in other]
                changed += some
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
