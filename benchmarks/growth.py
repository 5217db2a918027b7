"""How time and memory grow with the number of cases, and with their length."""

import secrets
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec
from hunting import hunt_costs
from msgspec.structs import replace
from overheads import bare_drivers
from timing import (
    CHECKOUT,
    HARNESS,
    RUN,
    Bench,
    Cost,
    Row,
    commit_all,
    cost,
    tenfold,
    with_wrong_loglik,
    write_engine,
)

from harness.bank.baselines import baseline_files
from harness.bank.cases import load_file
from harness.bank.workspace import Workspace
from harness.commands.init.workspace import init_workspace
from harness.formats.inp_writer import write_inp
from harness.search.random_models import draw
from harness.suite.session import Session
from harness.suite.stored import load_baselines
from harness.values.fit import Fit

MODELS_IN_THE_BANK = 200
# The fits are given, so that pytest-regressions is charged for its comparisons alone.
REGRESSIONS_TEST = """
import json, pathlib, pytest
FITS = json.loads(pathlib.Path("fits.json").read_text())

@pytest.mark.parametrize("name", list(FITS))
def test_fit(num_regression, name):
    num_regression.check(FITS[name], default_tolerance={"atol": 1e-9, "rtol": 1e-9})
"""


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
    fits = {case: _numbers_of(row.fit) for case, row in rows.items()}
    (folder / "fits.json").write_bytes(msgspec.json.encode(fits))
    (folder / "test_fits.py").write_text(REGRESSIONS_TEST)
    return folder


def _numbers_of(fit: Fit) -> dict[str, object]:
    return {
        "loglik": [fit.loglik],
        "iterations": [float(fit.iterations or 0)],
        "estimates": fit.estimates,
        "std_errors": fit.std_errors,
        "residuals": fit.residuals,
    }


def cases(bench: Bench) -> Iterator[Row]:
    few = bench.times(400)
    many = 10 * few
    ours, theirs = [], []
    for count in (few, many):
        folder = many_cases(bench.scratch / str(count), count)
        ours.append(bench.best(lambda f=folder: cost([*RUN, "host", "-b", "sse2"], f), 3))
        pytest = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        cost([*pytest, "--regen-all"], folder)
        theirs.append(cost(pytest, folder))
    own, other = (1000 * (b.cpu - a.cpu) / (many - few) for a, b in (ours, theirs))
    yield Row("CPU for each extra case", own, "pytest-regressions", other, None, "ms")
    drivers = bare_drivers(bench, Session(Workspace(folder), bench.session.factory), ["sse2"])
    alone = 1000 * drivers.cpu / many
    yield Row("of that, the engine and its process", alone, "pytest-regressions", other, None, "ms")
    yield from tenfold(f"{many} cases on sse2", *ours)

    few = bench.times(MODELS_IN_THE_BANK)
    folders = [many_cases(bench.scratch / f"wheel{n}", n, "wheel") for n in (few, 10 * few)]
    on_wheel = [cost([*RUN, "host", "-b", "wheel"], folder) for folder in folders]
    yield from tenfold(f"{10 * few} cases on wheel", *on_wheel)


def length(bench: Bench) -> Iterator[Row]:
    model = load_file(CHECKOUT.series / "box_jenkins/d.inp").request().model
    accept = [HARNESS, "accept", "--reason", "a benchmark", "-b", "sse2", "--backend", "host"]
    costs = []
    for copies in (bench.times(32), 10 * bench.times(32)):
        init_workspace(folder := bench.scratch / f"long{copies}", with_bank=False)
        (folder / "series/long.inp").write_text(write_inp(replace(model, data=model.data * copies)))
        cost(accept, folder)
        costs.append(bench.best(lambda f=folder: cost([*RUN, "host", "-b", "sse2"], f), 3))
    yield from tenfold(f"{copies * len(model.data)} observations", *costs)


def hunt(bench: Bench) -> Iterator[Row]:
    few, many = hunt_costs(bench.times(150))
    outside = (1 - many.useful_share) * many.cpu_seconds
    yield Row("hunt: CPU outside the engine and the oracle", outside, "all", many.cpu_seconds, 0.5)
    yield from tenfold(
        f"{many.models} hunted models",
        *(Cost(c.wall_seconds, c.cpu_seconds, c.megabytes) for c in (few, many)),
    )


def commands(bench: Bench) -> Iterator[Row]:
    """The everyday commands on sse2, for one random model and for ten banks of them."""
    seed = 1 if bench.is_tiny else secrets.randbelow(10**6)
    count = 2 if bench.is_tiny else 10 * MODELS_IN_THE_BANK
    one, many = (dict(_everyday_costs(bench, seed, models)) for models in (1, count))
    for name in many:
        measure = f"CPU of {name}, {count} models of seed {seed}"
        yield Row(measure, many[name].cpu, "one model", one[name].cpu, None)


def _everyday_costs(bench: Bench, seed: int, models: int) -> Iterator[tuple[str, Cost]]:
    folder = write_engine(bench.session, bench.scratch / f"everyday{models}")
    init_workspace(folder / "cases", with_bank=False)
    for number in range(models):
        (folder / f"cases/series/{number}.inp").write_text(write_inp(draw(seed, number)))

    def on_sse2(*words: str, code: int | None = 0) -> Cost:
        return cost([HARNESS, *words, "-b", "sse2", "--backend", "host"], folder, code)

    yield "accept", on_sse2("accept", "--expect-failures", "--reason", "a benchmark")
    commit_all(folder, "the baselines")
    yield "run", on_sse2("run")
    plugin = ["--fue", "--fue-build", "sse2", "--fue-backend", "host"]
    yield "pytest", cost([sys.executable, "-m", "pytest", *plugin], folder / "cases")
    yield "fit", on_sse2("fit", "cases/series", code=None)

    file = folder / "csrc/internal/drvmlest.c"
    file.write_bytes(with_wrong_loglik(file.read_bytes()))
    yield "run on a broken engine", on_sse2("run", code=1)
    yield "diff", on_sse2("diff", "HEAD", ".", code=1)
    yield "bisect", on_sse2("bisect")
    yield "bugs list", cost([HARNESS, "bugs", "list"], folder)
