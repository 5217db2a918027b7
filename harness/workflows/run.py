"""Fit the bank on each build, and judge every fit."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from harness.bank.baselines import load_baselines
from harness.bank.cases import Bank
from harness.bank.workspace import INIT_ADVICE
from harness.bugs.filing import file_regressions
from harness.bugs.sighting import Sightings
from harness.bugs.store import Store
from harness.check import history
from harness.check.change import Change, against_baseline
from harness.check.verdict import Evidence, judge, same_input
from harness.engine.lab import Engine
from harness.errors import EvidenceError
from harness.values.finding import Case, Finding, Review
from harness.values.fit import Fit, Request
from harness.values.run import Run
from harness.workflows.session import Session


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
        self.known = Store(workspace).known()
        self.bank = bank = Bank(
            workspace, (case for rows in self.baselines.values() for case in rows)
        )
        # Every n-th case, so that each shard gets its share of the slow ones.
        if not (names := bank.select(choices)[shard[0] - 1 :: shard[1]]):
            raise EvidenceError(f"no case was selected: shard {shard[0]}/{shard[1]} is empty")
        self.cases = [bank.load(name) for name in names]

    def run(self, *, strict: bool = False) -> Run:
        return self.run_on(self.session.engines(self.builds), strict=strict)

    def run_on(self, engines: Sequence[Engine], *, strict: bool, fresh_oracle: bool = False) -> Run:
        findings = [f for engine in engines for f in self.judge(engine, self.cases, fresh_oracle)]
        return Run(
            findings=tuple(findings),
            builds=tuple(engine.provenance for engine in engines),
            strict=strict,
        )

    def fit(self, engine: Engine, cases: Sequence[Case]) -> tuple[dict[str, Fit], dict[str, Fit]]:
        """By case: the fits, and the second fits that references' standard errors need."""
        present = [case for case in cases if case.model]
        twice = [c for c in present if history.wants_bfgs_fit(c, engine.provenance.build)]
        requests = [case.request() for case in present] + [_with_bfgs(case) for case in twice]
        answers = iter(self.session.lab.fit(engine, requests))
        return {c.name: next(answers) for c in present}, {c.name: next(answers) for c in twice}

    def judge(
        self, engine: Engine, cases: Sequence[Case], fresh_oracle: bool = False
    ) -> Iterator[Finding]:
        """Every case is fitted at once; each is judged as it is asked for."""
        build, platform = engine.provenance.build, engine.provenance.platform()
        fits, bfgs_fits = self.fit(engine, cases)
        for case in cases:
            baseline = self.baselines[build].get(case.name)
            if not case.model:
                note = " ".join(case.notices) or "its input is gone"
                yield Finding(case, build, case.absence or "missing", baseline=baseline, note=note)
                continue
            fit, change = fits[case.name], Change()
            if baseline and same_input(case, baseline):
                change = against_baseline(case.model, baseline, fit, platform)
            settled = baseline if change.equal and not fresh_oracle else None
            review = settled.review if settled else ask_oracle(case.request(), fit)
            evidence = Evidence(fit, bfgs_fits.get(case.name), baseline, change, review)
            yield judge(case, build, evidence, self.known.get((case.name, build), ()))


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


def _with_bfgs(case: Case) -> Request:
    return replace(case.request(), settings=replace(case.settings, hessian="bfgs"))
