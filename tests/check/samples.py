"""One shipped baseline, and ways to judge changed copies of its fit. Nothing is compiled."""

from msgspec.structs import replace

from harness.bank.cases import Bank
from harness.check.evidence import Evidence, against_baseline
from harness.check.known import KnownFaults
from harness.check.verdict import judge
from harness.suite.stored import load_baselines
from harness.values.finding import ExpectedFailure, Review
from tests.support import CHECKOUT

CASE = replace(Bank(CHECKOUT).one("e1"), reference=None)
_SHIPPED = load_baselines(CHECKOUT, "sse2")[CASE.name]
BASELINE = replace(_SHIPPED, input=replace(_SHIPPED.input, reference_sha256=None))
FIT, REVIEW = BASELINE.fit, BASELINE.review


def objecting(*objections, review=REVIEW):
    return review.updated_by(Review(objections=objections))


def skipping(*checks):
    return REVIEW.updated_by(Review(unchecked=tuple(f"{check}: a reason" for check in checks)))


def judged(
    fit=FIT, expected=(), review=REVIEW, baseline=BASELINE, platform=BASELINE.platform, gap=None
):
    evidence = Evidence(
        case=CASE,
        build="sse2",
        arithmetic="sse2",
        fit=fit,
        review=review,
        stored=baseline,
        comparison=against_baseline(baseline, fit, platform)._replace(gap=gap),
    )
    return judge(evidence, KnownFaults(ExpectedFailure("BUG-0001", where) for where in expected))
