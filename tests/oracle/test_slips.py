"""Each known wrong formula fails its own check, and hides no other fault."""

import re
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from harness.bank.cases import load_file
from harness.bugs.store import Store
from harness.formats.inp_writer import write_inp
from harness.oracle.all_checks import ask_oracle
from harness.oracle.forecast import forecast
from harness.values.fit import Request
from harness.values.model import Coefficient, Factor
from harness.values.package import Failure, Step, horizon
from tests.package_support import package_calls
from tests.support import CHECKOUT, ROOT

KNOWN = Store(CHECKOUT).known()
OF_ANY_MODEL = {"BUG-8013", "BUG-8023", "BUG-8024"}
STOPPED = ROOT / "tests/oracle/iteration_limit"
RECORDS = {
    "box_jenkins/g": {8063},
    "features/transfer_function": {8061, 8062},
    "features/delta_cut_at_40_lags": {8008, 8062},
    STOPPED: {8008, 8062, 8065},
    "package/box_cox_from_zero": {8037, 8062, 8063},
    "package/easter_after_the_sample": {8016, 8062},
    "package/easter_before_1900": {8062, 8066},
    "package/forecast_annual_root": {8062, 8063, 8067},
    "package/forecast_long_horizon": {8063, 8064, 8067},
    "package/forecast_short_series": {8062, 8064, 8067},
    "package/wide_histogram": {8062, 8068},
}


@pytest.fixture(scope="module")
def delivered():
    return package_calls(list(RECORDS))


def reviewed(case, **steps):
    model, fit, calls = case
    return ask_oracle(Request(model), replace(fit, calls=replace(calls, **steps)))


def unknown_faults(case, **steps):
    found = reviewed(case, **steps).objections
    return [f"{d.check} {d.mark}".strip() for d in found if not KNOWN.everywhere(d.fault)]


def records_shown(case):
    bugs = {bug for found in reviewed(case).objections for bug in KNOWN.everywhere(found.fault)}
    return {int(bug[4:]) for bug in bugs - OF_ANY_MODEL}


@pytest.mark.parametrize("name", RECORDS, ids=lambda name: Path(name).name)
def test_a_file_shows_its_own_records_and_no_other_fault(delivered, name):
    assert unknown_faults(delivered[name]) == []
    assert records_shown(delivered[name]) == RECORDS[name]


def test_an_ma_part_carries_the_last_march_into_the_forecast(tmp_path):
    model = load_file(ROOT / "series/package/easter_after_the_sample.inp").model
    model = replace(model, ma=(Factor((Coefficient(0.3, free=False),)),), forecast=(30, 1.0))
    (tmp_path / "own.inp").write_text(write_inp(model))
    (case,) = package_calls([tmp_path / "own"]).values()
    assert unknown_faults(case) == []
    assert 8016 in records_shown(case)


@pytest.mark.parametrize("column", ["level_std", "diff1", "seasonal_diff", "seasonal_diff_std"])
def test_a_column_in_the_wrong_units_is_still_checked_to_its_last_digits(delivered, column):
    case = delivered["package/forecast_annual_root"]
    given = case[2].forecast.value
    error = getattr(given, column.removesuffix("_std") + "_std")[0]
    wrong = replace(given, **{column: tuple(x + 1e-5 * error for x in getattr(given, column))})
    assert unknown_faults(case, forecast=Step(wrong)) == [f"forecast.values {column}"]


def test_the_right_forecast_passes_the_check_of_each_slip(delivered):
    model, fit, _ = case = delivered["package/box_cox_from_zero"]
    with np.errstate(all="ignore"):
        right = forecast(model.seeded(fit.estimates), fit.sigma2, horizon(model))
    step = Step(right, warnings=("no level",))
    checks = reviewed(case, forecast=step, forecast_fuf=step).checks()
    for name in ("values", "fuf", "range", "percent", "level_units"):
        assert checks[f"forecast.{name}"] == "passed"


def test_only_a_refusal_is_right_without_the_future_of_a_regressor(delivered):
    case = delivered["features/transfer_function"]
    checks = reviewed(case, blind_forecast=Step(failure=Failure("ValueError", "none"))).checks()
    assert (checks["forecast.regressors"], checks["forecast.values"]) == ("passed", "passed")
    accident = Step(failure=Failure("IndexError", "7", own_words=False))
    assert unknown_faults(case, blind_forecast=accident) == [
        "forecast.regressors blind_forecast: IndexError"
    ]
    given = case[2].blind_forecast.value
    other_guess = Step(replace(given, level=given.level[::-1]))
    assert unknown_faults(case, blind_forecast=other_guess) == ["forecast.regressors"]


@pytest.mark.parametrize("name", ["package/forecast_long_horizon", "package/forecast_short_series"])
def test_each_figure_of_the_forecast_s_table_is_checked(delivered, name):
    case = delivered[name]
    report = case[2].write_fuf_out.value
    heading, rest = report.text.split("Unconditional residuals")
    lines = heading.splitlines()
    rows = [number for number, line in enumerate(lines) if re.search(r"\.\d{4}", line)]
    origin = max(number for number in rows if "     -" in lines[number][15:23])
    with_digits = [number for number in range(rows[0]) if re.search(r"\d", lines[number])]
    assert len(with_digits) == 4
    for number in (*with_digits, rows[0], rows[1], origin, origin + 1, rows[-1]):
        line = lines[number]
        for figure in re.finditer(r"\d+/|\.\d{4}|\d+\.?$", line.rstrip()):
            at = figure.start() + len(figure[0].rstrip("/.")) - 1
            changed = line[:at] + str((int(line[at]) + 3) % 10) + line[at + 1 :]
            text = "\n".join([*lines[:number], changed, *lines[number + 1 :]])
            wrong = Step(replace(report, text=f"{text}\nUnconditional residuals{rest}"))
            (fault,) = unknown_faults(case, write_fuf_out=wrong)
            assert fault.startswith("forecast.report"), changed


def test_the_forecast_s_report_must_have_the_residuals_of_the_fit(delivered):
    case = delivered["package/forecast_long_horizon"]
    report = case[2].write_fuf_out.value
    text = re.sub(r"(Kurtosis: *-?)", r"\g<1>1", report.text)
    assert unknown_faults(case, write_fuf_out=Step(replace(report, text=text))) == [
        "forecast.report kurtosis"
    ]
    other = replace(report, residuals=tuple(1.001 * value for value in report.residuals))
    assert "forecast.fuf" in unknown_faults(case, write_fuf_out=Step(other))


def test_the_counts_of_the_histogram_are_checked(delivered):
    case = delivered["box_jenkins/g"]
    before, title, after = case[2].write_out.value.partition("series histogram")
    after = re.sub(r"(\| +)2", r"\g<1>7", after, count=1)
    wrong = Step(before + title + after)
    assert unknown_faults(case, write_out=wrong) == ["report.figures histogram"]


def test_the_figures_of_a_warning_are_checked(delivered):
    case = delivered[STOPPED]
    step = case[2].fit
    warnings = tuple(words.replace("‖g‖=", "‖g‖=1") for words in step.warnings)
    assert unknown_faults(case, fit=replace(step, warnings=warnings)) == ["fit.converged warning"]
