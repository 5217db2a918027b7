import math
import re

import pytest
from msgspec.structs import replace

from harness.oracle.all_checks import ask_oracle
from harness.values.fit import Request
from harness.values.package import Failure, Step
from tests.support import model


def checks_of(request, fit, **changes):
    return ask_oracle(request, replace(fit, calls=replace(fit.calls, **changes))).checks()


@pytest.mark.parametrize("power", [0.5, 0.4])  # the levels climb again, or are NaN
def test_a_forecast_beyond_the_box_cox_range_must_be_refused_or_warned_of(fit_on, power):
    falling = model("box_cox_out_of_range")
    data = tuple(value ** (0.5 / power) for value in falling.data)
    request = Request(replace(falling, box_cox=power, data=data))
    (fit,) = fit_on("wheel", [request])
    checks = checks_of(request, fit)
    assert (checks["forecast.range"], checks["forecast.values"]) == ("failed", "passed")

    given = fit.calls.forecast.value
    undefined = Step(replace(given, level=given.level[:4] + (math.nan,) * 20))
    warning = replace(undefined, warnings=("no level",))
    for first, second in ((undefined, warning), (warning, undefined)):
        silent = checks_of(request, fit, forecast=first, forecast_fuf=second)
        assert silent["forecast.range"] == "failed"
    warned = checks_of(request, fit, forecast=warning, forecast_fuf=warning)
    assert (warned["forecast.range"], warned["forecast.values"]) == ("passed", "passed")
    refusal = Step(failure=Failure("ValueError", "no level"))
    refused = checks_of(request, fit, forecast=refusal, forecast_fuf=refusal)
    assert (refused["forecast.range"], refused["forecast.values"]) == ("passed", "skipped")


@pytest.mark.parametrize(("period", "first"), [(100, 1), (365, 300), (1000, 950)])
def test_a_report_is_read_where_its_columns_touch(fit_on, period, first):
    request = Request(replace(model("period_over_99"), period=period, first_period=first))
    (fit,) = fit_on("wheel", [request])
    assert checks_of(request, fit)["report.figures"] == "passed"
    text = fit.calls.write_out.value
    for wrong in (text.replace("\n 100", "\n 101"), re.sub(r"(\n 100...?)\d/", r"\g<1>7/", text)):
        assert checks_of(request, fit, write_out=Step(wrong))["report.figures"] == "failed"
