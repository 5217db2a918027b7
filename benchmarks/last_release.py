"""The harness beside its last release. The two take turns, so that both meet the same load."""

import compileall
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from timing import (
    BOTH,
    RUN,
    Bench,
    Cost,
    Row,
    cost,
    least,
    with_wrong_loglik,
    write_engine,
)

from harness import storage
from harness.bank.workspace import SHIPPED
from harness.toolchain import pip

YARDSTICK = "1865d9b"
PUBLISHED_FILES = 26
PYTHONS = ("3.10", "3.11", "3.12", "3.13")
PLATFORMS = (
    *("manylinux_2_28_x86_64", "manylinux_2_28_aarch64", "win_amd64"),
    *("musllinux_1_2_x86_64", "musllinux_1_2_aarch64", "macosx_14_0_arm64"),
)
# The yardstick fitted each case again after other fits. Sequences have replaced that check.
WITHOUT_STATE_CHECK = "import harness.suite.measure as m; m.check_state = lambda *_: {}"


def _clone(revision: str, scratch: Path) -> Path:
    clone = Path(tempfile.mkdtemp(dir=scratch), "fue-harness")
    cost(["git", "clone", SHIPPED, clone])
    cost(["git", "checkout", revision], clone)
    return clone


def edit(bench: Bench) -> Iterator[Row]:
    """From a new edit of the C to the verdict."""
    folder = write_engine(bench.session, bench.scratch / "edit")
    clone = _clone(YARDSTICK, bench.scratch)
    compileall.compile_dir(clone / "harness", quiet=1)
    file = folder / "csrc/internal/drvmlest.c"
    sound = file.read_bytes()

    def run(*options: str, home: Path = SHIPPED, code: int = 0, prelude: str = "") -> Cost:
        starting = f"{prelude}\nfrom harness.cli import main\nmain()"
        command = [sys.executable, "-c", starting, *RUN[1:], "host", "--engine", folder]
        return cost([*command, *options], home, code, PYTHONPATH="")

    def edited(text: bytes, *options: str, **how: Any) -> Cost:
        file.write_bytes(text + f"int spare_{os.urandom(8).hex()};\n".encode())
        return run(*options, *bench.cases, **how)

    turns = [(edited(sound, home=clone), edited(sound)) for _ in range(bench.times(3))]
    earlier, now = map(least, zip(*turns, strict=True))
    yield Row("an edit, on all four builds", now.wall, YARDSTICK, earlier.wall, 0.65)
    stopped = bench.best(lambda: edited(with_wrong_loglik(sound), "-x", code=1), 3)
    yield Row("run -x on a broken engine", stopped.wall, "that old pass", earlier.wall, 0.2)

    stateless = bench.best(lambda: edited(sound, home=clone, prelude=WITHOUT_STATE_CHECK), 2)
    scripts_before = bench.best(lambda: run(*(bench.cases or ["scripts"]), home=clone), 2)
    general = bench.best(lambda: run(*(bench.cases or ["scripts", "rules", "sequences"])), 2)
    added, removed = general.cpu - scripts_before.cpu, earlier.cpu - stateless.cpu
    yield Row("CPU of the rules, sequences and new scripts", added, "the state check", removed, 0.5)

    unchanged = bench.best(lambda: cost([*RUN, "host", *BOTH, *bench.cases])).wall
    quick = bench.best(lambda: edited(sound, *BOTH), 3).wall
    yield Row("an edit, on sse2 and x87", quick, "the warm run", unchanged, None)


def _published_files(bench: Bench) -> Path:
    """The sdist of the pinned release, and all its wheels. At the tiny size, one wheel."""
    source, folder = bench.session.source, bench.scratch / "dist"
    files = {source.sdist_name: storage.cache_get("downloads", source.sdist_sha256) or b""}
    wheels = [(python, platform) for python in PYTHONS for platform in PLATFORMS]
    wheels.append(("3.11", "any"))
    for python, platform in [("3.11", PLATFORMS[0])] if bench.is_tiny else wheels:
        options = ["--only-binary=:all:", f"--python-version={python}", f"--platform={platform}"]
        files |= pip.download("a wheel", [f"fue=={source.label}"], ["--no-deps", *options]).files
    assert bench.is_tiny or len(files) == PUBLISHED_FILES, sorted(files)
    storage.write_together({folder / name: content for name, content in files.items()})
    return folder


