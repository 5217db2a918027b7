"""All that was measured about one case on one build. The verdict depends on nothing else."""

from msgspec import Struct

from harness.check.change import Change
from harness.values.finding import Baseline, Case, Review
from harness.values.fit import Fit


class Evidence(Struct, frozen=True, kw_only=True):
    """A fit, the oracle's review of it, and how it differs from its baseline."""

    case: Case
    build: str
    fit: Fit
    review: Review
    arithmetic: str | None = None  # the build whose digits it must have, where that is known
    engine_sha256: str = ""
    bfgs_fit: Fit | None = None  # a second fit, where a reference's standard errors need one
    stored: Baseline | None = None
    change: Change = Change()
    held_to: str = ""  # the build whose baseline this is, if not its own
    needs_baseline: bool = True  # otherwise, without one, that check is skipped

    @property
    def baseline(self) -> Baseline | None:
        """The stored baseline, if it is of this input."""
        return self.stored if self.stored and same_input(self.case, self.stored) else None


def same_input(case: Case, baseline: Baseline) -> bool:
    """Line ends and comments are not the input; the model and its settings are."""
    if not case.model or case.settings != baseline.settings:
        return False
    same_file = case.sha256 == baseline.input_sha256
    return same_file or (bool(case.model.data) and case.model.digest() == baseline.model_sha256)
