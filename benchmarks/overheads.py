"""What the harness adds to the cost of the engine alone."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from timing import (
    BOTH,
    CHECKOUT,
    HARNESS,
    RUN,
    Bench,
    Cost,
    Row,
    commit_all,
    cost,
    with_wrong_loglik,
    write_engine,
)

from harness.bank.workspace import RECIPES, TWO_ARITHMETICS
from harness.errors import EvidenceError
from harness.subjects import protocol
from harness.subjects.factory import SubjectFactory
from harness.suite.measure import requests_for
from harness.suite.session import Session
from harness.suite.suite import Suite
from harness.values.package import horizon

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


def bare_drivers(bench: Bench, session: Session, names: Sequence[str]) -> Cost:
    """The same binaries on the same requests, one build after the other, with no harness."""
    suite, scratch, costs = Suite(session), bench.scratch, []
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

        costs.append(bench.best(once))
    return Cost(*map(sum, zip(*costs, strict=True)))


def warm(bench: Bench) -> Iterator[Row]:
    bare = bare_drivers(bench, bench.session, TWO_ARITHMETICS).wall
    host = bench.best(lambda: cost([*RUN, "host", *BOTH, *bench.cases])).wall
    yield Row("warm run on sse2 and x87", host, "the bare drivers", bare, 1.7)
    with contextlib.suppress(EvidenceError):  # where there is no Docker
        _ = SubjectFactory(RECIPES, "docker").backend
        docker = bench.best(lambda: cost([*RUN, "docker", *BOTH, *bench.cases])).wall
        yield Row("the same in Docker", docker, "on the host", host, None)
    typer = bench.best(lambda: cost([sys.executable, "-c", "import typer"])).wall
    usage = bench.best(lambda: cost([HARNESS, "--help"])).wall
    yield Row("--help", usage, "importing typer", typer, 5)


def bisect(bench: Bench) -> Iterator[Row]:
    """One bad line among 12 commits and 20 harmless hunks, once each state is compiled."""
    folder = write_engine(bench.session, bench.scratch / "bisect")
    files = sorted(folder.glob("csrc/internal/*.c"))
    steps, bad_step = (2, 1) if bench.is_tiny else (13, 8)
    for step in range(steps):
        for hunk in range(2 * step - 2, 2 * step) if 0 < step <= 10 else ():
            parts = (file := files[hunk % 5]).read_bytes().split(b"\n}")
            parts[hunk // 5 % (len(parts) - 1)] += b"\n(void)%d;" % hunk
            file.write_bytes(b"\n}".join(parts))
        text = files[0].read_bytes() + b"/* %d */\n" % step
        files[0].write_bytes(with_wrong_loglik(text) if step == bad_step else text)
        commit_all(folder, f"step {step}")
    one = bench.best(lambda: cost([*RUN, "host", "-b", "sse2"])).wall
    command = [HARNESS, "bisect", "--backend", "host", "-b", "sse2"]
    search = bench.best(lambda: cost(command, folder), 2).wall
    yield Row("bisect, without its compiles", search, "a warm run on sse2", one, 15)


def wheel(bench: Bench) -> Iterator[Row]:
    session, scratch = bench.session, bench.scratch
    subject, suite = session.subject("wheel"), Suite(session, choices=bench.cases)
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
    theirs = bench.best(lambda: cost(plain, scratch, OPENBLAS_NUM_THREADS="1"), 3).wall
    names = [case.name for case in chosen]
    ours = bench.best(lambda: cost([*RUN, "host", "-b", "wheel", *names]), 3).wall
    yield Row("warm run on wheel, without scripts", ours, "one plain process", theirs, 2)


def windows(bench: Bench) -> Iterator[Row]:
    def warm_run(build: str) -> float:
        return bench.best(lambda: cost([*RUN, "host", "-b", build, *bench.cases]), 3).wall

    linux, wine = warm_run("wheel"), warm_run("wheel-windows")
    yield Row("warm run on wheel-windows", wine, "on wheel", linux, 5)
