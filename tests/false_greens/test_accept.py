"""`accept` stores nothing that it does not show, and loses nothing."""

import re
import shutil
import subprocess

import pytest

from tests.false_greens import edits
from tests.support import (
    BIN,
    COMMENT,
    HARNESS,
    WIDER_UNCERTAINTY,
    baseline_files,
    cli,
    commit,
    git,
    needs_archive,
    on_another_cpu,
    records,
    replace_in,
    snapshot,
)

COSINE = "case FUE_ITV_COS:"
ENDLESS_COSINE = ("fue_api.c", COSINE, f"{COSINE} for (volatile int ever = 1; ever;) {{}}")
REPORT, MODEL = "src/fue/report.py", "src/fue/model.py"
DELTAS = "Deltas for deterministic variable"
NEGATED_COMPARISON = (MODEL, "{r.npar:>5d} {r.loglik:>12.4f}", "{r.npar:>5d} {-r.loglik:>12.4f}")
OTHER_HEADER = (MODEL, "{'Model':<20} {'npar':>5}", "{'Label':<20} {'npar':>5}")


@needs_archive
def test_a_hang_deletes_no_baseline(bank, engine):
    options = ("PRICES", "-b", "sse2", "--timeout", 1, "--engine", engine(ENDLESS_COSINE))
    before = snapshot(bank)
    refusal = cli("accept", *options, "--reason", "x", cwd=bank, code=1)
    assert "nothing was accepted" in refusal.err
    assert snapshot(bank) == before
    last_line = cli("run", *options, "--no-file", cwd=bank, code=1).out.splitlines()[-1]
    assert last_line.startswith("FAILED")


def test_a_changed_line_is_shown_beside_a_fix(project):
    work = project("f", "transfer_function", builds=("wheel",))
    work.edit((REPORT, f"{DELTAS} {{i + 1}}", f"{DELTAS} {{i}}"))
    work.patch("BUG-8024")
    preview = work.accept().out
    assert "Better, since a known fault has gone" in preview
    assert f"-{DELTAS} 1:\n    +{DELTAS} 0:" in preview


def test_git_diff_shows_a_reworded_line_and_little_else(project):
    work = project("f", "e1", "trend", builds=("x87", "wheel"))
    work.edit((REPORT, "Selection Model Criterium", "Criteria for model selection"))
    work.accept()
    changed = git(work.folder, "diff", "--unified=0", "--", "reference_runs", "bugs")
    lines = [line for line in changed.splitlines() if re.match(r"[-+] ", line)]
    reworded = [line for line in lines if "Criteri" in line]
    assert len(reworded) == 2 * 3
    # Besides, each file says why it was accepted, and that its wheel was built here.
    others = {line.split('"')[1] for line in lines if line not in reworded}
    assert (others, len(lines)) == ({"accepted", "platform"}, 3 * 2 * 3)


def test_a_comment_changes_no_input_and_an_edit_hides_no_value(project):
    work = project("models", builds=("wheel",))
    work.edit(NEGATED_COMPARISON)
    samples = work.folder / "series/scripts/_samples.py"
    samples.write_text(f"# A comment.\n{samples.read_text().replace('_FILE', '_TEMPLATE')}")
    assert work("run", "--no-file", "--json", code=1).verdicts() == {"regression"}
    samples.write_text(f"{samples.read_text()}\nUNUSED = 1\n")
    preview = work.accept().out
    assert "Another input" in preview
    old, new = re.search(r"\n +-(.*)\n +\+(.*)", preview).groups()
    assert old != new and old.replace("-", " ").split() == new.replace("-", " ").split()


def test_two_branches_that_accept_one_case_conflict_until_accept(project):
    work = project("models", builds=("wheel",))
    start = git(work.folder, "rev-parse", "HEAD")
    for branch, edit in (("left", NEGATED_COMPARISON), ("right", OTHER_HEADER)):
        git(work.folder, "checkout", "-qb", branch, start)
        work.edit(edit)
        work.accept()
        commit(work.folder, branch)
    with pytest.raises(subprocess.CalledProcessError):
        git(work.folder, "merge", "left")
    filed = records(work.folder)
    report = work("run", code=1).out
    assert "merge conflict" in report and "Next: fue-harness accept" in report
    assert records(work.folder) == filed
    assert "Merged" in work.accept().out
    (merged,) = (path.read_text() for path in baseline_files(work.folder))
    assert "Label" in merged and "<<<" not in merged
    commit(work.folder, "merged")
    work("run")


