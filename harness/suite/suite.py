"""Fit the bank on each subject, and judge every fit."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from harness.bank.baselines import load_baselines
from harness.bank.cases import Bank
from harness.bugs.store import Store
from harness.check.change import Change, against_baseline
from harness.check.reference import wants_bfgs_fit
from harness.check.verdict import Evidence, Known, judge, same_input
from harness.errors import EvidenceError
from harness.subjects.subject import Subject
from harness.suite.control import Compared, needs_control, with_control
from harness.suite.session import Recipe, Session
from harness.values.finding import Case, Finding, Review
from harness.values.fit import Fit, Request
from harness.values.outcome import Gap
from harness.values.run import Run


class Suite:
    """Selected cases with their baselines and pins, ready to judge any subject."""

    def __init__(
        self,
        session: Session,
        recipes: Sequence[Recipe] = (),
        choices: Sequence[str] = (),
        shard: tuple[int, int] = (1, 1),
        added: Collection[str] = (),
    ) -> None:
        """`added` names the recipes that need not have baselines yet."""
        workspace = session.workspace
        self.session = session
        self.recipes = {recipe.name: recipe for recipe in recipes or workspace.builds()}
        self.baselines = {name: load_baselines(workspace, name) for name in self.recipes}
        self.known = Store(workspace).known()
        self._without_baselines = [name for name in added if not self.baselines[name]]
        bank = Bank(workspace, (case for rows in self.baselines.values() for case in rows))
        selected = bank.select(choices)
        # Every n-th case, so that each shard gets its share of the slow ones.
        if not (names := selected[shard[0] - 1 :: shard[1]]):
            raise EvidenceError(f"no case was selected: shard {shard[0]}/{shard[1]} is empty")
        self._named = bool(choices)
        self._shard = f"shard {shard[0]}/{shard[1]}, {len(names)} of {len(selected)} cases" * (
            shard[1] > 1
        )
        self.cases = [bank.load(name) for name in names]

    @cached_property
    def subjects(self) -> list[Subject]:
        """One for each recipe. An audit sets its own, made from clean."""
        return self.session.subjects(list(self.recipes.values()))

    def run(self, *, strict: bool = False, thorough: bool = False) -> Run:
        """A thorough run takes nothing from a baseline's review."""
        findings = [f for s in self.subjects for f in self.judge(s, self.cases, thorough)]
        run = self.as_run(findings, self.subjects, strict)
        gaps = [
            Gap(
                f"{count} case(s) do not apply to {s.name}",
                "it cannot express them",
                weight="stated",
            )
            for s in self.subjects
            if (count := len(self.cases) - len(run.on(s.name).findings))
        ]
        return replace(run, gaps=(*run.gaps, *gaps))

    def as_run(self, findings: Sequence[Finding], subjects: Sequence[Subject], strict: bool) -> Run:
        rerun = self.session.rerun(list(self.recipes.values()))
        gaps = [
            Gap(
                f"{name} was not compared with baselines",
                "it has none yet",
                f"Add them: {rerun.command('accept', None, name, '--reason', 'TEXT')}",
                "stated",
            )
            for name in self._without_baselines
        ]
        engines = dict.fromkeys(f"engine {subject.provenance.engine}" for subject in subjects)
        bank = "" if self.session.workspace.writable else "the shipped bank"
        return Run(
            findings=tuple(findings),
            builds=tuple(subject.provenance for subject in subjects),
            gaps=tuple(gaps),
            strict=strict,
            tested="; ".join(filter(None, (*engines, bank, self._shard))),
            rerun=rerun,
        )

    def applies(self, subject: Subject, case: Case) -> bool:
        return not case.model or subject.supports(case.request())

    def requests(self, subject: Subject, cases: Sequence[Case]) -> dict[tuple[str, bool], Request]:
        """By case, and by whether it is the second fit that a reference's errors need."""
        requests = {(case.name, False): case.request() for case in cases if case.model}
        for case in cases:
            if wants_bfgs_fit(case, subject.arithmetic):
                requests[case.name, True] = case.request().with_settings(hessian="bfgs")
        return {key: request for key, request in requests.items() if subject.supports(request)}

    def judge(
        self, subject: Subject, cases: Sequence[Case], thorough: bool = False
    ) -> Iterator[Finding]:
        """Every case is fitted at once; each is judged as it is asked for."""
        cases = [case for case in cases if self.applies(subject, case)]
        requests = self.requests(subject, cases)
        fits = dict(zip(requests, subject.fit(list(requests.values())), strict=True))
        changes = self._changes(subject, [(c, fits[c.name, False]) for c in cases if c.model])
        for case in cases:
            baseline = self.baselines[subject.name].get(case.name)
            if not case.model:
                yield replace(absent(case, subject.name, self._named), baseline=baseline)
                continue
            fit, change = fits[case.name, False], changes.get(case.name, Change())
            settled = baseline if change.equal and not thorough else None
            evidence = Evidence(
                case=case,
                build=subject.name,
                arithmetic=subject.arithmetic,
                engine_sha256=subject.provenance.engine_sha256,
                fit=fit,
                bfgs_fit=fits.get((case.name, True)),
                baseline=baseline,
                needs_baseline=subject.name not in self._without_baselines,
                change=change,
                review=settled.review if settled else ask_oracle(case.request(), fit),
            )
            yield judge(evidence, self._pins(subject, case))

    def _pins(self, subject: Subject, case: Case) -> list[Known]:
        """What is known of an arithmetic holds for whatever has it."""
        own = self.known.get((case.name, subject.name), [])
        if (kin := subject.arithmetic or "sse2") == subject.name:
            return own
        return own + [
            k for k in self.known.get((case.name, kin), ()) if k.pin.against != "baseline"
        ]

    def _changes(self, subject: Subject, fits: Sequence[tuple[Case, Fit]]) -> dict[str, Change]:
        made, baselines = subject.provenance, self.baselines[subject.name]
        platform = made.platform()
        compared = [
            Compared(
                case, baseline, fit, against_baseline(case.request().model, baseline, fit, platform)
            )
            for case, fit in fits
            if (baseline := baselines.get(case.name)) and same_input(case, baseline)
        ]
        doubtful = [result for result in compared if needs_control(result, made)]
        sharper = with_control(self.session, self.recipes[subject.name], doubtful)
        return {result.case.name: result.change for result in compared} | sharper


def absent(case: Case, build: str, named: bool) -> Finding:
    """A case that was asked for by name may not be left out, even offline."""
    if not (gap := case.gap):
        note = case.broken_reference or "its input is gone"
        return Finding(case=case, build=build, verdict="missing", note=note)
    gap = replace(gap, weight="blocking") if named else gap
    return Finding(case=case, build=build, verdict="unavailable", gap=gap, note=gap.reason)


def ask_oracle(request: Request, fit: Fit) -> Review:
    from harness.oracle.review import review  # an unchanged engine never needs numpy

    return review(request, fit)
