"""In a checkout with the shape of upstream's repository, as its maintainer works there."""

import re
import shlex
import subprocess
import sys

import pytest

from tests.support import (
    LOWER,
    ROOT,
    cached_compiles,
    cli,
    commit,
    git,
    records,
    snapshot,
    without_slow_audit_builds,
    write_engine,
)

LOG_TIMES_1001 = ("fue_api.c", "refactor * log(Ts.data[i]);", "refactor * 1.001 * log(Ts.data[i]);")
NEW_FUNCTION = ("src/fue/diagnostics.py", "\ndef acf(", "\ndef one():\n    return 1\n\n\ndef acf(")
REWORDED = ("src/fue/report.py", "Model Criterium", "Model Criteria")
COMMENTED = ("src/fue/forecast.py", "\nimport numpy as np", "\nimport numpy as np  # arrays")
INVERTED = ROOT / "series/features/ma_flipped.inp"
LONG_RESPONSE = ROOT / "series/features/delta_cut_at_40_lags.inp"


def filed(work):
    return [path for path in records(work.folder) if path.name.startswith("BUG-9")]


def test_the_unchanged_checkout_may_ship(project):
    work = project("f")
    without_slow_audit_builds(work.folder)
    done = work("audit", "--out", "../evidence", "--json", prelude=cached_compiles()).json
    assert (done["status"], done["changed"], done["unreached"]) == ("passed", [], [])


def test_bisect_finds_the_commit_of_a_release(project):
    work = project("f", builds=("x87",))
    git(work.folder, "checkout", "-q", "--orphan", "longer")
    for edits, title in [([LOWER], "an old fault"), ([], "the release"), ([LOWER], "it is back")]:
        work.edit(*edits)
        commit(work.folder, title)
    assert "it is back" in work("bisect", "--against", "0.1.17").out


def test_init_passes_upstreams_tests_of_its_tracker_and_keeps_its_numbers_free(tmp_path):
    folder = write_engine(tmp_path / "fue", whole=True)
    commit(folder, "the start")
    theirs = snapshot(folder / "bugs")
    cli("init", ".", "--with-bank", cwd=folder)
    assert snapshot(folder / "bugs") == theirs
    cli("-m", "pytest", "-q", "tests/test_bugs.py", program=[sys.executable], cwd=folder)
    for name in ("BUG-8014", "BUG-0014"):
        patch = cli("bugs", "show", name, "--patch", cwd=folder).out
        assert patch.startswith("Fixes BUG-8014: An inverted MA coefficient")
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=folder, check=True)


def test_a_short_number_that_fits_two_records_is_refused(project):
    work = project("f", builds=("x87",))
    work.edit(LOWER)
    assert "BUG-9001 filed: harness_bugs/BUG-9001-" in work("run", code=1).out
    refusal = work("bugs", "accept", 1, "--reason", "for now", code=2).err
    assert "names 2 records: BUG-8001 and BUG-9001" in refusal


def test_a_new_function_and_a_reworded_line_file_nothing(project):
    work = project("f", "surface", builds=("wheel",))
    work.edit(NEW_FUNCTION, REWORDED)
    done = work("run", code=1)
    assert "2 regression" in done.out
    assert re.search(r"Next: fue-harness accept .*--reason TEXT", done.out)
    work.accept()
    assert filed(work) == []
    work("run")


def test_one_slip_files_one_record(project):
    cases = ("f", "g", "e1", "step", "trend", "compimp", "forecasts", "tables")
    work = project(*cases, builds=("sse2", "wheel"))
    work.edit(LOG_TIMES_1001)
    results = work("run", "--json", code=1).json["results"]
    failed = {fault["check"] for result in results for fault in result["unexplained"]}
    assert {"fit.loglik", "forecast.values"} <= failed
    (record,) = filed(work)
    assert "a-wrong-logl" in record.name


