"""A maintainer's commits, on which earlier releases gave a wrong verdict."""

import re
import shutil
import sys

import pytest
from msgspec.structs import replace

from harness.commands.hunt.command import examiner_for
from harness.formats.inp_writer import write_inp
from harness.search.random_models import draw
from harness.suite.session import open_session
from harness.values.model import Coefficient, Factor
from tests.false_greens import edits
from tests.support import (
    COUNTED_FROM_1,
    LOWER,
    cli,
    commit,
    git,
    keep_only,
    model,
    needs_archive,
    series,
    when_fitting,
    write_wheel,
)

PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]


def add_new_case(work):
    shutil.copy(series("d"), work.folder / "series/mine.inp")
    work.accept("mine")


def test_accepting_a_new_case_does_not_drop_the_package(project):
    work = project("trend", builds=("x87", "wheel"))
    work.edit(edits.LATE_INPUTS)
    add_new_case(work)
    done = work("run", "--json", code=1)
    assert done.results()["trend", "wheel"]["verdict"] == "regression"
    assert "Not run: sse2, sanitized" in [gap["what"] for gap in done.json["gaps"]]


def test_an_edited_package_is_not_its_own_control(project):
    work = project("f", builds=("x87", "wheel"))
    add_new_case(work)
    work.edit(edits.NO_YEARLY_FACTORS)
    with_ma = replace(model("quarterly_factors_1"), ma=(Factor((Coefficient(0.3),)),))
    (work.folder / "series/both.inp").write_text(write_inp(with_ma))
    assert "both on wheel: an independent check fails (forecast" in work.accept("both", code=1).err
    # As `hunt -b wheel --models 40 --seed 1` does, but only on the models that can show it.
    drawn = [draw(1, number) for number in range(40)]
    session = open_session(str(work.folder), str(work.folder), "host")
    with session.factory:
        examiner = examiner_for(session, [session.workspace.build("wheel")])
        seen = examiner.examine([model for model in drawn if model.yearly_factors])
    unexplained = [s for one in seen for s in one.faults if not examiner.explaining(s)]
    assert "forecast.values" in {shown.fault.check for shown in unexplained}


@pytest.mark.parametrize(
    ("bug", "fix", "cases", "build"),
    [
        ("BUG-8023", [edits.SINGLE_PENALTY], ["f"], "wheel"),
        ("BUG-8032", edits.HALF_YEARLY_FACTORS, ["half_yearly_factor", "f"], "x87"),
        ("BUG-8034", edits.NO_LEAK, ["f", "nothing_free", "shorter_than_a_year"], "sanitized"),
    ],
    ids=lambda value: value if str(value).startswith("BUG") else "",
)
def test_a_fix_is_noticed_and_its_revert_reopens_the_record(project, bug, fix, cases, build):
    work = project(*cases, builds=(build,))
    before = work.statuses()
    assert "stays open" in work("bugs", "close", bug, code=1).err
    work.edit(*fix)
    done = work("run", code=1)
    assert f"; {bug}" in done.out
    assert "regression" not in done.out
    assert "Next: fue-harness accept" in done.out
    fixed = commit(work.folder, "the fix")
    work.accept()
    commit(work.folder, "its baselines")
    assert work.statuses() == before | {bug: "fixed"}
    work("run")
    git(work.folder, "revert", "--no-edit", fixed)
    work.accept(code=1, says="nothing was accepted")
    assert f"{bug} reopened" in work("run", code=1).out
    assert work.statuses() == before


def test_other_fixes_of_the_package_close_their_records(project, tmp_path):
    work = project("box_cox_square", "nothing_free", builds=("wheel",))
    before = work.statuses()
    work.accept("--engine", write_wheel(tmp_path, edits.WHOLE_SCALE, edits.KEPT_FIT))
    assert work.statuses() == before | {"BUG-8018": "fixed", "BUG-8024": "fixed"}


@pytest.mark.parametrize("fault", [edits.NEGATED_RESIDUALS, edits.FIRST_RESIDUAL_LOST])
def test_a_fix_excuses_no_wrong_residuals(project, fault):
    work = project("f", "g", builds=("x87",))
    work.edit(edits.EXACT_LOG_2PI, fault)
    assert work("run", "--json", code=1).verdicts() == {"regression"}
    assert "an independent check fails (residuals" in work.accept(code=1).err


def test_the_preview_lists_all_that_moved_with_a_fix(project):
    work = project("f", "g", builds=("x87",))
    work.edit(edits.EXACT_LOG_2PI, COUNTED_FROM_1)
    assert "no independent check covers it: iterations" in work("run", code=1).out
    preview = work("accept", "-b", "x87", code=2).out
    assert "loglik: 2 case(s) on x87; the oracle confirms both" in preview
    assert "iterations: 2 case(s) on x87; NOT checked by the oracle" in preview


