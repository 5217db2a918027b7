"""Find the faults in a batch of models: failed checks, builds that disagree, changed answers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from harness.check.diff import REAL_GAIN
from harness.check.known import KnownFaults, bugs_of
from harness.subjects.hangs import was_not_run
from harness.subjects.subject import Subject
from harness.suite.measure import judge_alone
from harness.suite.other_engine import compare_with
from harness.values.checks import BASELINE, NUMERICAL_CHECKS
from harness.values.fault import Fault, gravest
from harness.values.finding import Case, ExpectedFailure, Finding, Occurrence
from harness.values.fit import Fit, Request
from harness.values.model import Model

DISAGREEMENT = Fault("builds", "fit", "lower_optimum", "two builds converge apart")
PLATFORM_DIFFERENCE = Fault("platforms", "fit", "lower_optimum")
_NOT_FITTED = ("refused", "unsupported")


class ModelFault(NamedTuple):
    """One fault on one model."""

    fault: Fault
    builds: tuple[str, ...]  # those that it takes to show it
    detail: str
    new: bool = False  # the base does not show it on this model


class ModelResult(NamedTuple):
    """One model on every build."""

    faults: list[ModelFault]
    fits: dict[str, Fit]  # without the builds that gave up after a few hangs
    skipped: set[str]  # the checks of the fit that the oracle skipped


class Examiner(NamedTuple):
    """The subjects, and the base on each build where it is another source."""

    subjects: Sequence[Subject]
    bases: Mapping[str, Subject]
    any_change: bool  # whether every difference from the base is a find
    known: KnownFaults
    related_builds: Mapping[str, Sequence[str]]  # whose records also hold for each build
    same_answer: Sequence[tuple[str, str]] = ()  # builds that share their baselines
    # A record shows a disagreement as a convergence away from a past run's optimum.
    converging_apart: Sequence[ExpectedFailure] = ()

    def looking_for(self, shown: ModelFault) -> "Examiner":
        subjects = [subject for subject in self.subjects if subject.name in shown.builds]
        return self._replace(subjects=subjects)

    def examine(self, models: Sequence[Model]) -> list[ModelResult]:
        seen = self._judge(self.subjects, models)
        # A new bug may draw the same objection as a known one, but not on the same models.
        doubtful = [place for place, one in enumerate(seen) if one.faults]
        if doubtful and any(subject.name in self.bases for subject in self.subjects):
            bases = [self.bases.get(subject.name, subject) for subject in self.subjects]
            before = self._judge(bases, [models[place] for place in doubtful])
            for place, base in zip(doubtful, before, strict=True):
                old = {(shown.fault, shown.builds) for shown in base.faults}
                found = seen[place].faults
                found[:] = [s._replace(new=(s.fault, s.builds) not in old) for s in found]
        for subject in (subject for subject in self.subjects if subject.name in self.bases):
            self._add_changes(self.bases[subject.name], models, seen)
        return seen

    def _judge(self, subjects: Sequence[Subject], models: Sequence[Model]) -> list[ModelResult]:
        cases = [Case(str(number), model) for number, model in enumerate(models)]
        columns = [judge_alone(subject, cases, self.known) for subject in subjects]
        results = [result_of(findings) for findings in zip(*columns, strict=True)]
        for result in results:
            result.faults.extend(platform_differences(result.fits, self.same_answer))
        return results

    def _add_changes(
        self, base: Subject, models: Sequence[Model], seen: Sequence[ModelResult]
    ) -> None:
        """Any change if that was asked for, and else a refusal of what the base fits."""
        build, label = base.name, base.provenance.engine
        statuses = {n: one.fits[build].status for n, one in enumerate(seen) if build in one.fits}
        places = [n for n, status in statuses.items() if self.any_change or status in _NOT_FITTED]
        requests = [Request(models[place]) for place in places]
        compared = compare_with(base, requests, [seen[place].fits[build] for place in places])
        for place, (theirs, found) in zip(places, compared, strict=True):
            if found and not was_not_run(theirs) and (self.any_change or theirs.status == "ok"):
                worst = gravest(found)
                fault = worst.fault._replace(mark=f"against {label}")
                seen[place].faults.append(
                    ModelFault(fault, (build,), f"against {label}, {worst}", True)
                )

    def explaining(self, shown: ModelFault) -> tuple[str, ...]:
        """The accepted records with this fault: on its own builds, or else on related ones."""
        if shown.new:
            return ()
        related = [other for build in shown.builds for other in self.related_builds[build]]
        for builds in (shown.builds, related):
            bugs = self.known.anywhere(shown.fault, builds)
            if shown.fault == DISAGREEMENT:
                bugs = bugs_of(
                    entry for entry in self.converging_apart if entry.where.build in builds
                )
            if shown.fault == PLATFORM_DIFFERENCE:
                own = (
                    entry for entry in self.known.entries if entry.where.build == shown.builds[0]
                )
                bugs = bugs_of(entry for entry in own if ends_apart(entry.where, BASELINE))
            if bugs:
                return tuple(sorted(bugs))
        return ()


def ends_apart(where: Occurrence, check: str) -> bool:
    return where.check == check and where.kind in ("lower_optimum", "higher_optimum")


def platform_differences(
    fits: Mapping[str, Fit], pairs: Sequence[tuple[str, str]]
) -> Iterator[ModelFault]:
    """One package must give one answer on every platform, whether or not it converges."""
    for pair in (pair for pair in pairs if set(pair) <= fits.keys()):
        one, other = (fits[build] for build in pair)
        detail = ", but ".join(f"{fits[build].in_words()} on {build}" for build in pair)
        if one.status != other.status:
            yield ModelFault(
                PLATFORM_DIFFERENCE._replace(kind="fault", mark="status"), pair, detail
            )
        elif abs((one.loglik or 0) - (other.loglik or 0)) > REAL_GAIN:
            yield ModelFault(PLATFORM_DIFFERENCE, pair, detail)


def result_of(findings: Sequence[Finding]) -> ModelResult:
    """The faults of one model, from its finding on each build."""
    findings = [finding for finding in findings if not was_not_run(finding.fit)]
    fits = {finding.build: finding.fit for finding in findings if finding.fit}
    faults = [ModelFault(d.fault, (f.build,), str(d)) for f in findings for d in f.unexcused]
    # Where the oracle objects to a fit, that objection says more than the disagreement.
    optima = []
    for finding in findings:
        fit = finding.fit
        is_wrong = any(d.aspect == "fit" and d.check != "fit.std_errors" for d in finding.unexcused)
        if fit and fit.converged and fit.loglik is not None and not is_wrong:
            optima.append((fit.loglik, finding.build))
    optima.sort()
    if optima and optima[-1][0] - optima[0][0] > REAL_GAIN:
        ends = (optima[0], optima[-1])
        detail = ", ".join(f"logL {loglik:.6f} on {build}" for loglik, build in ends)
        faults.append(ModelFault(DISAGREEMENT, tuple(build for _, build in ends), detail))
    skipped = {code for f in findings if f.review for code in f.review.skipped()}
    return ModelResult(faults, fits, skipped.intersection(NUMERICAL_CHECKS))
