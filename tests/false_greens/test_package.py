"""What ships is the wheel: its Python, and the extension as its own script builds it."""

import shutil

import pytest

from harness.toolchain.pip import Target
from harness.toolchain.published import published_wheel
from tests.support import (
    CHECKOUT,
    SERIES,
    SSE2_AND_X87,
    cached_compiles,
    cli,
    records,
    series,
    write_wheel,
)

NEGATED = ("src/fue/_engine.py", "raw.loglik", "-raw.loglik")
WIDE = ("src/fue/_build_cffi.py", '"-O2", "-std=c99"', '"-O0", "-mfpmath=387", "-std=gnu99"')
LISTED = (
    "src/fue/_build_cffi.py",
    "_SOURCES = [",
    '_SOURCES = [os.path.join(_ROOT, "compat/eps.c"),',
)
EPS = (
    "extern double macheps;\n__attribute__((constructor)) static void set(void) { macheps = 1e-7; }"
)


def failing_builds(done):
    return {result["build"] for result in done.json["results"] if result["verdict"] == "regression"}


def test_an_edit_to_python_fails_a_default_run(quick, engine):
    options = ("--engine", engine(NEGATED, whole=True), "--json")
    done = cli("run", *options, cwd=quick, code=1)
    assert failing_builds(done) == {"wheel"}
    gaps = cli("run", *options, *SSE2_AND_X87, cwd=quick).json["gaps"]
    assert "the whole of src/fue/_engine.py" in [gap["reason"] for gap in gaps]


def test_the_audit_tests_the_flags_of_the_script(quick, engine, tmp_path):
    sdist = shutil.make_archive(tmp_path / "fue", "gztar", tmp_path, engine(WIDE, whole=True).name)
    options = ("--engine", sdist, "--out", "b", "--json")
    done = cli("audit", *options, cwd=quick, code=1, prelude=cached_compiles())
    assert failing_builds(done) == {"wheel"}


def test_the_audit_builds_from_what_the_sdist_would_hold(quick, engine):
    folder = engine(("MANIFEST.in", "csrc *.c *.h", "csrc *.c"), whole=True)
    options = ("--engine", folder, "--out", "b")
    done = cli("audit", *options, cwd=quick, code=3, prelude=cached_compiles("wheel"))
    assert "Its sdist lacks csrc/fue_api.h" in done.out


def test_a_package_that_does_not_build_is_an_error_in_junit(quick, engine):
    folder = engine(("setup.py", "import os", "import nothing"), whole=True)
    cli(
        "run",
        "--engine",
        folder,
        "--junit",
        "r.xml",
        cwd=quick,
        code=3,
        says="the package does not build",
    )
    assert '<error message="wheel could not run here' in (quick / "r.xml").read_text()


def test_a_file_that_the_script_lists_is_in_every_build(quick, engine):
    folder = engine(LISTED, whole=True)
    (folder / "csrc/compat").mkdir()
    (folder / "csrc/compat/eps.c").write_text(EPS)
    done = cli("run", "--engine", folder, "--json", cwd=quick, code=1)
    assert failing_builds(done) == {"sse2", "x87", "wheel", "sanitized"}


def test_a_silent_fall_to_python_and_a_false_version(tmp_path):
    edits = [
        ("src/fue/__init__.py", "__version__ = _version()", '__version__ = "0.1.11"'),
        (
            "src/fue/__init__.py",
            "from .series",
            "import sys; sys.modules['fue._fue_engine'] = None\nfrom .series",
        ),
    ]
    done = cli(
        "fit", "e1", "-b", "wheel", "--engine", write_wheel(tmp_path, *edits), "--json", code=1
    )
    objections = done.json["results"][0]["objections"]
    assert {d["quantity"] for d in objections if d["aspect"] == "package"} == {
        "engine",
        "__version__",
    }


def test_a_new_case_with_a_fault_of_the_release_needs_a_record(workspace):
    cli("add", series("a1"), SERIES / "ordinary/reworded.inp", cwd=workspace)
    accept = ("accept", "a1", "reworded", "-b", "wheel", "--reason", "ours")
    refusal = cli(*accept, cwd=workspace, code=1).err
    assert "`fue-harness run --build wheel" in refusal
    run = ("run", "a1", "reworded", "-b", "wheel", "--json")
    assert len(cli(*run, cwd=workspace, code=1).json["filed"]) == 2
    for bug in (1, 2):
        cli("bugs", "accept", bug, "--reason", "the release has it", cwd=workspace)
    cli(*accept, cwd=workspace)
    assert cli(*run, cwd=workspace).verdicts() == {"known"}
    assert len(records(workspace)) == 2


def test_a_wheel_is_an_engine(tmp_path):
    pinned = CHECKOUT.releases().wheels_of("0.1.16")
    name, content = published_wheel(pinned, Target("3.11", "x86_64"), print)
    (tmp_path / name).write_bytes(content)
    done = cli("run", "e1", "--engine", tmp_path / name, "--no-file", "--json", code=1)
    assert "report" in {d["aspect"] for d in done.results()["e1", "wheel"]["differences"]}
    assert "no C source" in cli("run", "e1", "-b", "sse2", "--engine", tmp_path / name, code=2).err


@pytest.mark.parametrize("build", ["wheel", "python"])
def test_the_published_package_passes(build, backend):
    cases = ("e1", "nothing_free", "shorter_than_a_year", "explosive_seed")
    done = cli("run", *cases, "-b", build, "--backend", backend, "--no-file", "--json")
    engine = "c" if build == "wheel" else "python"
    assert f"published wheel, {engine} engine" in done.json["builds"][0]["compiler"]


def objections(done):
    return {(d["aspect"], d["quantity"]) for r in done.json["results"] for d in r["objections"]}


@pytest.mark.parametrize("build", ["wheel", "python"])
def test_a_python_cache_that_spoils_the_next_model(tmp_path, build):
    caching = (
        "from .model import Model\n_own, _kept = Model.forecast, {}\n"
        "Model.forecast = lambda self, horizon: _kept.setdefault(horizon, _own(self, horizon))\n"
    )
    wheel = write_wheel(tmp_path, ("src/fue/__init__.py", "from .series", f"{caching}from .series"))
    options = ("-b", build, "--engine", wheel, "--no-file", "--json")
    checks = cli("run", "sequences/calls", *options, code=1).results()["calls", build]["checks"]
    assert checks["script.check forecast gives what it gives in a fresh process"] == "failed"


def test_what_ships_and_no_fit_loads(tmp_path):
    wheel = write_wheel(
        tmp_path,
        ("entry_points.txt", "fue.fuf_cli:main", "fue.fuf_cli:mian"),
        ("src/fue/bugs.py", "from __future__ import annotations", "def ("),
    )
    done = cli("fit", "e1", "-b", "wheel", "--engine", wheel, "--json", code=1)
    assert {quantity for _, quantity in objections(done)} == {
        "command fuf-py",
        "command fue-bug",
        "fue/bugs.py",
    }
