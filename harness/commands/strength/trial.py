"""Plant each fault, and see whether the verdicts of `run` catch it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise

import msgspec
from msgspec import Struct

from harness import __version__, storage
from harness.commands.strength.coverage import Line, measure_coverage
from harness.commands.strength.mutants import Mutant, draw_mutants
from harness.errors import CompileError, EvidenceError, ProofError
from harness.parallel import in_parallel
from harness.suite.suite import Suite
from harness.toolchain.source import Source
from harness.values.build import Build, Provenance
from harness.values.run import Run

# Most faults fail the first cases, and a fault that hangs costs a time limit for each.
_STAGES = (0, 2, 8, 32)
_MEMORY = re.compile(r"\b(\w*(vector|matrix|tensor|alloc)|free\w*|NEW_STR|mem(set|cpy)) ?\(")


class Attempt(Struct, frozen=True):
    mutant: Mutant
    compiles: bool = True
    cause: str | None = None  # of its survival; None where it was caught


class Strength(Struct, frozen=True):
    builds: tuple[Provenance, ...]
    seed: int
    cases: int
    not_compared: int
    lines: list[Line]
    attempts: list[Attempt]

    @property
    def survivors(self) -> list[Attempt]:
        """By cause, the commonest first."""
        alive = [attempt for attempt in self.attempts if attempt.cause]
        counts = Counter(attempt.cause for attempt in alive)
        return sorted(
            alive, key=lambda a: (-counts[a.cause], a.cause, a.mutant.line.file, a.mutant.offset)
        )


def measure_strength(suite: Suite, count: int, seed: int, strict: bool) -> Strength:
    sound = suite.run(strict=strict)
    if sound.exit_code:
        raise EvidenceError(
            f"the engine does not pass without a fault ({sound.tally()}), so no catch would count",
            "Get `fue-harness run` to pass first.",
        )
    lines = measure_coverage(suite)
    attempts = _Trial(suite, sound).run(lines, count, seed)
    absent = len(sound.absent_cases)
    return Strength(sound.builds, seed, len(suite.cases) - absent, absent, lines, attempts)


class _Trial:
    def __init__(self, suite: Suite, sound: Run) -> None:
        self._suite, self._lab, self._source = suite, suite.session.lab, suite.session.source
        self._binaries = {build.build: build.binary_sha256 for build in sound.builds}
        self._lab.limit_time_by([finding.fit for finding in sound.findings if finding.fit])
        bank = [(case.name, case.sha256, case.settings, case.reference) for case in suite.cases]
        pins = sorted(suite.known.items())
        key = storage.cache_key(__version__, sound.builds, bank, suite.baselines, pins)
        self._shelf = f"strength/{key}"

    def run(self, lines: Sequence[Line], count: int, seed: int) -> list[Attempt]:
        mutants = draw_mutants(self._source, lines, seed)
        self._called = {(line.file, line.function) for line in lines if line.reached}
        journal = storage.cache_folder() / self._shelf
        if resumed := len(list(journal.glob("[!.]*"))):
            self._lab.progress.announce(f"resuming: {resumed} faults were tried before")
        attempts: list[Attempt] = []
        with self._lab.progress.task("faults", count) as advance:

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
        attempt = self._try(mutant)
        storage.cache_put(self._shelf, key, msgspec.json.encode(attempt))
        return attempt

    def _try(self, mutant: Mutant) -> Attempt:
        faulty, same_code = mutant.planted(self._source), False
        for build in self._suite.builds:
            try:
                binary = self._lab.compilation(faulty, build).transient(1)
            except CompileError:
                return Attempt(mutant, compiles=False)
            same_code |= storage.sha256(binary) == self._binaries[build.name]
            if self._is_caught(binary, faulty, build):
                return Attempt(mutant)
        return Attempt(mutant, cause=self._cause(mutant, same_code))

    def _is_caught(self, binary: bytes, faulty: Source, build: Build) -> bool:
        try:
            engine = self._lab.install(binary, faulty, build)
        except ProofError:
            return True
        try:
            for start, end in pairwise((*_STAGES, None)):
                findings = self._suite.judge(engine, self._suite.cases[start:end])
                if any(finding.failed for finding in findings):
                    return True
            return False
        finally:
            engine.program.remove()

    def _cause(self, mutant: Mutant, same_code: bool) -> str:
        line = mutant.line
        if (line.file, line.function) not in self._called:
            return "its function is never called"
        if not line.reached:
            return "its line is never reached"
        if same_code:
            return "it compiles to the same machine code"
        if _MEMORY.search(mutant.text):
            return "it changes only an allocation"
        if {mutant.old, mutant.new} in ({"<", "<="}, {">", ">="}):
            return "it moves a bound by one step, to no effect"
        return "it runs, and changes no result"
