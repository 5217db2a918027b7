"""Measure the harness beside its yardsticks, in one run: tox -e bench [-- PART...]

Each quick figure is the best of a few tries, and every target is a ratio.
"""

import compileall
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from hunting import hunt_costs
from msgspec.structs import replace

from harness import storage
from harness.bank.baselines import baseline_files
from harness.bank.cases import load_file
from harness.bank.workspace import RECIPES, SHIPPED, TWO_ARITHMETICS, Workspace
from harness.commands.init.workspace import init_workspace
from harness.errors import EvidenceError
from harness.formats.inp_writer import write_inp
from harness.report.console import table
from harness.subjects import protocol
from harness.subjects.factory import SubjectFactory
from harness.suite.measure import requests_for
from harness.suite.session import Session
from harness.suite.stored import load_baselines
from harness.suite.suite import Suite
from harness.toolchain import pip
from harness.values.package import horizon

HARNESS = str(Path(sys.executable).with_name("fue-harness"))
RUN = (HARNESS, "run", "--no-file", "--no-strict", "--backend")
BOTH = ["-b", "sse2", "-b", "x87"]
FEW, MANY = 400, 4000
TRIES = 5
YARDSTICK = "1865d9b"  # the last release
CHECKOUT = Workspace(SHIPPED)
PUBLISHED_FILES = 26
AUDIT_TURNS = 2
PYTHONS = ("3.10", "3.11", "3.12", "3.13")
PLATFORMS = (
    *("manylinux_2_28_x86_64", "manylinux_2_28_aarch64", "win_amd64"),
    *("musllinux_1_2_x86_64", "musllinux_1_2_aarch64", "macosx_14_0_arm64"),
)
# The fits are given, so that pytest-regressions is charged for its comparisons alone.
REGRESSIONS_TEST = """
import json, pathlib, pytest
FITS = json.loads(pathlib.Path("fits.json").read_text())

@pytest.mark.parametrize("name", list(FITS))
def test_fit(num_regression, name):
    num_regression.check(FITS[name], default_tolerance={"atol": 1e-9, "rtol": 1e-9})
"""
# What the harness asks of the package, in one process with nothing around it.
PLAIN_CALLS = """
import json, sys, warnings
sys.path.insert(0, sys.argv[1])
warnings.simplefilter("ignore")
import fue
for path, steps in json.load(open("plain.json")):
    try:
        model = fue.load(path)[1].fit()
        model.forecast(steps), model.write_out("x.out"), model.write_pre("x.pre")
        model.forecast_fuf(steps), fue.load("x.pre")[1].fit()
    except Exception:
        pass
"""
# The yardstick fitted each case again after other fits. Sequences have replaced that check.
WITHOUT_STATE_CHECK = "import harness.suite.measure as m; m.check_state = lambda *_: {}"
# A process starts with its parent's peak memory, so a small one starts what is measured.
# Wine's processes leave their parents. It adopts them (PR_SET_CHILD_SUBREAPER) to count their time.
TIMER = """
import contextlib, ctypes, os, resource, subprocess, sys, time
ctypes.CDLL(None).prctl(36, 1)
start, quiet = time.perf_counter(), subprocess.DEVNULL
code = subprocess.call(sys.argv[1:], stdout=quiet, stderr=quiet)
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


def cost(
    command: Sequence[object], folder: Path = SHIPPED, code: int = 0, **variables: str
) -> Cost:
    words = list(map(str, command))
    timer = [sys.executable, "-I", "-S", "-c", TIMER, *words]
    measured = subprocess.check_output(timer, cwd=folder, env=os.environ | variables)
    ended, wall, cpu, kilobytes = map(float, measured.split())
    if ended != code:
        sys.exit(f"{' '.join(words)} exits {ended:.0f} in {folder}")
    return Cost(wall, cpu, kilobytes / 1024)


def best(measure: Callable[[], Cost], tries: int = TRIES) -> Cost:
    return Cost(*map(min, zip(*(measure() for _ in range(tries)), strict=True)))


def many_cases(folder: Path, count: int, build: str = "sse2") -> Path:
    """Copies of the Box–Jenkins cases, with their baselines, under new names."""
    init_workspace(folder, with_bank=False)
    known = load_baselines(CHECKOUT, build)
    faults = {
        name: len(row.review.objections)
        for name, row in known.items()
        if name.startswith("box_jenkins/")
    }
    # A copy has no bug record, so it may have only the faults that every case shows.
    names = [name for name, count in faults.items() if count == min(faults.values())]
    rows = {}
    for number in range(count):
        name = names[number % len(names)]
        shutil.copy(CHECKOUT.series / f"{name}.inp", folder / "series" / f"case{number}.inp")
        without_reference = replace(known[name].input, reference_sha256=None)
        rows[f"case{number}"] = replace(known[name], input=without_reference)
    Workspace(folder).write_together(baseline_files(Workspace(folder), {build: rows}))
    fits = {
        case: {"loglik": [row.fit.loglik], "iterations": [float(row.fit.iterations or 0)]}
        | {name: getattr(row.fit, name) for name in ("estimates", "std_errors", "residuals")}
        for case, row in rows.items()
    }
    (folder / "fits.json").write_bytes(msgspec.json.encode(fits))
    (folder / "test_fits.py").write_text(REGRESSIONS_TEST)
    return folder


def cases(session: Session, scratch: Path) -> Iterator[Row]:
    ours, theirs = [], []
    for count in (FEW, MANY):
        folder = many_cases(scratch / str(count), count)
        ours.append(best(lambda f=folder: cost([*RUN, "host", "-b", "sse2"], f), 3))
        pytest = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        cost([*pytest, "--regen-all"], folder)
        theirs.append(cost(pytest, folder))
    own, other = (1000 * (b.cpu - a.cpu) / (MANY - FEW) for a, b in (ours, theirs))
    yield Row("CPU for each extra case", own, "pytest-regressions", other, None, "ms")
    drivers = bare_drivers(Session(Workspace(folder), session.factory), ["sse2"], scratch)
    alone = 1000 * drivers.cpu / MANY
    yield Row("of that, the engine and its process", alone, "pytest-regressions", other, None, "ms")
    yield from _tenfold(f"{MANY} cases on sse2", *ours)


def length(_: Session, scratch: Path) -> Iterator[Row]:
    model = load_file(CHECKOUT.series / "box_jenkins/d.inp").request().model
    costs = []
    for copies in (32, 320):
        init_workspace(folder := scratch / f"long{copies}", with_bank=False)
        (folder / "series/long.inp").write_text(write_inp(replace(model, data=model.data * copies)))
        cost(
            [HARNESS, "accept", "--reason", "a benchmark", "-b", "sse2", "--backend", "host"],
            folder,
        )
        costs.append(best(lambda f=folder: cost([*RUN, "host", "-b", "sse2"], f), 3))
    yield from _tenfold(f"{320 * len(model.data)} observations", *costs)


def _tenfold(what: str, few: Cost, many: Cost) -> Iterator[Row]:
    yield Row(f"time for {what}", many.wall, "a tenth of them", few.wall, 12)
    yield Row(f"memory for {what}", many.megabytes, "a tenth of them", few.megabytes, 12, "MB")


def bare_drivers(session: Session, names: Sequence[str], scratch: Path) -> Cost:
    """The same binaries on the same requests, one build after the other, with no harness."""
    suite, costs = Suite(session), []
    for build in CHECKOUT.builds(names):
        driver = scratch / "driver"
        driver.write_bytes(session.factory.compilation(session.source, build).cached(2, print))
        driver.chmod(0o755)
        requests = requests_for(session.subject(build), suite.cases).values()
        encoded = b"".join(
            protocol.encode(protocol.FIT, build, r.settings, r.model) for r in requests
        )

        def once(encoded: bytes = encoded, driver: Path = driver) -> Cost:
            (scratch / "requests").write_bytes(encoded)
            return cost([driver, "requests", session.factory.jobs, 60], scratch)

        costs.append(best(once))
    return Cost(*map(sum, zip(*costs, strict=True)))


def warm(session: Session, scratch: Path) -> Iterator[Row]:
    bare = bare_drivers(session, TWO_ARITHMETICS, scratch).wall
    host = best(lambda: cost([*RUN, "host", *BOTH])).wall
    yield Row("warm run on sse2 and x87", host, "the bare drivers", bare, 1.7)
    with contextlib.suppress(EvidenceError):  # where there is no Docker
        _ = SubjectFactory(RECIPES, "docker").backend
        yield Row(
            "the same in Docker",
            best(lambda: cost([*RUN, "docker", *BOTH])).wall,
            "on the host",
            host,
            None,
        )
    typer = best(lambda: cost([sys.executable, "-c", "import typer"])).wall
    yield Row("--help", best(lambda: cost([HARNESS, "--help"])).wall, "importing typer", typer, 5)


def _checkout(session: Session, folder: Path) -> Path:
    for name, content in session.source.tree().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def _clone(revision: str, scratch: Path) -> Path:
    clone = Path(tempfile.mkdtemp(dir=scratch), "fue-harness")
    cost(["git", "clone", SHIPPED, clone])
    cost(["git", "checkout", revision], clone)
    return clone


def edit(session: Session, scratch: Path) -> Iterator[Row]:
    """From a new edit of the C to the verdict. The two harnesses take turns."""
    folder, clone = _checkout(session, scratch / "edit"), _clone(YARDSTICK, scratch)
    compileall.compile_dir(clone / "harness", quiet=1)
    file = folder / "csrc/internal/drvmlest.c"
    sound = file.read_bytes()
    broken = sound.replace(b"1.837877066", b"1.837977066")  # log 2π

    def run(*options: str, home: Path = SHIPPED, code: int = 0, prelude: str = "") -> Cost:
        starting = f"{prelude}\nfrom harness.cli import main\nmain()"
        command = [sys.executable, "-c", starting, *RUN[1:], "host", "--engine", folder]
        return cost([*command, *options], home, code, PYTHONPATH="")

    def edited(text: bytes, *options: str, **how: Any) -> Cost:
        file.write_bytes(text + f"int spare_{os.urandom(8).hex()};\n".encode())
        return run(*options, **how)

    turns = [(edited(sound, home=clone), edited(sound)) for _ in range(3)]
    earlier, now = (Cost(*map(min, *costs)) for costs in zip(*turns, strict=True))
    yield Row("an edit, on all four builds", now.wall, YARDSTICK, earlier.wall, 0.65)
    stopped = best(lambda: edited(broken, "-x", code=1), 3)
    yield Row("run -x on a broken engine", stopped.wall, "that old pass", earlier.wall, 0.2)

    stateless = best(lambda: edited(sound, home=clone, prelude=WITHOUT_STATE_CHECK), 2)
    scripts_before = best(lambda: run("scripts", home=clone), 2)
    general = best(lambda: run("scripts", "rules", "sequences"), 2)
    added, removed = general.cpu - scripts_before.cpu, earlier.cpu - stateless.cpu
    yield Row("CPU of the rules, sequences and new scripts", added, "the state check", removed, 0.5)

    unchanged = best(lambda: cost([*RUN, "host", *BOTH])).wall
    quick = best(lambda: edited(sound, *BOTH), 3).wall
    yield Row("an edit, on sse2 and x87", quick, "the warm run", unchanged, None)


def bisect(session: Session, scratch: Path) -> Iterator[Row]:
    """One bad line among 12 commits and 20 harmless hunks, once each state is compiled."""
    folder = _checkout(session, scratch / "bisect")
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    cost([*git, "init"], folder)
    files = sorted(folder.glob("csrc/internal/*.c"))
    for step in range(13):
        for hunk in range(2 * step - 2, 2 * step) if 0 < step <= 10 else ():
            parts = (file := files[hunk % 5]).read_bytes().split(b"\n}")
            parts[hunk // 5 % (len(parts) - 1)] += b"\n(void)%d;" % hunk
            file.write_bytes(b"\n}".join(parts))
        text = files[0].read_bytes() + b"/* %d */\n" % step
        files[0].write_bytes(text.replace(b"1.837877066", b"1.837977066") if step == 8 else text)
        cost([*git, "add", "-A"], folder)
        cost([*git, "commit", "-m", f"step {step}"], folder)
    one = best(lambda: cost([*RUN, "host", "-b", "sse2"])).wall
    search = best(lambda: cost([HARNESS, "bisect", "--backend", "host"], folder), 2).wall
    yield Row("bisect, without its compiles", search, "a warm run on sse2", one, 15)


def wheel(session: Session, scratch: Path) -> Iterator[Row]:
    subject, suite = session.subject("wheel"), Suite(session)
    chosen = [case for case in suite.cases if case.model and not case.script]
    chosen = [case for case in chosen if subject.supports(case.request())]
    fits = subject.fit([case.request() for case in chosen])
    calls = []
    for case, fit in zip(chosen, fits, strict=True):
        if fit.status != "crash":  # which would end the plain process
            (path := scratch / f"{len(calls)}.inp").write_bytes(case.content)
            calls.append((str(path), horizon(case.model)))
    (scratch / "plain.json").write_bytes(msgspec.json.encode(calls))
    sandbox, installed = subject.driver.sandbox, subject.driver.command[-1]
    lines: list[bytes] = []
    sandbox.call(["realpath", installed], lines.append)
    place = lines[0].decode().strip()
    python = ["env", *sandbox.toolchain.loading, f"{place}/.venv/bin/python", "-I"]
    plain = [*python, "-c", PLAIN_CALLS, place]
    theirs = best(lambda: cost(plain, scratch, OPENBLAS_NUM_THREADS="1"), 3).wall
    names = [case.name for case in chosen]
    ours = best(lambda: cost([*RUN, "host", "-b", "wheel", *names]), 3).wall
    yield Row("warm run on wheel, without scripts", ours, "one plain process", theirs, 2)
    folders = (
        many_cases(scratch / f"wheel{n}", n, "wheel") for n in (len(chosen), 10 * len(chosen))
    )
    yield from _tenfold(
        "ten banks on wheel", *(cost([*RUN, "host", "-b", "wheel"], f) for f in folders)
    )


def windows(_: Session, __: Path) -> Iterator[Row]:
    linux, wine = (
        best(lambda build=build: cost([*RUN, "host", "-b", build]), 3).wall
        for build in ("wheel", "wheel-windows")
    )
    yield Row("warm run on wheel-windows", wine, "on wheel", linux, 5)


def _published_files(session: Session, folder: Path) -> Path:
    """The sdist of the pinned release, and all its wheels."""
    source = session.source
    files = {source.sdist_name: storage.cache_get("downloads", source.sdist_sha256) or b""}
    wheels = [(python, platform) for python in PYTHONS for platform in PLATFORMS]
    for python, platform in [*wheels, ("3.11", "any")]:
        options = ["--only-binary=:all:", f"--python-version={python}", f"--platform={platform}"]
        files |= pip.download("a wheel", [f"fue=={source.label}"], ["--no-deps", *options]).files
    assert len(files) == PUBLISHED_FILES, sorted(files)
    storage.write_together({folder / name: content for name, content in files.items()})
    return folder


def audit(session: Session, scratch: Path) -> Iterator[Row]:
    """The two take turns, and the first turn warms the cache."""
    dist, clone = _published_files(session, scratch / "dist"), _clone(YARDSTICK, scratch)
    compileall.compile_dir(clone / "harness", quiet=1)
    waiver = ["--untested-because", "no such system is here"]
    waiver += ["--untested-file", "*musllinux*", "--untested-file", "*macosx*"]

    def audited(home: Path, out: Path, *options: str) -> Cost:
        shutil.rmtree(out, ignore_errors=True)
        command = [sys.executable, "-m", "harness", "audit", "--backend", "host", "--no-file"]
        return cost([*command, "--engine", dist, "--out", out, *options], home, PYTHONPATH="")

    for _ in range(AUDIT_TURNS):
        now = audited(SHIPPED, scratch / "evidence", *waiver)
        before = audited(clone, scratch / "earlier evidence")
    statement = msgspec.json.decode((scratch / "evidence/test-result.json").read_bytes())
    subjects = {subject["name"] for subject in statement["subject"]}
    ran = [wheel.name for wheel in dist.glob("*.whl") if wheel.name in subjects]
    assert len(ran) == 13, ran
    yield Row("audit that runs 13 wheels", now.wall, f"{YARDSTICK} with 5", before.wall, 1)
    yield Row("its CPU time", now.cpu, f"{YARDSTICK} with 5", before.cpu, 1)


def hunt(_: Session, __: Path) -> Iterator[Row]:
    few, many = hunt_costs()
    outside = (1 - many.useful_share) * many.cpu_seconds
    yield Row("hunt: CPU outside the engine and the oracle", outside, "all", many.cpu_seconds, 0.5)
    yield from _tenfold(
        f"{many.models} hunted models",
        *(Cost(c.wall_seconds, c.cpu_seconds, c.megabytes) for c in (few, many)),
    )


def _tox(clone: Path, *arguments: str) -> float:
    """The seconds that ./tox takes in a clone, whose caches are its own and start empty."""
    empty = {"XDG_CACHE_HOME": str(clone.with_name("cache")), "FUE_HARNESS_CACHE": ""}
    python = str(Path(sys.base_prefix, "bin/python3"))  # the machine's, as a user has it
    return cost(["./tox", *arguments], clone, PYTHON=python, **empty).wall


def tox(_: Session, scratch: Path) -> Iterator[Row]:
    """The README's first command, cold and then warm. The two clones take turns."""
    arguments = ("-e", "sse2,x87", "--", "--backend", "host", "--no-file")
    clones = [_clone(commit, scratch) for commit in ("HEAD", YARDSTICK)]
    now, before = (_tox(clone, *arguments) for clone in clones)
    yield Row("./tox -e sse2,x87, cold", now, YARDSTICK, before, 1.15)
    tries = [[_tox(clone, *arguments) for clone in clones] for _ in range(TRIES)]
    now, before = map(min, zip(*tries, strict=True))
    yield Row("./tox -e sse2,x87, warm", now, YARDSTICK, before, 1.15)


