import shutil

import pytest

from tests.support import cli, needs_archive, series


@pytest.mark.parametrize(
    ("between", "cause"),
    [("sse2 x87", "macheps"), ("x87 sse2", "macheps"), ("x87 drvus-1.0", "steptol")],
)
def test_series_a_has_one_cause_under_any_name(between, cause, tmp_path):
    file = shutil.copy(series("a1"), tmp_path / "other.inp")
    done = cli("explain", file, "--between", *between.split(), "--json").json
    assert done["causes"] == [cause]
    assert len(done["experiments"]) == 2 ** len(done["factors"])
    assert 0 < done["traces_part_at"] <= 26


def test_an_edit_of_the_source_is_a_factor(workspace):
    edit = "edits: [{file: fue_api.c, find: '= qn_last_termcode;', replace: '= 2;'}]\n"
    base = (workspace / "builds/sse2-library.yaml").read_text()
    (workspace / "builds/mine.yaml").write_text(base + edit)
    done = cli("explain", "f", "--between", "sse2", "mine", "--json", cwd=workspace).json
    assert (list(done["factors"]), done["causes"]) == (
        ["arithmetic", "edits", "macheps"],
        ["edits"],
    )


def test_nothing_to_explain():
    assert "nothing to explain" in cli("explain", "a2").out


@needs_archive
def test_a_chaotic_fit_has_no_cause():
    done = cli("explain", "Coint/R.4", "--json").json
    assert (done["causes"], done["sensitive"]) == ([], True)
    assert "any disturbance" in done["conclusion"]


def test_compare_counts_wins_and_false_convergences():
    done = cli("compare", "sse2", "x87", "a1", "a2", "constant", "--starts", 1, "--json").json
    rows = [(t["reached"], t["false_convergences"], t["won"]) for t in done["tallies"]]
    assert rows == [(1, 1, []), (2, 1, ["box_jenkins/a1"])]
    assert "12 starts" in cli("compare", "sse2", "x87", "f", "--starts", 12).out
