"""What is tested: the C core, the package or a ready-made program, behind one interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

from harness.values.build import Provenance
from harness.values.fit import Fit, Request


class Progress:
    """Where progress is reported. This one is silent, and the terminal overrides it."""

    def announce(self, message: str) -> None:
        pass

    def mute(self) -> None:
        """Say nothing from now on."""

    @contextmanager
    def task(
        self, title: str, total: int | None, *, quiet: bool = False
    ) -> Iterator[Callable[[], None]]:
        """A quiet task silences what its many small steps would announce."""
        yield lambda: None


class Pace(NamedTuple):
    """How many fits run at once, how long one may take, and who is told."""

    jobs: int
    timeout: float
    progress: Progress


@dataclass(frozen=True)
class Subject(ABC):
    """Something that answers requests, and knows where it came from."""

    provenance: Provenance
    pace: Pace
    # How the engine's own code failed when it was first tried. That is then its every answer.
    death: Fit | None = field(default=None, kw_only=True)
    nudges: ClassVar[int] = 22  # refits with other last bits, to measure a band

    @property
    def name(self) -> str:
        return self.provenance.build

    @property
    def arithmetic(self) -> str | None:
        """The build whose digits it must have, where that is known."""
        return self.name

    def supports(self, request: Request) -> bool:
        return bool(request.model.data)

    def fit(self, requests: Sequence[Request]) -> list[Fit]:
        if self.death:
            return [self.death] * len(requests)
        if not requests:
            return []
        with self.pace.progress.task(self.name, len(requests)) as advance:
            return self.answer(requests, advance)

    @abstractmethod
    def answer(self, requests: Sequence[Request], advance: Callable[[], None]) -> list[Fit]: ...

    def impatient(self, fits: Sequence[Fit]) -> Self:
        """For experiments that may hang: a copy that waits only far longer than these fits took."""
        slowest = max((fit.cpu_seconds for fit in fits if fit.status != "timeout"), default=0)
        timeout = min(self.pace.timeout, 2 + 100 * slowest) if slowest else self.pace.timeout
        return replace(self, pace=self.pace._replace(timeout=timeout))

    def fit_in_turn(self, queues: Sequence[Sequence[Request]]) -> list[list[Fit]]:
        """The fits of each queue, which one process works through, as far as any that ends it.

        Only for a subject that supports the setting `sequence`.
        """
        raise NotImplementedError

    def is_made_from(self, file: str) -> bool:
        """Whether this file of the engine's repository went into its build."""
        return False

    def restart(self) -> None:  # noqa: B027
        """Have a new process answer the next requests, with another seed for Python's hashes."""

    def remove(self) -> None:  # noqa: B027
        """Free its room in the sandbox, which otherwise ends with the factory."""

    def time_workload(self) -> float | None:
        """The CPU seconds of a fixed piece of work, where it can do one."""
        return None