def tests(_: Session, scratch: Path) -> Iterator[Row]:
    now, before = (_tox(_clone(c, scratch), "-e", "tests") for c in ("HEAD", YARDSTICK))
    yield Row("./tox -e tests, cold", now, YARDSTICK, before, 1)


PARTS = {
    part.__name__: part
    for part in (warm, edit, bisect, wheel, windows, audit, hunt, cases, length, tox, tests)
}


def main() -> None:
    compileall.compile_dir(SHIPPED / "harness", quiet=1)  # as an installed wheel is
    with tempfile.TemporaryDirectory() as name, SubjectFactory(RECIPES, "host") as factory:
        session = Session(CHECKOUT, factory)
        rows = [row for part in sys.argv[1:] or PARTS for row in PARTS[part](session, Path(name))]
        print(f"{session.subject('sse2').provenance.cpu}, {factory.jobs} cores")
    missed = [row for row in rows if row.most and row.ours > row.most * row.theirs]
    cells = (
        [
            row.measure,
            f"{row.ours:.3g} {row.unit}",
            f"{row.yardstick}, {row.theirs:.3g} {row.unit}",
            f"{row.ours / row.theirs:.2f}",
            row.most,
            "MISSED" if row in missed else "",
        ]
        for row in rows
    )
    table(["measure", "ours", "yardstick", "ratio", "at most", ""], cells)
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
