"""What `strength` measures."""

from collections import Counter
from pathlib import Path
from typing import Literal

from msgspec import Struct

from harness.commands.strength.mutants import Line, Mutant
from harness.values.build import Provenance
from harness.values.model import Model

Language = Literal["C", "Python"]


class Attempt(Struct, frozen=True, kw_only=True):
    """One mutation, and whether it was caught."""

    mutant: Mutant
    compiles: bool = True
    caught_by: str = ""  # a build
    by_preserved_run: bool = False  # after every embedded case passed on every build
    changes_an_answer: bool = False  # measured for Python, whatever the verdict
    cause: str | None = None  # of its survival
    witness: Model | None = None  # a model on which a survivor differs from the original


class Strength(Struct, frozen=True, kw_only=True):
    """The coverage, and every attempt."""

    builds: tuple[Provenance, ...]
    language: Language
    seed: int
    cases: int
    not_compared: int
    lines: list[Line]
    uncalled: list[str]  # the package's public names that no case calls
    attempts: list[Attempt]
    inputs: dict[Mutant, Path]  # the witnesses that were saved

    @property
    def caught(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.caught_by]

    @property
    def only_preserved(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.by_preserved_run]

    @property
    def survivors(self) -> list[Attempt]:
        """By cause, the commonest first."""
        alive = [attempt for attempt in self.attempts if attempt.cause]
        counts = Counter(attempt.cause for attempt in alive)
        return sorted(
            alive, key=lambda a: (-counts[a.cause], a.cause, a.mutant.line.file, a.mutant.offset)
        )

    @property
    def listed(self) -> int:
        """The survivors on lines that never run, which `run` would list as untested."""
        reached = {(line.file, line.number) for line in self.lines if line.reached}
        places = ((a.mutant.line.file, a.mutant.line.number) for a in self.survivors)
        return sum(place not in reached for place in places)

    @property
    def changing(self) -> int | None:
        return self._changing(self.attempts)

    @property
    def caught_changing(self) -> int | None:
        return self._changing(self.caught)

    def _changing(self, attempts: list[Attempt]) -> int | None:
        return sum(a.changes_an_answer for a in attempts) if self.language == "Python" else None
