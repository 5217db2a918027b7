"""The real package's package_calls: as they are, and with one thing made wrong."""

import re
import runpy

import pytest
from msgspec.structs import replace

from harness.bank.cases import Bank
from harness.bugs.store import Store
from harness.bugs.upstream import upstream_bugs
from harness.oracle.package import as_searched, review_calls
from harness.oracle.review import review
from harness.values.checks import PACKAGE_CHECKS
from harness.values.fit import Fit, Request
from harness.values.package import STEPS, Failure, PackageCalls, Step
from tests.package_support import package_calls
from tests.support import CHECKOUT, DATA, ROOT

RICH = "features/fixed_with_regular"
SOUND = (
    *(RICH, "box_jenkins/g", "features/transfer_function", "features/undated"),
    *("features/nothing_free", "features/explosive_seed", "features/fixed_ar_positive_seed"),
    *("features/box_cox_inverse", "features/unidentified", "package/forecast_file"),
    *("package/held_to_many_digits", "package/annual_inputs", "package/long_annual"),
)
LIVE = {
    "box_jenkins/a1": ["rewrite.file unit_root"],
    "features/box_cox_square": ["rewrite.file scale"],
    "features/ma_flipped": ["fit.inversion inverted_error"],
    "ordinary/regressor_named_trend": ["read.model kind_of_input"],
    "ordinary/reworded": ["read.model load: ValueError"],
    "package/annual_yearly_difference": ["forecast.values level", "report.figures operator_u"],
    "package/easter_after_the_horizon": ["forecast.values level"],
    "package/held_ma_outside": ["forecast.values non_invertible_ma"],
    "package/nothing_free_with_ma": ["fit.loglik"],
    "package/slow_ma_weights": ["forecast.fuf"],
    "package/yearly_ma_outside": ["forecast.values non_invertible_ma"],
}
KNOWN = Store(CHECKOUT).known()


@pytest.fixture(scope="module")
def delivered():
    return package_calls([*SOUND, *LIVE])


def objections(model, fit, calls):
    """Without those that the release draws on every model."""
    found = review_calls(model, fit, calls).objections
    return [objection for objection in found if not KNOWN.everywhere(objection.fault)]


def faults(model, fit, calls, /, **values):
    calls = replace(calls, **{name: Step(value) for name, value in values.items()})
    return [f"{d.check} {d.mark}".strip() for d in objections(model, fit, calls)]


def test_each_check_ends_in_one_way(delivered):
    for case in delivered.values():
        review = review_calls(*case)
        failed = {objection.check for objection in review.objections}
        endings = [*review.passed, *review.skipped(), *failed]
        assert len(endings) == len(set(endings))
        assert set(endings) >= set(PACKAGE_CHECKS)


def test_the_faults_of_every_model_have_marks_that_no_other_value_has(delivered):
    model, fit, calls = case = delivered["box_jenkins/g"]
    general = {d.check for d in review_calls(*case).objections}
    assert general == {
        "forecast.digits",
        "forecast.keeps_fit",
        "forecast.level_units",
        "report.schwarz",
    }
    text = re.sub(r"(Schwarz *= *)", r"\g<1>1", calls.write_out.value.replace("= -", "=-"))
    assert "report.schwarz" in faults(model, fit, calls, write_out=text)


@pytest.mark.parametrize("name", [*SOUND, *LIVE])
def test_it_objects_to_the_real_faults_and_no_more(delivered, name):
    assert faults(*delivered[name]) == LIVE.get(name, [])


def test_a_factor_just_outside_the_unit_circle_is_the_same_fault(tmp_path):
    text = (ROOT / "series/package/held_ma_outside.inp").read_text()
    (tmp_path / "near.inp").write_text(text.replace("1.25 0", "1.0000009 0"))
    (case,) = package_calls([tmp_path / "near"]).values()
    assert "forecast.values non_invertible_ma" in faults(*case)


def test_an_inverted_factor_is_reviewed_where_the_search_left_it(delivered):
    model, fit, calls = delivered["features/ma_flipped"]
    searched = as_searched(fit, calls)
    assert searched.estimates == pytest.approx([1 / fit.estimates[0]])
    assert not review(Request(model), searched).objections
    mended = (fit.std_errors[0] * fit.estimates[0] ** 2,)
    result = replace(calls.fit.value, std_errors=mended)
    assert not [f for f in faults(model, fit, calls, fit=result) if f.startswith("fit")]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"converged": False}, "fit.converged"),
        ({"restarts": 1}, "fit.restarts"),
    ],
)
def test_a_wrong_field_of_the_result(delivered, change, fault):
    result = replace(delivered[RICH][2].fit.value, **change)
    assert faults(*delivered[RICH], fit=result)[0] == fault


@pytest.mark.parametrize(
    ("field", "wrong", "fault"),
    [
        ("aic", lambda _: 1.0, "fit.criteria aic"),
        ("bic", lambda _: float("nan"), "fit.criteria bic"),
        ("residuals", lambda values: values[1:], "fit.residuals count"),
        ("residuals", lambda values: tuple(-value for value in values), "fit.residuals"),
    ],
)
def test_a_wrong_field_where_nothing_is_free(delivered, field, wrong, fault):
    case = delivered["features/nothing_free"]
    result = case[2].fit.value
    assert faults(*case, fit=replace(result, **{field: wrong(getattr(result, field))}))[0] == fault


