"""Two engines side by side."""

import re
import shutil

from msgspec.structs import replace

from harness.bugs.upstream import upstream_bugs
from harness.check.diff import diff
from harness.report.notable import notables
from harness.values.change import Change, Side
from tests.check.samples import CASE, FIT
from tests.support import (
    CHECKOUT,
    COMMENT,
    LOWER,
    SHARED,
    cached_compiles,
    cli,
    needs_shared,
    on_a_terminal,
    series,
    snapshot,
    when_fitting,
)


@needs_shared
def test_the_first_screen_says_which_published_numbers_change_and_why():
    screen = " ".join(on_a_terminal("diff", "0.1.11", "0.1.17", SHARED / "inputs/real")[:24])
    assert "IPC_ES_m10.pre: error of mu: 0.0633 → 0.0285" in screen
    assert re.search(r"upstream's +BUG-0015, +mended +in +0.1.17", screen)
    assert "the oracle confirms the new values" in screen


def test_it_names_upstreams_bugs_and_writes_notes_and_a_page(tmp_path):
    (models := tmp_path / "models").mkdir()
    for name in ("no_arma", "trend", "e1"):
        shutil.copy(series(name), models)
    shutil.copy(series("f"), models / "<b>*x*.inp")
    options = ("--markdown", "notes.md", "--html", "page.html", "--json")
    done = cli("diff", "0.1.11", "0.1.17", "models", *options, cwd=tmp_path, code=1).json
    causes = {tuple(cause["bugs"]): cause for cause in done["causes"]}
    assert done["causes"][0]["bugs"] == ["upstream's BUG-0013"]  # a fit gained comes first
    assert causes["upstream's BUG-0014",]["cases"] == ["trend.inp"]
    assert causes["upstream's BUG-0014",]["mended_in"] == "0.1.14"
    trend = next(change for change in done["changes"] if change["case"] == "trend.inp")
    assert trend["oracle"]["forecast.level"] == {"old": "failed", "new": "passed"}
    assert trend["notable"][0].startswith("forecast ")
    notes, page = ((tmp_path / name).read_text() for name in ("notes.md", "page.html"))
    assert "### Mended: Forecasts ignore compimp, easter and trend (upstream's BUG-0014" in notes
    assert "CPU time for 4 case(s) on wheel" in notes
    assert page.count("<svg") == 6 and "&lt;b&gt;*x*.inp" in page and "<b>*x*" not in page
    assert {path.name for path in tmp_path.iterdir()} == {"models", "notes.md", "page.html"}

    backwards = cli("diff", "0.1.17", "0.1.11", "models/no_arma.inp", cwd=tmp_path, code=1).out
    assert "New fault: A model without ARMA factors" in backwards and "a fit lost" in backwards


def test_it_names_our_records_and_shows_every_value(workspace, engine):
    no_cut = ("fue_api.c", "Tm.Nomega[j] : 40;", "Tm.Nomega[j] : Ts.nobs;")
    text = cli("diff", "0.1.17", engine(no_cut), "delta_cut_at_40_lags", code=1).out
    assert "Mended: Responses of δ(B) are cut at 40 lags (BUG-8008)" in text
    assert re.search(r"delta1.1: \S+ \(error \S+ t \S+\) → \S+ \(error \S+ t \S+\)", text)

    before = snapshot(workspace)
    text = cli("diff", "0.1.17", engine(LOWER), "-b", "x87", cwd=workspace, code=1).out
    assert "New fault: A wrong logL\n  3 case(s) on x87; the oracle REJECTS the new values" in text
    assert snapshot(workspace) == before


def test_it_passes_only_if_everything_was_compared_and_is_the_same(workspace, engine):
    options = ("diff", "0.1.17", engine(COMMENT), "-b", "x87")
    assert "PASSED: 0 of 3 result(s) differ" in cli(*options, cwd=workspace).out
    assert "names no case" in cli(*options, "nothing", cwd=workspace, code=2).err
    assert "were not compared" in cli(*options, "f", "scripts/models", code=3).out
    assert "holds no" in cli(*options, "builds", cwd=workspace, code=2).err


def test_fit_takes_a_folder_and_points_two_engines_to_diff(workspace):
    assert "3 fit(s) converged" in cli("fit", "series", "-b", "sse2", cwd=workspace).out
    twice = cli("fit", "--engine", "0.1.11", "--engine", "0.1.17", "f", cwd=workspace, code=2)
    assert "fue-harness diff 0.1.11 0.1.17 FILE" in twice.err


def test_the_variable_may_name_an_engine_with_a_space(workspace, engine, tmp_path):
    folder = shutil.copytree(engine(), tmp_path / "my engine")
    done = cli("fit", "f", "-b", "sse2", cwd=workspace, FUE_HARNESS_ENGINE=folder)
    assert "[engine my engine]" in done.out


def test_an_audit_stops_an_engine_that_is_far_slower_on_a_long_series(cores, engine):
    slow = when_fitting(4000, "for (volatile long k = 0; k < 3000000000; k++) {}")
    options = ("--engine", engine(slow), "--untested-because", "a long series", "--out", "b")
    done = cli("audit", *options, cwd=cores, code=1, prelude=cached_compiles())
    assert "Over 3 times as slow as 0.1.17. CPU time for a series of 4000" in done.out
    assert "may not ship" in done.out
    assert "CPU time for 3 case(s) on x87" in (cores / "b/changes.md").read_text()
    cli("verify", "b", cwd=cores, code=1, says="the audit that it records is FAILED")


def test_a_coefficient_that_changes_significance_comes_before_a_larger_move():
    errors = (1.0, 1.0, 1.0)
    old = replace(FIT, estimates=(1.9, 50.0, 3.0), std_errors=errors)
    new = replace(FIT, estimates=(2.0, 60.0, 3.1), std_errors=errors)
    found = notables(Change(CASE, "sse2", Side(old, {}), Side(new, {}), diff(old, new)))
    assert [notable.text for notable in found] == [
        "ar1.1 is now significant (t 1.90 → 2.00)",
        "ar1.2: 50 → 60, by 10 standard errors",
    ]


def test_each_of_upstreams_bugs_names_a_published_release():
    releases = CHECKOUT.releases().releases
    assert all(bug.unseen or {bug.had, bug.mended} <= releases.keys() for bug in upstream_bugs())
