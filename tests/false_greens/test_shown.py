"""A wrong figure, a lost warning or a broken extra fails a check, which `accept` cannot store."""

import pytest

from tests.support import cli, snapshot, write_wheel

MODEL, REPORT = "fue/model.py", "fue/report_forecast.py"
UNDECLARED = (REPORT, "    stem       = meta[", "    import pandas\n    stem       = meta[")
SILENT = (MODEL, "w.std(ddof=1)", "w.std(dof=1)")
SWAPPED = [
    (MODEL, "{r.aic:>10.4f} {r.bic:>10.4f}", "{r.bic:>10.4f} {r.aic:>10.4f}"),
    (MODEL, "AIC       : {r.aic", "AIC       : {r.bic"),
    (MODEL, "BIC       : {r.bic", "BIC       : {r.aic"),
]


def run(workspace, wheel, *cases):
    options = ("-b", "wheel", "--engine", wheel, "--no-file", "--json")
    done = cli("run", *(f"scripts/{case}" for case in cases), *options, cwd=workspace, code=1)
    return {result["case"].removeprefix("scripts/"): result for result in done.json["results"]}


def failed(result):
    """The checks that no record expects to fail. A change from the baseline is none of them."""
    found = [entry for entry in result["unexcused"] if entry["against"] == "oracle"]
    return {entry["check"].removeprefix("script.check ") for entry in found}


@pytest.fixture
def bank(project):
    return lambda *cases: project(*cases, builds=("wheel",)).folder


def test_each_fault_fails_its_rule_and_accept_refuses_it(bank, tmp_path):
    cases = ("forecast_report", "requirements", "documented_warnings", "texts")
    workspace, wheel = bank(*cases), write_wheel(tmp_path, UNDECLARED, SILENT, *SWAPPED)
    results = run(workspace, wheel, *cases)
    assert "No module named 'pandas'" in results["forecast_report"]["message"]
    assert {case: failed(result) for case, result in results.items()} == {
        "forecast_report": {"script.passes"},
        "requirements": {"imports of report_forecast.py"},
        "documented_warnings": {
            "a warning of a mean just too far above the data",
            "a warning of a mean just too far below the data",
        },
        "texts": {"summary, aic #", "summary, bic #", "compare, aic #", "compare, bic #"},
    }
    before = snapshot(workspace)
    options = ("-b", "wheel", "--engine", wheel, "--reason", "intended")
    refusal = cli("accept", *options, cwd=workspace, code=1).text
    assert all(f"scripts/{case}" in refusal for case in cases)
    assert snapshot(workspace) == before


def test_wrong_plots_tables_and_examples(bank, tmp_path):
    example = '"""\n        >>> len(fue.TimeSeries([1, 2]))\n        3\n        """\n'
    wheel = write_wheel(
        tmp_path,
        ("fue/plots.py", "100.0 * 2.0 * counts / n", "100.0 * counts / n"),
        ("fue/plots.py", "xtick_lbl.append(str(cur_yr))", "xtick_lbl.append(str(cur_yr + 1))"),
        (REPORT, "res_idx = k - ornsop - 1", "res_idx = k - ornsop - 2"),
        (REPORT, "ax_bot.hlines( 2 * sigma_plot", "ax_bot.hlines( 3 * sigma_plot"),
        ("fue/series.py", "    def __len__(self):\n", f"    def __len__(self):\n        {example}"),
        ("METADATA", 'm.write_pre("model.pre")', 'm.save_pre("model.pre")'),
    )
    cases = ("plots", "forecast_report", "documentation")
    results = run(bank(*cases), wheel, *cases)
    wrong_plots = {"plot_histogram, histogram, bars", "plot_forecast in logs, changes, axes"}
    assert wrong_plots <= failed(results["plots"])
    wrong_reports = {"table in logs, err #", "chart in logs, errors, bands"}
    assert wrong_reports <= failed(results["forecast_report"])
    assert failed(results["documentation"]) == {
        "docstrings of series.py, example 1",
        "README, Load from a `.inp` file (fue format), example 1",
    }


def test_a_new_figure_and_a_new_extra_are_listed(bank, tmp_path):
    extra = 'Provides-Extra: excel\nRequires-Dist: openpyxl; extra == "excel"\n'
    wheel = write_wheel(
        tmp_path,
        (MODEL, '            "  Parameters:",', '            "  HQ : 1.5", "  Parameters:",'),
        ("METADATA", "Provides-Extra: dev\n", f"{extra}Provides-Extra: dev\n"),
    )
    results = run(bank("texts", "requirements"), wheel, "texts", "requirements")
    assert results["texts"]["checks"]["script.check summary, hq #"] == "skipped"
    assert results["requirements"]["checks"]["script.check extra excel"] == "skipped"
    assert not failed(results["texts"]) | failed(results["requirements"])
