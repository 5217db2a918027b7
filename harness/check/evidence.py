"""All that was measured about one case on one build. The verdict depends on nothing else."""

from typing import NamedTuple

from msgspec import Struct

from harness.check.diff import USUAL_ROUNDING, diff
from harness.values.fault import Difference
from harness.values.finding import Band, Baseline, Case, Review
from harness.values.fit import Fit
from harness.values.outcome import Gap


class Comparison(NamedTuple):
    """A result against its baseline."""

    differences: tuple[Difference, ...] = ()
    equal: bool = False  # to the tight tolerances
    band: Band | None = None  # the band that was allowed, on another platform
    rounding_sized: bool = False  # no larger than what rounding does to this case
    gap: Gap | None = None  # what it lacks, such as a control

    @property
    def banded(self) -> bool:
        """Whether it agrees only within its band."""
        return self.band is not None and not self.differences

    @property
    def is_blocked(self) -> bool:
        return self.gap is not None and self.gap.weight != "stated"


class Evidence(Struct, frozen=True, kw_only=True):
    """A result, the oracle's review of it, and how it differs from its baseline."""

    case: Case
    build: str
    fit: Fit
    review: Review
    arithmetic: str | None = None  # the build whose digits it must have, where that is known
    engine_sha256: str = ""
    bfgs_fit: Fit | None = None  # a second fit, where a reference's standard errors need one
    stored: Baseline | None = None
    comparison: Comparison = Comparison()
    like: str = ""  # another build whose expected failures hold here, as it gives the same result
    twin: str = ""  # for a single wheel, the build for its platform, whose failures hold here too
    shares: str = ""  # the build whose baseline this is, if not its own
    needs_baseline: bool = True  # otherwise, without one, that check is skipped

    @property
    def baseline(self) -> Baseline | None:
        """The stored baseline, if it is of this input."""
        return self.stored if self.stored and self.stored.is_of(self.case) else None


def against_baseline(baseline: Baseline, fit: Fit, platform: str) -> Comparison:
    if baseline.rival:
        # It must not lose what either branch accepted, so it is shown against both.
        both = (*diff(baseline.fit, fit), *diff(baseline.rival.fit, fit))
        return Comparison(tuple(dict.fromkeys(both)))
    tight = diff(baseline.fit, fit)
    if not tight:
        return Comparison(equal=True)
    band = baseline.band or USUAL_ROUNDING
    beyond = diff(baseline.fit, fit, band)
    # Rounding changes a text only by way of the fit's numbers.
    rounding_sized = not beyond and any(found.aspect == "fit" for found in tight)
    if platform == baseline.platform:
        return Comparison(tight, rounding_sized=rounding_sized)
    if not beyond:
        return Comparison(band=band, rounding_sized=rounding_sized)
    # It has changed in any case, so what is within the band is shown too, after the rest.
    shown = {found.name for found in beyond}
    within = [found for found in tight if found.name not in shown and found.aspect != "fit"]
    return Comparison((*beyond, *within), band=band)
