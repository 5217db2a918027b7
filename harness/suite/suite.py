"""Fit the bank on each build, and judge every fit."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from harness.bank.baselines import load_baselines
from harness.bank.cases import Bank
from harness.bank.workspace import INIT_ADVICE
from harness.bugs.filing import file_regressions
from harness.bugs.sighting import Sightings
from harness.bugs.store import Store
from harness.check import reference as history
from harness.check.change import Change, against_baseline
from harness.check.verdict import Evidence, judge, same_input
from harness.errors import EvidenceError
from harness.subjects.lab import Engine
from harness.suite.control import Control
from harness.suite.session import Session
from harness.values.build import Provenance
from harness.values.finding import Case, Finding, Review
from harness.values.fit import Fit, Request
from harness.values.run import Run


class Suite:
    """Selected cases with their baselines and pins, ready to judge any engine."""

    def __init__(
        self,
        session: Session,
        builds: Sequence[str] | None = None,
        choices: Sequence[str] = (),
        shard: tuple[int, int] = (1, 1),
    ) -> None:
        workspace = session.workspace
        self.session = session
        self.builds = workspace.builds(builds)
        self.baselines = {b.name: load_baselines(workspace, b.name) for b in self.builds}
        self._control = Control(session)
        self.known = Store(workspace).known()
        self.bank = bank = Bank(
            workspace, (case for rows in self.baselines.values() for case in rows)
        )
        # Every n-th case, so that each shard gets its share of the slow ones.
        if not (names := bank.select(choices)[shard[0] - 1 :: shard[1]]):
            raise EvidenceError(f"no case was selected: shard {shard[0]}/{shard[1]} is empty")
        self.cases = [bank.load(name) for name in names]

    @cached_property
    def engines(self) -> list[Engine]:
        """One for each build. An audit sets its own, compiled from clean."""
        return self.session.engines(self.builds)

    def run(self, *, strict: bool = False, fresh_oracle: bool = False) -> Run:
        findings = [f for e in self.engines for f in self.judge(e, self.cases, fresh_oracle)]
        return Run(
            findings=tuple(findings),
            builds=tuple(engine.provenance for engine in self.engines),
            strict=strict,
        )

    def requests(self, build: str, cases: Sequence[Case]) -> list[Request]:
        """One for each case, then the second fits that references' standard errors need."""
        firsts = [case.request() for case in cases if case.model]
        twice = (case for case in cases if history.wants_bfgs_fit(case, build))
        return firsts + [case.request().with_settings(hessian="bfgs") for case in twice]

    def judge(
        self, engine: Engine, cases: Sequence[Case], fresh_oracle: bool = False
    ) -> Iterator[Finding]:
        """Every case is fitted at once; each is judged as it is asked for."""
        build = engine.provenance.build
        answers = iter(self.session.lab.fit(engine, self.requests(build, cases)))
        fits = {case.name: next(answers) for case in cases if case.model}
        bfgs_fits = {c.name: next(answers) for c in cases if history.wants_bfgs_fit(c, build)}
        changes = self._changes(engine.provenance, cases, fits)
        for case in cases:
            baseline = self.baselines[build].get(case.name)
            if not case.model:
                note = " ".join(case.notices) or "its input is gone"
                yield Finding(case, build, case.absence or "missing", baseline=baseline, note=note)
                continue
            fit, change = fits[case.name], changes.get(case.name, Change())
            settled = baseline if change.equal and not fresh_oracle else None
            review = settled.review if settled else ask_oracle(case.request(), fit)
            evidence = Evidence(fit, bfgs_fits.get(case.name), baseline, change, review)
            yield judge(case, build, evidence, self.known.get((case.name, build), ()))

    def _changes(
        self, made: Provenance, cases: Sequence[Case], fits: dict[str, Fit]
    ) -> dict[str, Change]:
        platform, changes, doubtful = made.platform(), {}, []
        for case in cases:
            baseline = self.baselines[made.build].get(case.name)
            if case.model and baseline and same_input(case, baseline):
                fit = fits[case.name]
                change = changes[case.name] = against_baseline(case.model, baseline, fit, platform)
                other_source = baseline.engine_sha256 != made.engine_sha256
                if change.band and not change.differences and other_source:
                    doubtful.append((case, baseline, fit))
        build = next(build for build in self.builds if build.name == made.build)
        return changes | self._control.sharpened(build, doubtful, changes)


def ask_oracle(request: Request, fit: Fit) -> Review:
    from harness.oracle.review import review  # an unchanged engine never needs numpy

    return review(request, fit)


def file_run(session: Session, run: Run) -> Run:
    """File what no record explains. The verdicts stay as they are."""
    if not any(finding.unexplained for finding in run.findings):
        return run
    workspace = session.workspace
    if not workspace.writable:
        return replace(
            run, filed=(f"Nothing was filed: there is no workspace here. {INIT_ADVICE}",)
        )
    seen = replace(Sightings.of(run), options=session.engine_options(workspace.root))
    try:
        filings = file_regressions(Store(workspace), seen)
    except EvidenceError as error:  # the verdicts matter more than their record
        return replace(run, filed=(f"Nothing was filed: {error.cause}",))
    homes = {(r.case, r.build): (f.record.id,) for f in filings for r in f.results}
    return replace(
        run,
        findings=tuple(
            replace(finding, bugs=homes.get((finding.case.name, finding.build), finding.bugs))
            for finding in run.findings
        ),
        filed=tuple(map(str, filings)),
    )
