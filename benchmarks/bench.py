"""Measure the harness beside its yardsticks, in one run: tox -e bench

Every figure is the best of a few tries, and every target is a ratio or a difference.
"""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from harness.bank.baselines import baseline_file, load_baselines
from harness.bank.cases import load_file
from harness.bank.workspace import RECIPES, SHIPPED, Workspace
from harness.commands.adopt import init_workspace
from harness.errors import EvidenceError
from harness.formats.inp_writer import write_inp
from harness.report.console import table
from harness.subjects import wire
from harness.subjects.lab import Lab
from harness.suite.session import Session
from harness.suite.suite import Suite
from harness.values.model import Model

HARNESS = str(Path(sys.executable).with_name("fue-harness"))
RUN = (HARNESS, "run", "--no-file", "--no-strict", "--backend")
FEW, MANY = 400, 4000
TRIES = 5
CHECKOUT = Workspace(SHIPPED)
# The fits are given, so that pytest-regressions is charged for its comparisons alone.
REGRESSIONS_TEST = """
import json, pathlib, pytest
FITS = json.loads(pathlib.Path("fits.json").read_text())

@pytest.mark.parametrize("name", list(FITS))
def test_fit(num_regression, name):
    num_regression.check(FITS[name], default_tolerance={"atol": 1e-9, "rtol": 1e-9})
"""


class Cost(NamedTuple):
    wall: float
    cpu: float  # of the process itself, without the engine
    megabytes: float


class Row(NamedTuple):
    measure: str
    ours: str
    yardstick: str
    target: str
    met: bool | None


def cost(command: Sequence[str], folder: Path = SHIPPED) -> Cost:
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
    # Until it is reaped, /proc keeps its own CPU time apart from its children's.
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    wall = time.perf_counter() - start
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed in {folder}")
    cpu = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return Cost(wall, cpu, usage.ru_maxrss / 1024)


def best(measure: Callable[[], Cost], tries: int = TRIES) -> Cost:
    return Cost(*map(min, zip(*(measure() for _ in range(tries)), strict=True)))


def accepted_workspace(folder: Path, models: Sequence[Model]) -> Path:
    init_workspace(folder, with_bank=False)
    for number, model in enumerate(models):
        (folder / "series" / f"case{number}.inp").write_text(write_inp(model))
    cost([HARNESS, "accept", "--reason", "a benchmark", "-b", "sse2", "--backend", "host"], folder)
    return folder


def many_cases(folder: Path, count: int) -> Path:
    """Copies of the Box–Jenkins cases, with their baselines, under new names."""
    init_workspace(folder, with_bank=False)
    known = load_baselines(CHECKOUT, "sse2")
    names = [name for name in known if name.startswith("box_jenkins/")]
    rows = []
    for number in range(count):
        name = names[number % len(names)]
        shutil.copy(CHECKOUT.series / f"{name}.inp", folder / "series" / f"case{number}.inp")
        rows.append(replace(known[name], case=f"case{number}"))
    path = baseline_file(Workspace(folder), "sse2")
    path.parent.mkdir()
    path.write_bytes(msgspec.json.Encoder().encode_lines(rows))
    fits = {
        row.case: {"loglik": [row.fit.loglik], "iterations": [float(row.fit.iterations or 0)]}
        | {name: getattr(row.fit, name) for name in ("estimates", "std_errors", "residuals")}
        for row in rows
    }
    (folder / "fits.json").write_bytes(msgspec.json.encode(fits))
    (folder / "test_fits.py").write_text(REGRESSIONS_TEST)
    return folder


def scaling_with_cases(scratch: Path) -> Iterator[Row]:
    ours, theirs = [], []
    for count in (FEW, MANY):
        folder = many_cases(scratch / str(count), count)
        ours.append(best(lambda f=folder: cost([*RUN, "host", "-b", "sse2"], f), 3))
        pytest = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        cost([*pytest, "--regen-all"], folder)
        theirs.append(cost(pytest, folder))
    own, other = (1000 * (b.cpu - a.cpu) / (MANY - FEW) for a, b in (ours, theirs))
    yardstick = f"pytest-regressions {other:.2f} ms"
    yield Row("CPU for each extra case", f"{own:.2f} ms", yardstick, "1/5", own <= other / 5)
    few, many = ours
    times = f"{many.cpu:.2f} s", f"{FEW} cases {few.cpu:.2f} s"
    yield Row(f"CPU for {MANY} cases", *times, "12 times", many.cpu <= 12 * few.cpu)
    memory = f"{many.megabytes:.0f} MB"
    yield Row(f"memory for {MANY} cases", memory, "", "300 MB", many.megabytes < 300)


