import re
import shlex
import shutil

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from harness.bugs.causes import by_objection
from harness.bugs.record import Record
from harness.bugs.run_results import FailedResult
from harness.values.finding import Occurrence
from tests.support import (
    BIN,
    HIGHER,
    LOWER,
    ROOT,
    SSE2_AND_X87,
    WIDER_ERRORS,
    cli,
    records,
    replace_in,
    snapshot,
    start,
    when_fitting,
)

FOREIGN = """---
id: BUG-0041
title: Series A: a title with a colon, which is not YAML
status: open
severity: low
component: docs
reported: 2026-08-12
---
Text.
"""


def front_matter(path):
    return yaml.safe_load(path.read_text().split("---\n")[1])


def test_a_record_is_ready_to_act_on(workspace, engine):
    (workspace / "bugs/BUG-0041-foreign.md").write_text(FOREIGN)
    cli(
        "run", "--engine", engine(LOWER), "--no-file", cwd=workspace, code=1, says="A lower optimum"
    )
    assert len(records(workspace)) == 1
    done = cli("run", "--engine", engine(LOWER), "--json", cwd=workspace, code=1)
    assert {result["bug"] for result in done.json["results"]} == {"BUG-9001"}
    text = records(workspace)[1].read_text()
    build = done.json["builds"][1]
    for fact in (build["engine_sha256"], build["cpu"], build["compiler"], "-m32 -O0"):
        assert fact in text
    for fact in (
        "the gradient test was met",
        "-264.82865622",
        "severity: high",
        "fue-harness explain",
    ):
        assert fact in text
    assert str(workspace.parent) not in text
    cli(
        *shlex.split(re.search(r"^fue-harness (run .*)", text, re.M)[1]),
        cwd=workspace,
        code=1,
        says="A lower optimum",
    )
    assert "2 report(s), all valid" in cli("check", program=[BIN / "fue-bug"], cwd=workspace).out
    assert "which is not YAML" in cli("bugs", "list", cwd=workspace).out
    assert "BUG-9001" in (workspace / "bugs/INDEX.md").read_text()
    assert cli("bugs", "show", "9001", cwd=workspace).out == records(workspace)[1].read_text()


def test_another_kind_gets_its_own_record_and_severity(workspace, engine):
    cli(
        "run",
        "--engine",
        engine(WIDER_ERRORS),
        "-b",
        "sse2",
        cwd=workspace,
        code=1,
        says="Only the standard errors or covariances changed",
    )
    cli(
        "run",
        "--engine",
        engine(WIDER_ERRORS),
        "-b",
        "x87",
        cwd=workspace,
        code=1,
        says="Only the standard errors or covariances changed",
    )
    cli(
        "run",
        "--engine",
        engine(WIDER_ERRORS, when_fitting(70, "abort();")),
        cwd=workspace,
        code=1,
        says="Only the standard errors or covariances changed",
    )
    assert [front_matter(path)["severity"] for path in records(workspace)] == ["low", "critical"]


def test_accepting_holds_for_the_observed_values_alone(workspace, engine):
    cli(
        "run",
        "--engine",
        engine(WIDER_ERRORS),
        cwd=workspace,
        code=1,
        says="Only the standard errors or covariances changed",
    )
    cli(
        "bugs",
        "accept",
        "BUG-9001",
        "--reason",
        " ",
        cwd=workspace,
        code=2,
        says="a reason is needed",
    )
    cli("bugs", "accept", "BUG-9001", "--reason", "a small-sample factor", cwd=workspace)
    assert cli("run", "--engine", engine(WIDER_ERRORS), "--json", cwd=workspace).verdicts() == {
        "known"
    }
    assert cli("run", "--json", cwd=workspace, code=1).verdicts() == {"fixed"}
    wider_still = (*WIDER_ERRORS[:2], "1.0021 * sqrt( cov[i][i] )")
    residuals = ("fue_api.c", "= a[1][i];", "= a[1][i] + (i == 9) * 0.01;")
    for edits in ([wider_still], [WIDER_ERRORS, residuals]):
        for _ in range(2):  # filing never turns it green
            done = cli("run", "--engine", engine(*edits), "--json", cwd=workspace, code=1)
            assert done.verdicts() == {"regression"}


