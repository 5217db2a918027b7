"""Whether something passed. Every command, pytest and the history ask here, and nowhere else."""

from typing import Literal

from msgspec import Struct

from harness.errors import FAILED, INCOMPLETE, PASSED

Status = Literal["PASSED", "FAILED", "INCOMPLETE"]
# `offline` makes an outcome incomplete, but fails it only when strict. `stated` is a limit that
# the user chose or the manual names, and fails nothing.
Weight = Literal["blocking", "offline", "stated"]


class Gap(Struct, frozen=True):
    """Something that should have been checked, and was not."""

    what: str
    reason: str
    remedy: str = ""
    weight: Weight = "blocking"

    def __str__(self) -> str:
        return f"{self.what} ({' '.join(self.reason.split())}). {self.remedy}".strip()


class Outcome(Struct, frozen=True, kw_only=True):
    """Failures and gaps. With nothing compared, nothing has passed."""

    compared: int
    failures: int = 0
    gaps: tuple[Gap, ...] = ()
    strict: bool = False
    summary: str = ""
    tested: str = ""

    @property
    def status(self) -> Status:
        if self.failures:
            return "FAILED"
        whole = self.compared and all(gap.weight == "stated" for gap in self.gaps)
        return "PASSED" if whole else "INCOMPLETE"

    @property
    def exit_code(self) -> int:
        if self.failures:
            return FAILED
        return INCOMPLETE if not self.compared or any(map(self.blocks, self.gaps)) else PASSED

    def blocks(self, gap: Gap) -> bool:
        return gap.weight == "blocking" or (gap.weight == "offline" and self.strict)

    def conclusion(self) -> list[str]:
        """The last lines of a report: each gap, then the verdict with what was tested."""
        gaps = sorted(self.gaps, key=lambda gap: (gap.weight != "stated", self.blocks(gap)))
        lines, last = list(map(str, gaps)), self.summary
        if self.status == "INCOMPLETE":
            decisive = gaps and gaps[-1].weight != "stated"
            last = lines.pop() if decisive else "nothing was compared"
            lines += [self.summary] if self.summary else []
        tested = f" [{self.tested}]" if self.tested else ""
        return [*lines, f"{self.status}: {last}{tested}"] if last else lines
