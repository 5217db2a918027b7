"""What the parts of the benchmark share: their size, and a way to time a command."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from harness.bank.workspace import SHIPPED, Workspace
from harness.suite.session import Session

HARNESS = str(Path(sys.executable).with_name("fue-harness"))
RUN = (HARNESS, "run", "--no-file", "--no-strict", "--backend")
BOTH = ["-b", "sse2", "-b", "x87"]
CHECKOUT = Workspace(SHIPPED)
# A process starts with its parent's peak memory, so a small one starts what is measured.
# Wine's processes leave their parents. It adopts them (PR_SET_CHILD_SUBREAPER) to count their time.
TIMER = """
import contextlib, ctypes, os, resource, subprocess, sys, time
ctypes.CDLL(None).prctl(36, 1)
start = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=sys.stderr)
wall = time.perf_counter() - start
with contextlib.suppress(ChildProcessError):
    while os.waitpid(-1, os.WNOHANG)[0]:
        pass
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(code, wall, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


class Cost(NamedTuple):
    wall: float
    cpu: float  # of the process and all that it started
    megabytes: float


class Row(NamedTuple):
    measure: str
    ours: float
    yardstick: str
    theirs: float
    most: float | None  # the target for ours over theirs
    unit: str = "s"

    @property
    def misses_its_target(self) -> bool:
        return self.most is not None and self.ours > self.most * self.theirs


class Bench(NamedTuple):
    """What each part is given."""

    session: Session
    scratch: Path
    is_tiny: bool  # to show that the part works; its figures then mean nothing

    @property
    def cases(self) -> list[str]:
        """The arguments that select the bank."""
        return ["a2"] if self.is_tiny else []

    def times(self, usual: int) -> int:
        return 1 if self.is_tiny else usual

    def best(self, measure: Callable[[], Cost], tries: int = 5) -> Cost:
        return least([measure() for _ in range(self.times(tries))])


def least(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(min, zip(*costs, strict=True)))


def cost(
    command: Sequence[object], folder: Path = SHIPPED, code: int | None = 0, **variables: str
) -> Cost:
    """A `code` of None stands for either verdict."""
    words = list(map(str, command))
    timer = [sys.executable, "-I", "-S", "-c", TIMER, *words]
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        environment = os.environ | variables
        measured = subprocess.check_output(timer, cwd=folder, env=environment, stderr=output)
        output.seek(0)
        last_lines = "".join(output.readlines()[-40:])
    ended, wall, cpu, kilobytes = map(float, measured.split())
    if ended not in ((0, 1) if code is None else (code,)):
        sys.exit(f"{last_lines}{' '.join(words)} exits {ended:.0f} in {folder}")
    return Cost(wall, cpu, kilobytes / 1024)


def tenfold(what: str, few: Cost, many: Cost) -> Iterator[Row]:
    yield Row(f"time for {what}", many.wall, "a tenth of them", few.wall, 12)
    yield Row(f"memory for {what}", many.megabytes, "a tenth of them", few.megabytes, 12, "MB")


def write_engine(session: Session, folder: Path) -> Path:
    for name, content in session.source.tree().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def commit_all(folder: Path, message: str) -> None:
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for words in (["init"], ["add", "-A"], ["commit", "-m", message]):
        cost([*git, *words], folder)


def with_wrong_loglik(drvmlest: bytes) -> bytes:
    return drvmlest.replace(b"1.837877066", b"1.837977066")  # log 2π
