"""What counts as an improvement, and what `accept` refuses with or without one."""

import pytest
from msgspec.structs import replace

from harness.check.confirmation import oracle_on
from harness.values.change import Side
from harness.values.fault import objection
from harness.values.finding import Review
from harness.values.fit import Fit
from tests.check.samples import BASELINE, FIT, REVIEW, judged, objecting, skipping

EXACT_PI = replace(REVIEW, dropped=("log_two_pi",))
WITH_EXACT_PI = replace(FIT, loglik=FIT.loglik - 2e-8)
NO_FIT = Review(passed=("fit.status",))


@pytest.mark.parametrize("before", [Fit("crash", "Aborted"), Fit("refused", "no")])
def test_a_fit_in_place_of_none_is_better_if_the_oracle_confirms_it(before):
    baseline = replace(BASELINE, fit=before, review=Review())
    finding = judged(baseline=baseline)
    assert (finding.verdict, finding.to_file, finding.obstacle) == ("fixed", (), "")
    assert judged(review=skipping("fit.loglik", "fit.status"), baseline=baseline).is_suspect


def test_a_refusal_is_better_than_a_crash_and_worse_than_a_fit():
    refusal, crashed = Fit("refused", "no"), replace(BASELINE, fit=Fit("crash", "Aborted"))
    assert judged(refusal, review=NO_FIT, baseline=crashed).verdict == "fixed"
    assert "no longer fitted" in judged(refusal, review=NO_FIT).obstacle


def test_a_higher_maximum_is_better_only_where_the_oracle_confirms_it():
    higher = replace(FIT, loglik=FIT.loglik + 1)
    sure, unsure = (
        replace(r, exact_loglik=higher.loglik) for r in (REVIEW, skipping("fit.maximum"))
    )
    assert judged(higher, review=sure).verdict == "fixed"
    assert judged(higher, review=unsure).verdict == "regression"
    assert judged(replace(higher, termcode=2), review=sure).verdict == "regression"


def test_a_dropped_shortcut_excuses_no_objection():
    assert judged(WITH_EXACT_PI, review=EXACT_PI).verdict == "fixed"
    review = objecting(objection("fit.residuals", "residuals", 1.0, -1.0), review=EXACT_PI)
    finding = judged(WITH_EXACT_PI, review=review)
    assert (finding.verdict, bool(finding.obstacle)) == ("regression", True)


@pytest.mark.parametrize("review", [REVIEW, EXACT_PI], ids=["alone", "with a fix"])
def test_a_slightly_lower_optimum_is_refused(review):
    review = replace(review, exact_loglik=review.exact_loglik - 1e-5)
    assert "lower optimum" in judged(replace(FIT, loglik=FIT.loglik - 1e-5), review=review).obstacle


@pytest.mark.parametrize(("blocks", "verdict"), [(9, "fixed"), (11, "regression")])
def test_a_leak_may_shrink_and_may_not_grow(blocks, verdict):
    baseline = replace(BASELINE, fit=replace(FIT, leaked_blocks=10))
    finding = judged(replace(FIT, leaked_blocks=blocks), baseline=baseline)
    assert (finding.verdict, bool(finding.obstacle)) == (verdict, blocks > 10)


def test_the_oracle_confirms_a_likelihood_and_no_count_of_iterations():
    finding = judged(replace(WITH_EXACT_PI, iterations=FIT.iterations + 1), review=EXACT_PI)
    confirmed = {d.name: oracle_on(d.name, Side(FIT, finding.checks)) for d in finding.differences}
    assert confirmed == {"loglik": "passed", "iterations": "skipped"}


def test_a_text_that_changes_alone_is_not_put_down_to_rounding():
    baseline = replace(BASELINE, fit=replace(FIT, outputs={"report.text": "a 1"}))
    reprinted = replace(FIT, outputs={"report.text": "a 2"})
    assert judged(reprinted, baseline=baseline).note == ""
    rounded = replace(reprinted, gradient_norm=FIT.gradient_norm + 1e-8)
    assert "no larger than rounding" in judged(rounded, baseline=baseline).note


@pytest.mark.parametrize(
    ("leaks", "verdict"),
    [
        ("1: v = vector(1,n)", "fixed"),
        ("1: renamed = vector(1,count)\n2: cells = matrix(0,k,1,count)", "agrees"),
        ("1: Tm.p = ivector(1,Tm.count)", "regression"),
    ],
)
def test_a_leak_is_known_by_the_form_of_its_allocation(leaks, verdict):
    def leaking(text):
        blocks = sum(int(line[0]) for line in text.splitlines())
        return replace(FIT, leaked_blocks=blocks, outputs={"memory.leaks": text})

    baseline = replace(BASELINE, fit=leaking("1: v = vector(1,n)\n2: m = matrix(0,k,1,n)"))
    finding = judged(leaking(leaks), baseline=baseline)
    assert (finding.verdict, "new leak" in finding.obstacle) == (verdict, verdict == "regression")


@pytest.mark.parametrize(
    ("text", "verdict"), [("Mean: 1.01 |**", "agrees"), ("Median: 1.00 |***", "regression")]
)
def test_on_another_platform_a_report_must_keep_its_words(text, verdict):
    baseline = replace(BASELINE, fit=replace(FIT, outputs={"report.text": "Mean: 1.00 |***"}))
    fit = replace(FIT, outputs={"report.text": text})
    assert judged(fit, baseline=baseline, platform="another").verdict == verdict
    assert judged(fit, baseline=baseline).verdict == "regression"
