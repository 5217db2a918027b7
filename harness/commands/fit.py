"""Fit any files on several builds, with no baseline."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.suite.session import Session
from harness.suite.suite import ask_oracle
from harness.values.build import Provenance
from harness.values.finding import Case, Review
from harness.values.fit import Fit


class Fitted(NamedTuple):
    case: Case
    provenance: Provenance
    fit: Fit
    review: Review

    @property
    def sound(self) -> bool:
        settled = self.fit.converged or self.fit.status == "nothing_free"
        return settled and not self.review.objections


def fit_cases(
    session: Session, cases: Sequence[Case], builds: Sequence[str] | None
) -> list[Fitted]:
    """By case, then by build."""
    engines = session.engines(session.workspace.builds(builds))
    requests = [case.request() for case in cases]
    columns = [session.lab.fit(engine, requests) for engine in engines]
    return [
        Fitted(case, engine.provenance, fit, ask_oracle(case.request(), fit))
        for case, *fits in zip(cases, *columns, strict=True)
        for engine, fit in zip(engines, fits, strict=True)
    ]