def test_a_stuck_search_must_not_pass_for_converged_or_go_unsaid(delivered):
    case = delivered["box_jenkins/a1"]
    result = case[2].fit.value
    assert "fit.converged" in faults(*case, fit=replace(result, converged=True))
    silent = replace(case[2], fit=Step(result))
    assert "fit.converged silent" in faults(*case[:2], silent)


@pytest.mark.parametrize("call", ["forecast", "forecast_fuf"])
@pytest.mark.parametrize("name", ["level", "level_std", "diff1", "seasonal_diff_std"])
def test_the_last_step_of_a_forecast_slightly_off(delivered, call, name):
    case = delivered["features/transfer_function"]
    forecast = getattr(case[2], call).value
    *early, last = getattr(forecast, name)
    wrong = replace(forecast, **{name: (*early, last + 1e-5 * max(abs(last), 200))})
    calls = replace(case[2], blind_forecast=Step(), **{call: Step(wrong)})
    (objection,) = objections(*case[:2], calls)
    assert objection.aspect == "forecast"
    assert objection.quantity.partition("[")[0] == f"{call} {name}"


def test_a_misread_model_is_one_objection(delivered):
    model = delivered[RICH][0]
    wrong = replace(model, data=(*model.data[:-1], 0.0))
    assert faults(*delivered[RICH], load=wrong) == ["read.model data"]
    assert faults(*delivered[RICH], reload=replace(model, ma=())) == ["rewrite.reload orders"]


def test_a_rewrite_must_keep_the_estimates_and_the_optimum(delivered):
    _, fit, calls = case = delivered[RICH]
    estimate = fit.estimates[0]
    text = calls.write_pre.value.replace(f"{estimate:.4f} 1", f"{estimate + 1e-4:.4f} 1")
    assert faults(*case, write_pre=text) == ["rewrite.file free_value"]
    assert faults(*case, write_pre=text[:400]) == ["rewrite.file unreadable"]
    assert faults(*case, refit=fit.loglik - 0.1) == ["rewrite.refit"]


def test_every_kind_of_line_with_figures_in_a_report_is_checked(delivered):
    case = delivered[RICH]
    text = case[2].write_out.value.partition("Calibration of")[0]
    rest = case[2].write_out.value[len(text) :]
    shapes = {}
    for figure in re.finditer(r"\d+\.\d+(?![\d.]*( % exp| in abs| +\|\n +\+))", text):
        line = text[text.rfind("\n", 0, figure.start()) : figure.start()]
        shapes[re.sub(r"[^A-Za-z(.]", "", line), len(figure[0].partition(".")[2])] = figure
    assert len(shapes) > 30
    for figure in shapes.values():
        changed = figure[0][:-1] + str((int(figure[0][-1]) + 3) % 10)
        wrong = text[: figure.start()] + changed + text[figure.end() :] + rest
        (fault,) = faults(*case, write_out=wrong) or [text[figure.start() - 40 : figure.end()]]
        assert fault.startswith("report")


@pytest.mark.parametrize("step", STEPS)
def test_an_exception_belongs_to_the_aspect_of_its_step(delivered, step):
    model, fit, calls = delivered[RICH]
    broken = replace(calls, **{step: Step(failure=Failure("KeyError", "7", own_words=False))})
    (objection,) = objections(model, fit, broken)
    assert (objection.aspect, objection.mark) == (STEPS[step], f"{step}: KeyError")


def test_a_malformed_file_must_be_refused():
    assert faults(None, Fit("refused"), PackageCalls()) == []
    assert faults(None, Fit("invalid"), PackageCalls()) == ["read.refusal"]
    died = PackageCalls(fit=Step(failure=Failure("crash", "Aborted")))
    assert faults(None, Fit("crash"), died) == ["fit.status malformed_crash"]


def test_the_package_cases_are_what_their_script_writes(tmp_path):
    folder = ROOT / "series" / "package"
    runpy.run_path(str(folder / "generate.py"))["generate"](tmp_path)
    ours, stored = ({f.name: f.read_text() for f in d.glob("*.inp")} for d in (tmp_path, folder))
    assert ours == stored


def test_the_replay_asks_about_every_record_on_cases_that_exist():
    assert {bug.record for bug in upstream_bugs()} == set(range(1, 27))
    names = set(Bank(CHECKOUT).names)
    for case in (bug.case for bug in upstream_bugs()):
        assert case in names or (DATA / f"{case}.inp").is_file()


def test_a_search_that_did_not_converge_may_be_continued_upwards(delivered):
    model, fit, calls = delivered[RICH]
    stopped = replace(calls.fit.value, converged=False)
    for gain, objects in ((5.0, False), (-5.0, True), (float("inf"), True)):
        found = faults(model, fit, calls, fit=stopped, refit=fit.loglik + gain)
        assert ("rewrite.refit" in found) == objects
    assert faults(model, fit, calls, refit=fit.loglik + 5.0) == ["rewrite.refit"]


def test_a_misread_model_is_still_checked_against_its_own_result(delivered):
    failed = {
        d.check for d in review_calls(*delivered["ordinary/regressor_named_trend"]).objections
    }
    assert failed == {"read.model", "forecast.keeps_fit", "report.schwarz"}