@needs_archive
def test_one_verdict_in_the_bank_alone_and_under_pytest(bank, engine):
    keep_only(bank, ["*/delta_cut*", "*/transfer_function", "*/RIPC.[24]", "*/f"], ["sse2"])
    options = ("-b", "sse2", "--engine", folder := engine(edits.NO_CUT_AT_40_LAGS), "--json")
    results = cli("run", *options, "--no-file", cwd=bank, code=1).json["results"]
    failing = {r["case"]: r["verdict"] for r in results if r["verdict"] not in ("agrees", "known")}
    assert set(failing.values()) == {"fixed"}
    assert 1 < len(failing) < len(results)
    for case, verdict in failing.items():
        assert cli("run", case, *options, "--no-file", cwd=bank, code=1).verdicts() == {verdict}
    under_pytest = ("--fue", "--fue-build", "sse2", "--fue-engine", folder)
    text = cli(*under_pytest, program=PYTEST, cwd=bank, code=1).out
    assert f"{len(failing)} failed" in text
    assert len(re.findall(r"^\[XPASS\(strict\)\] fixed", text, re.M)) == len(failing)


@pytest.mark.parametrize(
    "ending",
    ["abort();", "result = alloc_result(1, 1); result->ifault = 6; return result;"],
    ids=["crash", "refusal"],
)
def test_a_correct_fit_in_place_of_none_is_an_improvement(workspace, engine, ending):
    shutil.copy(series("e1"), workspace / "series/mine.inp")
    broken = ("mine", "-b", "x87", "--engine", engine(when_fitting(100, ending)))
    if cli("accept", *broken, "--reason", "x", cwd=workspace, code=None).code:
        cli("run", *broken, cwd=workspace, code=1, says="A failure (Aborted)")
        cli("bugs", "accept", 1, "--reason", "x", cwd=workspace)
        cli("accept", *broken, "--reason", "x", cwd=workspace)
    done = cli("run", *broken[:4], engine(), cwd=workspace, code=1)
    assert "Better, since" in done.out
    assert "Next: fue-harness accept" in done.out
    assert "filed" not in done.out


def test_a_fix_that_exposes_a_known_bug_names_it(project, tmp_path):
    work = project("clean", "yearly_ma_outside", builds=("wheel",))
    fixed = ("--engine", write_wheel(tmp_path, *edits.INVERTED_MA))
    assert "this check fails because of BUG-8012" in work("run", *fixed, code=1).out
    assert "BUG-8012" in work.accept(*fixed, code=1).err


def test_bisect_blames_no_fix_that_was_accepted(project):
    work = project("f", builds=("sanitized",))
    work.edit(*edits.NO_LEAK)
    commit(work.folder, "free the model")
    work.accept()
    work.edit(*edits.NO_LEAK, LOWER)
    work("run", code=1, says="A lower optimum")
    found = work("bisect", "--json").json
    assert found["commit"] is None
    assert [hunk["file"] for hunk in found["hunks"]] == ["csrc/internal/drvmlest.c"]


@pytest.mark.parametrize(
    ("edit", "build", "function"),
    [
        (("src/fue/__init__.py", "from .series", "import no_such; from .series"), "wheel", None),
        (("fue_api.c", "spec->chkma       = 1;", "abort();"), "x87", "fue_defaults"),
    ],
    ids=["the import", "the defaults"],
)
def test_code_of_the_engine_that_fails_is_the_engines_fault(project, edit, build, function):
    work = project("f", "e1", builds=(build,))
    work.edit(edit)
    assert len(work("run", "--json", code=1).json["filed"]) == 1
    done = work("bisect")
    assert edit[2] in done.out
    assert (f", in {function}" in done.out) == bool(function)
    assert "has it as its root cause" in done.out


def test_a_wrong_figure_is_not_put_down_to_rounding(project, tmp_path):
    work = project("g", builds=("wheel",))
    text = work("run", "--engine", write_wheel(tmp_path, edits.FEWER_DEGREES), code=1).out
    assert "ljung_box_q" in text
    assert "no larger than rounding" not in text


def test_a_program_without_baselines_shows_its_crashes(workspace, tmp_path):
    (program := tmp_path / "dying").write_text("#!/bin/sh\nkill -SEGV $$\n")
    program.chmod(0o755)
    text = cli("run", "--binary", program, cwd=workspace, code=1).out
    assert "A failure (Segmentation fault): 3 case(s) on program:dying" in text
    assert "Next: fue-harness accept" not in text


def test_a_package_that_fails_in_every_fit_gets_one_record(project, tmp_path):
    work = project("f", "e1", builds=("wheel",))
    done = work("run", "--engine", write_wheel(tmp_path, edits.NO_IMPORT), "--json", code=1)
    assert len(done.json["filed"]) == 1