def scaling_with_length(scratch: Path) -> Row:
    model = load_file(CHECKOUT.series / "box_jenkins/d.inp").request().model
    costs = []
    for copies in (32, 320):
        longer = replace(model, data=model.data * copies)
        folder = accepted_workspace(scratch / f"long{copies}", [longer])
        costs.append(best(lambda f=folder: cost([*RUN, "host", "-b", "sse2"], f), 3).cpu)
    short, long = costs
    size = len(model.data)
    times = f"{long:.2f} s", f"{32 * size} observations {short:.2f} s"
    return Row(f"CPU for {320 * size} observations", *times, "12 times", long <= 12 * short)


def bare_drivers(session: Session, scratch: Path) -> float:
    """The same binaries on the same requests, one build after the other, with no harness."""
    suite, seconds = Suite(session), 0.0
    for build in suite.builds:
        driver = scratch / "driver"
        driver.write_bytes(session.lab.compilation(session.source, build).cached(2, print))
        driver.chmod(0o755)
        requests = suite.requests(build.name, suite.cases)
        encoded = b"".join(wire.encode(wire.FIT, build, r.settings, r.model) for r in requests)

        def once(encoded: bytes = encoded, driver: Path = driver) -> Cost:
            (scratch / "requests").write_bytes(encoded)
            return cost([str(driver), "requests", str(session.lab.jobs), "60"], scratch)

        seconds += best(once).wall
    return seconds


def warm_runs(session: Session, scratch: Path) -> Iterator[Row]:
    bare, host = bare_drivers(session, scratch), best(lambda: cost([*RUN, "host"])).wall
    times = f"{host:.2f} s", f"bare drivers {bare:.2f} s"
    yield Row("warm run, host", *times, "+0.5 s", host <= bare + 0.5)
    try:
        _ = Lab(RECIPES, "docker").backend
    except EvidenceError as error:
        yield Row("warm run, Docker", "not measured", error.cause, "+1.5 s", None)
        return
    docker = best(lambda: cost([*RUN, "docker"])).wall
    times = f"{docker:.2f} s", f"host {host:.2f} s"
    yield Row("warm run, Docker", *times, "+1.5 s", docker <= host + 1.5)


def one_edit(session: Session, scratch: Path) -> Row:
    for name, content in session.source.files.items():
        (scratch / "csrc" / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / "csrc" / name).write_bytes(content)
    command = [*RUN, "host", "-b", "x87", "--engine", str(scratch)]

    def edited() -> Cost:
        with (scratch / "csrc/fue_api.c").open("a") as file:  # the largest file
            file.write(f"/* {os.urandom(8).hex()} */\n")
        return cost(command)

    warm, edit = best(lambda: cost(command)).wall, best(edited).wall
    times = f"{edit:.2f} s", f"warm {warm:.2f} s"
    return Row("one edited file, x87", *times, "2 times", edit <= 2 * warm)


def help_time() -> Row:
    ours = best(lambda: cost([HARNESS, "--help"])).wall
    bare = best(lambda: cost([sys.executable, "-c", "import typer"])).wall
    return Row("--help", f"{ours:.3f} s", f"import typer {bare:.3f} s", "5 times", ours <= 5 * bare)


def main() -> None:
    compileall.compile_dir(SHIPPED / "harness", quiet=1)  # as an installed wheel is
    with tempfile.TemporaryDirectory() as name, Lab(RECIPES, "host") as lab:
        scratch, session = Path(name), Session(CHECKOUT, lab)
        rows = [*scaling_with_cases(scratch), scaling_with_length(scratch)]
        rows += [*warm_runs(session, scratch), one_edit(session, scratch), help_time()]
        print(f"{session.engines(CHECKOUT.builds())[0].provenance.cpu}, {lab.jobs} cores")
    words = {True: "met", False: "MISSED", None: "not measured"}
    table(["measure", "ours", "yardstick", "at most", ""], [[*r[:4], words[r.met]] for r in rows])
    sys.exit(not all(row.met for row in rows))


if __name__ == "__main__":
    main()
