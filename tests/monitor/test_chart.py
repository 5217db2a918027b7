import math
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.monitor import CusumChart, average_run_length, crawl_start, design_chart
from tests.support import cli

EXAMPLE = [0.20, 0.10, 0.22, 0.20, 0.32, 0.34, 0.33, 0.35]
RUN_LENGTHS = {
    4: [167.684, 74.224, 26.630, 8.383, 3.343, 2.194],
    5: [465.444, 139.494, 37.996, 10.376, 4.009, 2.573],
}


def test_the_worked_example():
    chart = CusumChart(0.20, 0.05, 0.30)
    steps = [(chart.update(x), chart.upper, chart.lower) for x in EXAMPLE]
    alarms, upper, lower = zip(*steps, strict=True)
    assert alarms == (False,) * 7 + (True,)
    assert upper == pytest.approx([0, 0, 0, 0, 0.07, 0.16, 0.24, 0.34])
    assert lower[1] == pytest.approx(0.05)
    assert (chart.alarm_at, chart.shift_start, chart.direction) == (8, 5, "up")
    assert all(chart.update(0.2) for _ in range(50))
    chart.reset(0.33)
    assert not chart.update(0.35)


def test_equality_does_not_alarm_though_the_floats_round_up():
    chart = CusumChart(0.0, 0.0, 0.3)
    assert [chart.update(x) for x in (0.1, 0.2, 1e-9)] == [False, False, True]


@given(st.lists(st.integers(-9, 9), max_size=40))
def test_the_chart_is_the_definition_in_exact_arithmetic(tenths):
    chart, upper, lower, alarm = CusumChart(0.1, 0.2, 1.1), 0, 0, None
    for t, x in enumerate(tenths, 1):
        upper, lower = max(0, upper + x - 3), max(0, lower - x - 1)
        alarm = alarm or (t if max(upper, lower) > 11 else None)
        chart.update(x / 10)
    assert chart.alarm_at == alarm


@pytest.mark.parametrize("settings", [(math.nan, 1, 1), (0, -1, 1), (0, 1, 0)])
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValueError, match="must be"):
        CusumChart(*settings)


@pytest.mark.parametrize("h", RUN_LENGTHS)
def test_run_lengths_match_the_table(h):
    lengths = [average_run_length(0.5, h, shift) for shift in (0, 0.25, 0.5, 1, 2, 3)]
    assert lengths == pytest.approx(RUN_LENGTHS[h], rel=1e-3)


def test_a_rate_and_a_shift_give_k_and_h():
    assert design_chart(1 / 465.444, shift=0.2, sigma=0.2) == pytest.approx((0.1, 1.0), rel=1e-5)
    assert average_run_length(*design_chart(1e-9, 0.25)) == pytest.approx(1e9, rel=1e-4)


def test_a_crawl_is_marked_where_it_began():
    falling = [1 - 0.01 * step for step in range(20)]
    assert crawl_start(falling + [falling[-1]] * 41) == 19
    assert crawl_start(falling + [falling[-1]] * 40) is None


def test_the_package_imports_only_numpy():
    script = (
        "import sys, numpy; before = set(sys.modules); import harness.monitor;"
        "new = {name.split('.')[0] for name in set(sys.modules) - before};"
        "print(new - sys.stdlib_module_names - {'numpy'})"
    )
    assert cli("-c", script, program=[sys.executable]).out == "{'harness'}\n"
