"""Where a ready-made program and the engine end at different likelihoods, and what explains it."""

from typing import NamedTuple

from harness.check.known import KnownFaults, bugs_of
from harness.subjects.program import PROGRAM
from harness.values.checks import AGREEMENT, BASELINE, EXACT, REFERENCE, STATUS
from harness.values.finding import Finding
from harness.values.fit import SHORTFALL, Fit
from harness.values.outcome import Gap
from harness.values.run import Run

_PACKAGE = "wheel"
# A failure of one of these can lose a fit, or move its logL.
_DECISIVE = (BASELINE, REFERENCE, STATUS, "read.model", "fit.loglik", "fit.maximum")


class Parting(NamedTuple):
    """A case on which the two disagree."""

    case: str
    program: str  # its logL or its ending, in words
    engine: str
    bugs: tuple[str, ...]  # the accepted records that explain it


class Agreement(NamedTuple):
    """One program against one build."""

    program: str
    build: str
    compared: int
    partings: list[Parting]

    @property
    def title(self) -> str:
        count = f"{len(self.partings)} of {self.compared} case(s)"
        return f"{self.program} and {self.build} disagree on logL in {count}"

    @property
    def unexplained(self) -> list[str]:
        return [parting.case for parting in self.partings if not parting.bugs]


def agreements(run: Run, known: KnownFaults) -> list[Agreement]:
    """Each program of a run against the package, or else against the run's first build."""
    names = [made.build for made in run.builds]
    builds = [name for name in names if not name.startswith(PROGRAM)]
    if not builds:
        return []
    build = _PACKAGE if _PACKAGE in builds else builds[0]
    return [_agreement(run, known, name, build) for name in names if name.startswith(PROGRAM)]


def unexplained_disagreements(run: Run, known: KnownFaults) -> list[Gap]:
    """Neither side need have failed a check, so nobody knows yet which is right."""
    gaps = []
    for found in agreements(run, known):
        cases = found.unexplained
        if cases:
            what = f"No record explains why {found.program} and {found.build} disagree on logL"
            remedy = (
                "Say which is right in an accepted record, and list them there under the check "
                f'`{AGREEMENT}`. See "Test a ready-made program" in the manual.'
            )
            gaps.append(Gap(what, ", ".join(cases), remedy))
    return gaps


def _agreement(run: Run, known: KnownFaults, program: str, build: str) -> Agreement:
    of_the_build = {finding.case.name: finding for finding in run.on(build).findings}
    compared, partings = 0, []
    for mine in run.on(program).findings:
        theirs = of_the_build.get(mine.case.name)
        if not (mine.fit and theirs and theirs.fit):
            continue
        compared += 1
        if _are_apart(mine.fit.returned_loglik, theirs.fit.returned_loglik):
            bugs = _explaining(mine, theirs, known)
            partings.append(Parting(mine.case.name, _words(mine.fit), _words(theirs.fit), bugs))
    return Agreement(program, build, compared, partings)


def _explaining(mine: Finding, theirs: Finding, known: KnownFaults) -> tuple[str, ...]:
    checks = list(_DECISIVE)
    # A shortcut explains the gap only if there is none without it.
    exact = [f.review.exact_loglik if f.review else None for f in (mine, theirs)]
    if None not in exact and not _are_apart(*exact):
        checks.append(EXACT)
    failing = [e for e in (*mine.expected, *theirs.expected) if e.where.check in checks]
    named = [e for e in known.on(mine.case.name, mine.build) if e.where.check == AGREEMENT]
    return bugs_of([*failing, *named])


def _are_apart(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return one != other
    return abs(one - other) > SHORTFALL


def _words(fit: Fit) -> str:
    return fit.status if fit.returned_loglik is None else f"{fit.returned_loglik:.4f}"