def test_a_return_reopens_the_record_and_a_persons_words_survive(workspace, engine):
    cli("run", "--engine", engine(LOWER), cwd=workspace, code=1, says="A lower optimum")
    (path,) = records(workspace)
    written = [
        "# ask upstream",
        "owner: the estimation team",
        "It is the constant.",
        "A remark inside.",
    ]
    replace_in(path, "severity: high\n", f"severity: low\n{written[0]}\n{written[1]}\n")
    replace_in(path, "Not known yet.", written[2])
    replace_in(path, "This looks for the cause:", f"{written[3]} This looks for the cause:")
    cli("bugs", "accept", "1", "--reason", "for now", cwd=workspace)
    cli("bugs", "close", "1", "--engine", engine(), cwd=workspace)
    assert "BUG-9001 reopened" in cli("run", "--engine", engine(LOWER), cwd=workspace, code=1).out
    cli("run", "--engine", engine(LOWER), cwd=workspace, code=1, says="A lower optimum")
    cli("run", "--engine", engine(HIGHER), cwd=workspace, code=1, says="A wrong logL")
    assert records(workspace) == [path]
    assert all(words in path.read_text() for words in written)
    assert path.read_text().count("<!-- evidence") == 2
    fields = front_matter(path)
    assert (fields["status"], fields["severity"], fields["accepted"]) == ("open", "low", "for now")


def test_runs_at_once_file_one_record(workspace, engine):
    folder = engine(LOWER)
    runs = [start("run", "--engine", folder, "-b", b, cwd=workspace) for b in ("sse2", "x87") * 2]
    assert [(run.communicate() and run.returncode) for run in runs] == [1] * 4
    (path,) = records(workspace)
    assert {build for line in front_matter(path)["observed"] for build in line["builds"]} == {
        "sse2",
        "x87",
    }


def test_accepts_at_once_lose_nothing(workspace):
    shutil.rmtree(workspace / "reference_runs/baselines")
    runs = [
        start("accept", case, *SSE2_AND_X87, "--reason", "x", cwd=workspace)
        for case in ("a2", "e1", "f")
    ]
    assert [(run.communicate() and run.returncode) for run in runs] == [0] * 3
    assert "6 agrees" in cli("run", cwd=workspace).out


def test_a_matrix_files_one_record_from_its_json(workspace, engine, tmp_path):
    files = [tmp_path / f"{build}.json" for build in ("sse2", "x87")]
    for file in files:
        options = ("--engine", engine(LOWER), "-b", file.stem, "--no-file", "--results", file)
        cli("run", *options, cwd=workspace, code=1, says="A lower optimum")
    assert "BUG-9001 filed" in cli("bugs", "file", *files, cwd=workspace).out
    before = snapshot(workspace)
    cli("bugs", "file", *files, cwd=workspace)
    assert snapshot(workspace) == before
    assert "on sse2, x87" in front_matter(records(workspace)[0])["title"]
    cli("bugs", "file", ROOT / "LICENSE", cwd=workspace, code=2, says="is damaged")


def test_the_shipped_records_pass_both_checks(bank):
    assert "all valid" in cli("check", program=[BIN / "fue-bug"], cwd=bank).out
    assert "all valid" in cli("bugs", "check", cwd=bank).out
    assert snapshot(ROOT / "bugs") == snapshot(bank / "bugs")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("open", "fixed", "fixed_in"),
        ("low", "dire", "severity"),
        ("---\nText", "Text", "front matter"),
    ],
)
def test_check_names_a_problem(workspace, old, new, cause):
    (workspace / "bugs/BUG-0041-x.md").write_text(FOREIGN.replace(old, new))
    assert cause in cli("bugs", "check", cwd=workspace, code=1).out


@given(st.text(min_size=1).filter(lambda text: text == text.strip()))
def test_any_text_stays_text_in_the_front_matter(text):
    where = Occurrence(case=text, build="x87", check="baseline", mark=text)
    record = Record(ROOT, FOREIGN).updated(accepted=text, expected=[where])
    again = Record(ROOT, record.text)
    assert (again.get("accepted"), again.expected, again.status) == (text, (where,), "open")


@pytest.mark.parametrize(
    ("crashing", "groups"),
    [({"script.passes": "skipped"}, [["crashes"], ["fails"]]), ({}, [["crashes", "fails"]])],
    ids=["a script", "a model"],
)
def test_a_failed_script_follows_from_a_models_crash_and_not_from_a_scripts(crashing, groups):
    def result(case, checks, **fault):
        return FailedResult(
            case, "wheel", (Occurrence(case=case, build="wheel", **fault),), checks=checks
        )

    crash = result("crashes", crashing, check="fit.status", mark="exit(1)")
    failure = result("fails", {"script.passes": "failed"}, check="script.passes", aspect="script")
    found = by_objection([failure, crash])
    assert [[one.case for one in group] for group in found] == groups
