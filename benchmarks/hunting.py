"""What `hunt` costs on sse2: python benchmarks/hunting.py [MODELS]"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import msgspec

from harness.bank.workspace import SHIPPED
from harness.commands.hunt.command import hunt
from harness.commands.hunt.search import Extent
from harness.oracle.all_checks import ask_oracle
from harness.suite import measure
from harness.suite.session import open_session
from harness.values.finding import Review
from harness.values.fit import Fit, Request

_ONCE = "--once"


class HuntCost(NamedTuple):
    """Of one whole hunt, shrinking included, in a process of its own."""

    models: int
    wall_seconds: float
    cpu_seconds: float  # with the engine's
    useful_share: float  # of that, in the engine and the oracle
    megabytes: float


def hunt_costs(models: int = 150) -> tuple[HuntCost, HuntCost]:
    """For that many models, and for ten times as many."""

    def cost(count: int) -> HuntCost:
        printed = subprocess.check_output([sys.executable, __file__, _ONCE, str(count)])
        return msgspec.json.decode(printed, type=HuntCost)

    cost(1)  # compiles the engine, unless it is cached
    return cost(models), cost(10 * models)


def _measure(models: int) -> HuntCost:
    oracle, began = 0.0, time.monotonic()

    def timed(request: Request, fit: Fit) -> Review:
        nonlocal oracle
        start = time.process_time()
        review = ask_oracle(request, fit)
        oracle += time.process_time() - start
        return review

    session = open_session(str(SHIPPED), None, "host")
    watched = patch.object(measure, "ask_oracle", timed)
    with session.factory, watched, tempfile.TemporaryDirectory() as out:
        hunt(session, ["sse2"], Extent(0, models), Path(out))
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    engine = children.ru_utime + children.ru_stime
    total = engine + time.process_time()
    # Unlike ru_maxrss, this does not start from the peak of the process that called us.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    wall = time.monotonic() - began
    return HuntCost(models, wall, total, (engine + oracle) / total, int(peak) / 1024)


if __name__ == "__main__":
    if sys.argv[1:2] == [_ONCE]:
        sys.stdout.buffer.write(msgspec.json.encode(_measure(int(sys.argv[2]))))
    else:
        print(*hunt_costs(*map(int, sys.argv[1:])), sep="\n")