def test_a_new_leak_is_refused_though_the_old_ones_are_mended(project):
    work = project("f", builds=("sanitized",))
    work.edit(("fue_api.c", "    free_matrix(a,   1, 1,    1, nresiduals);", ""))
    work.patch("BUG-8034")
    assert "it has a new leak: a = matrix(" in work.accept(code=1).err


def test_a_known_fault_that_is_wrong_in_a_new_way_is_a_change(project):
    work = project("dates_of_residuals", builds=("wheel",))
    work.edit((MODEL, 'name="residuals")', 'start=self.series.start, name="residuals")'))
    assert "script.assert.operand 1[2]: 1 → 2" in work("run", code=1).out


def test_a_warning_that_is_deleted_reopens_its_record(project):
    work = project("box_cox_out_of_range", builds=("wheel",))
    work.patch("BUG-8037")
    work.accept()
    assert work.statuses()["BUG-8037"] == "fixed"
    replace_in(work.folder / "src/fue/forecast.py", "warnings.warn(", "(lambda *_, **__: 0)(")
    assert "BUG-8037 reopened" in work("run", code=1).out


def test_a_drawing_is_not_said_to_be_confirmed(project):
    work = project("f", builds=("wheel",))
    work.edit((REPORT, "if pos <= 0.0:", "if pos > 0.0:"))
    preview = work.accept().out
    assert "the .out report: 1 case(s) on wheel; NOT checked by the oracle" in preview
    assert "confirm" not in preview and re.search(r"\n +\+.*\*\|", preview)


def test_an_edit_between_accept_and_the_commit_keeps_the_control(project):
    work = project("f", builds=("wheel",))
    work.patch("BUG-8023")
    work.accept()
    replace_in(work.folder / "pyproject.toml", '"0.1.17"', '"0.1.18"')
    commit(work.folder, "Release 0.1.18")
    work("run", "f", "-b", "wheel-old-cpu")

    on_another_cpu(work.folder)
    for path in baseline_files(work.folder):
        path.write_text(
            re.sub(r'("gradient_norm": )[^,]*', r"\g<1>1e-7", path.read_text(), count=1)
        )
    assert "have no control" in work("run").out
    replace_in(work.folder / "csrc/internal/fdhess_se.c", "sqrt( cov", "1.00001 * sqrt( cov")
    assert "std_errors" in work("run", "--no-file", code=1).out


def test_a_shallow_clone_is_not_its_own_control(project, tmp_path):
    work = project("f", builds=("x87",))
    work.edit(edits.EXACT_LOG_2PI)
    work.accept()
    on_another_cpu(work.folder)
    commit(work.folder, "An exact constant")
    work.edit(edits.EXACT_LOG_2PI, COMMENT, WIDER_UNCERTAINTY)
    commit(work.folder, "A slight fault")
    git(tmp_path, "clone", "-q", "--depth=1", work.folder.as_uri(), "clone")
    assert "could not be compared" in cli("run", cwd=tmp_path / "clone", code=3).out
    work("run", code=1, says="Only the standard errors or covariances changed")


def test_a_private_function_may_be_renamed(project):
    work = project("plots", "reworded", builds=("wheel",))
    for module, name in (("plots", "_obs_to_decimal_year"), ("inp", "_next_data")):
        path = work.folder / f"src/fue/{module}.py"
        path.write_text(path.read_text().replace(name, f"{name}_renamed"))
    assert work("run", "--json").verdicts() == {"known"}


@pytest.mark.skipif(not shutil.which("clang-format"), reason="needs clang-format")
def test_formatting_everything_changes_nothing(project):
    work = project("f", "models", "added_intervention", builds=("sanitized", "wheel"))
    cli("format", "--line-length=50", "src", "series", program=[BIN / "ruff"], cwd=work.folder)
    c_files = [*work.folder.glob("csrc/**/*.[ch]")]
    cli("-i", "--style={SortIncludes: Never}", *c_files, program=["clang-format"], cwd=work.folder)
    done = work("run", "--json").json
    assert len(done["changed"]) > 20
    assert (done["status"], done["unreached"]) == ("passed", [])
    assert "0 baseline(s) changed" in work.accept().out


def test_a_script_that_does_not_repeat_is_refused(project):
    work = project("f", builds=("wheel",))
    script = "def observe():\n    return {'names': list({'ar', 'ma', 'mu', 'omega', 'delta'})}\n"
    (work.folder / "series/unordered.py").write_text(script)
    before = snapshot(work.folder)
    assert "unordered on wheel is not repeatable" in work.accept(code=1, program=HARNESS).err
    assert snapshot(work.folder) == before
