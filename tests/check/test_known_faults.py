"""When a record excuses a fault, and when its fault has gone."""

import pytest
from msgspec.structs import replace

from harness.check.gone import is_gone_everywhere
from harness.values.fault import objection
from harness.values.finding import Occurrence, Review
from harness.values.fit import Fit
from tests.check.samples import BASELINE, FIT, REVIEW, judged, objecting, skipping

FALSE_MAXIMUM = objection("fit.maximum", "logL", 1.0, 0.0, kind="false_convergence", mark="x")
EXPECTED = judged(review=objecting(FALSE_MAXIMUM)).unexplained
LEAK = objection("memory.leak", "blocks", 0, 10, kind="other_output")
EVERYWHERE = Occurrence(case="*", build="*", **LEAK.fault._asdict())
LEAKY, TIGHT = objecting(LEAK), REVIEW.updated_by(Review(passed=("memory.leak",)))


def test_a_record_knows_its_fault_by_code_and_not_by_words():
    reworded = replace(FALSE_MAXIMUM, quantity="the height of a point nearby")
    assert judged(expected=EXPECTED, review=objecting(reworded)).verdict == "known"
    for other in ({"check": "fit.converged"}, {"mark": "y"}):
        finding = judged(expected=EXPECTED, review=objecting(replace(FALSE_MAXIMUM, **other)))
        assert finding.verdict == "regression"


def test_a_fault_has_gone_when_its_check_passes():
    finding = judged(expected=EXPECTED)
    assert (finding.verdict, finding.bugs) == ("fixed", ("BUG-0001",))


@pytest.mark.parametrize(
    "fit", [FIT, Fit("crash", "Aborted"), Fit("unsupported", "no"), Fit("refused", "no")]
)
def test_a_check_that_did_not_run_ends_no_fault(fit):
    finding = judged(fit, EXPECTED, skipping("fit.maximum"), replace(BASELINE, fit=fit))
    assert (finding.gone, finding.checks["fit.maximum"]) == ((), "skipped")


def test_a_check_that_fails_in_another_way_ends_no_fault():
    assert not judged(expected=EXPECTED, review=objecting(replace(FALSE_MAXIMUM, mark="y"))).gone


def test_another_input_ends_no_fault():
    other = replace(BASELINE, input=replace(BASELINE.input, digest="0", file_sha256="0"))
    finding = judged(expected=EXPECTED, baseline=other)
    assert (finding.verdict, finding.gone) == ("input_changed", ())


def test_a_wrong_answer_that_becomes_another_is_a_change():
    finding = judged(replace(FIT, iterations=1), EXPECTED, objecting(FALSE_MAXIMUM))
    assert (finding.verdict, finding.obstacle) == ("regression", "")


def test_rounding_on_another_platform_ends_no_fault():
    rounded = replace(FIT, gradient_norm=FIT.gradient_norm + 1e-8)
    assert judged(rounded, EXPECTED, platform="another").verdict == "agrees"


def test_a_fault_that_reaches_another_case_names_its_record_and_is_not_excused():
    elsewhere = [replace(where, case="another") for where in EXPECTED]
    finding = judged(expected=elsewhere, review=objecting(FALSE_MAXIMUM))
    assert (finding.verdict, finding.similar_bugs) == ("regression", ("BUG-0001",))


def test_a_fault_of_every_case_is_expected_until_a_baseline_is_free_of_it():
    finding = judged(expected=[EVERYWHERE], review=LEAKY)
    assert (finding.verdict, finding.general_bugs) == ("agrees", ("BUG-0001",))
    assert finding.checks["memory.leak"] == "failed"
    back = judged(expected=[EVERYWHERE], review=LEAKY, baseline=replace(BASELINE, review=TIGHT))
    assert (back.verdict, bool(back.obstacle)) == ("regression", True)


def test_a_general_fault_has_gone_only_if_no_case_may_still_have_it():
    had_it = replace(BASELINE, review=LEAKY)
    mended, leaking, unchecked = (judged(review=r, baseline=had_it) for r in (TIGHT, LEAKY, REVIEW))
    assert is_gone_everywhere(EVERYWHERE, [mended], [])
    assert not is_gone_everywhere(EVERYWHERE, [mended, leaking], [])
    assert not is_gone_everywhere(EVERYWHERE, [mended, unchecked], [])
    assert not is_gone_everywhere(EVERYWHERE, [mended], [had_it])
    assert not is_gone_everywhere(EVERYWHERE, [judged()], [])
