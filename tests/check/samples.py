"""One shipped baseline, and ways to judge changed copies of its fit. Nothing is compiled."""

import msgspec
from msgspec.structs import replace

from harness.bank.baselines import load_baselines
from harness.bank.cases import Bank
from harness.check.change import against_baseline
from harness.check.evidence import Evidence
from harness.check.known import KnownFaults
from harness.check.verdict import judge
from harness.values.finding import Known, Pin, Review
from tests.support import CHECKOUT

CASE = replace(Bank(CHECKOUT).one("e1"), reference=None)
BASELINE = replace(load_baselines(CHECKOUT, "sse2")[CASE.name], reference_sha256=None)
FIT, REVIEW = BASELINE.fit, BASELINE.review


def objecting(*objections, review=REVIEW):
    return review.updated_by(Review(objections=objections))


def skipping(*checks):
    return REVIEW.updated_by(Review(unchecked=tuple(f"{check}: a reason" for check in checks)))


def judged(
    fit=FIT, pins=(), review=REVIEW, baseline=BASELINE, platform=BASELINE.platform, gap=None
):
    change = against_baseline(CASE.model, baseline, fit, platform)._replace(gap=gap)
    evidence = Evidence(
        case=CASE,
        build="sse2",
        arithmetic="sse2",
        fit=fit,
        review=review,
        stored=baseline,
        change=change,
    )
    stored = msgspec.json.decode(msgspec.json.encode(pins), type=list[Pin])
    return judge(evidence, KnownFaults(Known("BUG-0001", pin) for pin in stored))