def test_a_forgotten_requirement_files_one_record(project):
    """Without cffi the package runs its Python engine, which fails many other checks."""
    work = project("f", "ma_runs_away", "fuf_refuses", "frozen_at_infinity", builds=("wheel",))
    work.edit(("pyproject.toml", '\n    "cffi>=1.15",', ""))
    results = work("run", "--json", code=1).json["results"]
    failed = {fault["check"] for result in results for fault in result["unexplained"]}
    assert {"package.engine", "baseline"} < failed
    (record,) = filed(work)
    assert "wrong-engine" in record.name


def test_every_command_in_a_record_of_the_package_is_taken(project):
    work = project("f", builds=("wheel",))
    releases = work.folder / "builds/engines.yaml"  # `bisect` would install every one
    earlier = re.compile(r"^  0\.1\.(\d|1[0-4]): \w{64}\n", re.MULTILINE)
    releases.write_text(earlier.sub("", releases.read_text()))
    work.edit(LOWER)
    work("run", code=1, says="A lower optimum")
    advice = re.findall(r"^fue-harness (.*)", filed(work)[0].read_text(), re.MULTILINE)
    codes = {line.split()[0]: work(*shlex.split(line), code=None).code for line in advice}
    assert codes == {"run": 1, "bisect": 0}


def test_run_measures_from_the_last_accept(project):
    work = project("f", builds=("wheel",))
    work.edit(REWORDED)
    work.accept()
    accepted = commit(work.folder, "reword")[:12]
    work.edit(REWORDED, COMMENTED)
    commit(work.folder, "comment")
    done = work("run", "--json").json
    assert (done["base"], done["changed"]) == (accepted, ["src/fue/forecast.py"])


def test_an_audit_still_measures_from_the_release(project):
    work = project("f")
    without_slow_audit_builds(work.folder)
    work.edit(REWORDED, NEW_FUNCTION)
    work.accept()
    commit(work.folder, "a function that no case calls")
    done = work("audit", "--out", "../evidence", "--json", prelude=cached_compiles(), code=3).json
    assert {place["file"] for place in done["unreached"]} == {"src/fue/diagnostics.py"}


@pytest.mark.parametrize(
    ("file", "build", "code", "bug"),
    [(INVERTED, "wheel", 1, "BUG-8014"), (LONG_RESPONSE, "sse2", 0, "BUG-8008")],
)
def test_a_known_fault_is_named_in_anyones_file(tmp_path, file, build, code, bug):
    mine = tmp_path / "mine.inp"
    mine.write_bytes(file.read_bytes())
    advice = f"fue-harness bugs show {bug} --patch"
    assert advice in cli("fit", mine, "-b", build, cwd=tmp_path, code=code).out

    cli("init", home := tmp_path / "home")
    cli("add", mine, cwd=home)
    assert advice in " ".join(cli("run", "-b", build, cwd=home, code=1).out.split())
    assert f"Fixes {bug}" in cli(*advice.split()[1:], cwd=home).out
    cli("accept", "-b", build, "--expect-failures", "--reason", "as released", cwd=home)
    cli("run", "-b", build, cwd=home)


def test_a_response_that_dies_within_40_lags_is_not_called_inexact(tmp_path):
    shown = cli("fit", ROOT / "series/box_jenkins/g.inp", cwd=tmp_path).out
    assert "exact logL" in shown
    assert "inexact" not in shown


def test_expected_failures_hide_no_later_fault(project):
    work = project("f", "g", builds=("x87",))
    work.edit(LOWER)
    before = snapshot(work.folder)
    assert "needs a reason" in work("accept", "--expect-failures", code=2).err
    assert snapshot(work.folder) == before
    screen = work.accept("--expect-failures").out
    assert "BUG-9001 A wrong logL in 2 cases on x87" in screen
    assert len(screen.splitlines()) < 24
    assert work("run", "--json").verdicts() == {"known"}
    work.edit(LOWER, LOG_TIMES_1001)
    assert work("run", "--json", code=1).results()["g", "x87"]["verdict"] == "regression"