def _harness_of(home: Path, *words: object) -> Cost:
    return cost([sys.executable, "-m", "harness", *words], home, PYTHONPATH="")


def _small_workspace(home: Path, folder: Path) -> Path:
    """Each harness makes its own, since the two store baselines in different ways."""
    _harness_of(home, "init", folder)
    for case in ("box_jenkins/a2.inp", "box_jenkins/g.inp"):
        shutil.copy(home / "series" / case, folder / "series")
    options = ["--workspace", folder, "--backend", "host", "--reason", "a benchmark"]
    _harness_of(home, "accept", *options)
    return folder


def audit(bench: Bench) -> Iterator[Row]:
    """The first turn warms the cache."""
    dist, clone = _published_files(bench), _clone(YARDSTICK, bench.scratch)
    compileall.compile_dir(clone / "harness", quiet=1)
    absent = ["*.whl"] if bench.is_tiny else ["*musllinux*", "*macosx*"]
    waiver = ["--untested-because", "no such system is here"]
    waiver += [f"--untested-file={pattern}" for pattern in absent]

    def audited(home: Path, out: Path, *options: str) -> Cost:
        shutil.rmtree(out, ignore_errors=True)
        workspace = _small_workspace(home, out.with_suffix(".cases")) if bench.is_tiny else home
        places = ["--workspace", workspace, "--engine", dist, "--out", out]
        return _harness_of(home, "audit", "--backend", "host", "--no-file", *places, *options)

    evidence = bench.scratch / "evidence"
    for _ in range(bench.times(2)):
        now = audited(SHIPPED, evidence, *waiver)
        before = audited(clone, bench.scratch / "earlier evidence")
    statement = msgspec.json.decode((evidence / "test-result.json").read_bytes())
    subjects = {subject["name"] for subject in statement["subject"]}
    ran = [wheel.name for wheel in dist.glob("*.whl") if wheel.name in subjects]
    assert len(ran) == bench.times(13), ran
    yield Row(f"audit that runs {len(ran)} wheels", now.wall, YARDSTICK, before.wall, 1)
    yield Row("its CPU time", now.cpu, YARDSTICK, before.cpu, 1)


def _tox(bench: Bench, clone: Path, *arguments: str) -> float:
    """The seconds that ./tox takes in a clone. At full size, its caches start empty."""
    empty = {"XDG_CACHE_HOME": str(clone.with_name("cache")), "FUE_HARNESS_CACHE": ""}
    variables = {} if bench.is_tiny else empty
    python = str(Path(sys.base_prefix, "bin/python3"))  # the machine's, as a user has it
    return cost(["./tox", *arguments], clone, PYTHON=python, **variables).wall


def tox(bench: Bench) -> Iterator[Row]:
    """The README's first command, cold and then warm."""
    arguments = ("-e", "sse2,x87", "--", "--backend", "host", "--no-file", *bench.cases)
    clones = [_clone(commit, bench.scratch) for commit in ("HEAD", YARDSTICK)]
    now, before = (_tox(bench, clone, *arguments) for clone in clones)
    yield Row("./tox -e sse2,x87, cold", now, YARDSTICK, before, 1.15)
    tries = [[_tox(bench, clone, *arguments) for clone in clones] for _ in range(bench.times(5))]
    now, before = map(min, zip(*tries, strict=True))
    yield Row("./tox -e sse2,x87, warm", now, YARDSTICK, before, 1.15)


def tests(bench: Bench) -> Iterator[Row]:
    chosen = ["--", "tests/test_download.py"] if bench.is_tiny else []
    clones = [_clone(commit, bench.scratch) for commit in ("HEAD", YARDSTICK)]
    now, before = (_tox(bench, clone, "-e", "tests", *chosen) for clone in clones)
    yield Row("./tox -e tests, cold", now, YARDSTICK, before, 1)
