"""Plant each fault, and see whether the verdicts of `run` catch it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from harness import __version__, storage
from harness.commands.strength.mutants import Mutant, draw_mutants
from harness.errors import CompileError, EvidenceError, ProofError
from harness.parallel import in_parallel
from harness.suite.coverage import Line, measure_coverage
from harness.suite.suite import Suite
from harness.toolchain.compiler import Compilation
from harness.values.build import Build, Provenance
from harness.values.outcome import Outcome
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
    outcome: Outcome  # of the engine without a fault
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
    if sound.outcome.exit_code:
        raise EvidenceError(
            "the engine does not pass without a fault, so no catch would count:\n"
            + sound.outcome.conclusion()[-1],
            "Get `fue-harness run` to pass first.",
        )
    builds = suite.session.workspace.builds(list(suite.recipes))
    lines = measure_coverage(suite, builds[0])
    attempts = _Trial(suite, builds, sound).run(lines, count, seed)
    absent = sum(not case.model for case in suite.cases)
    return Strength(
        sound.builds,
        seed,
        len(suite.cases) - absent,
        replace(sound.outcome, summary=""),
        absent,
        lines,
        attempts,
    )


class _Trial:
    def __init__(self, suite: Suite, builds: Sequence[Build], sound: Run) -> None:
        self._builds = builds
        self._suite, self._lab, self._source = suite, suite.session.lab, suite.session.source
        self._binaries = {build.build: build.binary_sha256 for build in sound.builds}
        self._fits = [finding.fit for finding in sound.findings if finding.fit]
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
        attempt = self._try(mutant)
        storage.cache_put(self._shelf, key, msgspec.json.encode(attempt))
        return attempt

    def _try(self, mutant: Mutant) -> Attempt:
        faulty, same_code = mutant.planted(self._source), False
        for build in self._builds:
            try:
                binary = (made := self._lab.compilation(faulty, build)).transient(1)
            except CompileError:
                return Attempt(mutant, compiles=False)
            same_code |= storage.sha256(binary) == self._binaries[build.name]
            if self._is_caught(binary, made):
                return Attempt(mutant)
        return Attempt(mutant, cause=self._cause(mutant, same_code))

    def _is_caught(self, binary: bytes, made: Compilation) -> bool:
        try:
            subject = self._lab.install(binary, made).impatient(self._fits)
        except ProofError:
            return True
        try:
            for start, end in pairwise((*_STAGES, None)):
                findings = self._suite.judge(subject, self._suite.cases[start:end])
                if any(finding.failed for finding in findings):
                    return True
            return False
        finally:
            subject.remove()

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
