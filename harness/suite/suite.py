"""Fit the bank on each subject, and judge every fit."""

from collections.abc import Collection, Sequence
from functools import partial

from msgspec.structs import replace

from harness.bank.cases import Bank
from harness.bank.workspace import SEQUENCES, is_a_sequence
from harness.bugs.store import Store
from harness.check.diff import same_outcome
from harness.check.evidence import Evidence
from harness.check.verdict import judge
from harness.errors import CompileError, EvidenceError
from harness.format1.pins import with_todays_checks
from harness.subjects.hangs import MOST_IN_A_ROW, NOT_RUN, was_not_run
from harness.subjects.program import Program
from harness.subjects.subject import Subject
from harness.suite.control import with_controls
from harness.suite.measure import measure
from harness.suite.queue import Queue, Step, steps_in_order
from harness.suite.session import Recipe, Session, held_to
from harness.values.build import Build
from harness.values.finding import Case, Finding
from harness.values.outcome import Gap, Weight
from harness.values.run import Run

STOPPED = Gap("The rest was not run", "-x stops at the first failure", weight="stated")


class Suite:
    """Selected cases with their baselines and expected failures, ready to judge any subject.

    `gaps` name the builds that were left out. Those in `optional` need not be able to run here,
    and need not have any baselines yet.
    """

    def __init__(
        self,
        session: Session,
        recipes: Sequence[Recipe] = (),
        choices: Sequence[str] = (),
        shard: tuple[int, int] = (1, 1),
        gaps: Sequence[Gap] = (),
        optional: Collection[str] = (),
    ) -> None:
        workspace = session.workspace
        self.session = session
        self.recipes = {recipe.name: recipe for recipe in recipes or workspace.builds()}
        self.baselines = {name: session.baselines_for(r) for name, r in self.recipes.items()}
        self.known = Store(workspace).known()
        self.gaps = tuple(gaps)
        self.subjects: list[Subject] = []  # those of the last run
        self._optional, self._named = optional, bool(choices)
        remembered = (case for rows in self.baselines.values() for case in rows)
        bank = Bank(workspace, remembered, session.factory.progress.announce)
        selected = bank.select(choices)
        if not choices:
            self.gaps += _without_sequences(bank)
        # Every n-th case, so that each shard gets its share of the slow ones.
        names = selected[shard[0] - 1 :: shard[1]]
        if not names:
            raise EvidenceError(f"no case was selected: shard {shard[0]}/{shard[1]} is empty")
        self._scope = [] if workspace.writable else ["the shipped bank"]
        if shard[1] > 1:
            self._scope.append(
                f"shard {shard[0]}/{shard[1]}, {len(names)} of {len(selected)} cases"
            )
        self.cases = [bank.load(name) for name in names]

    def run(
        self,
        *,
        strict: bool = False,
        thorough: bool = False,
        fresh: bool = False,
        stop_at_failure: bool = False,
    ) -> Run:
        """Judge every build. `thorough` asks the oracle again, and `fresh` compiles from clean."""
        queue = Queue(
            build=partial(self.session.subject, fresh=fresh),
            judge=partial(self.judge, thorough=thorough),
            give_up=self._given_up,
            progress=self.session.factory.progress,
        )
        done = queue.work_through(self._steps(), stop_at_failure)
        errors = {name: done.errors[name] for name in self.recipes if name in done.errors}
        self.subjects = [done.subjects[name] for name in self.recipes if name in done.subjects]
        if not self.subjects:
            raise next(iter(errors.values()))
        results = [(case.name, subject.name) for subject in self.subjects for case in self.cases]
        findings = [done.findings[result] for result in results if result in done.findings]
        run = self.as_run(findings, self.subjects, strict)
        gaps = [*self.gaps, *self._cases_left_out(), *self._beyond_the_runner()]
        gaps += [self._could_not_run(name, error) for name, error in errors.items()]
        if done.has_stopped:
            gaps.append(STOPPED)
        return replace(run, gaps=tuple(gaps))

    def _steps(self) -> list[Step]:
        edited = [name for name, recipe in self.recipes.items() if self._is_edited(recipe)]
        return steps_in_order(list(self.recipes.values()), self.cases, edited)

    def _is_edited(self, recipe: Recipe) -> bool:
        """Whether it is made from another source than any that gave its baselines."""
        if isinstance(recipe, Program):
            return True
        digest = self.session.source.digest_for(recipe)
        return not any(stored.is_from(digest) for stored in self.baselines[recipe.name].values())

    def judge(
        self, subject: Subject, cases: Sequence[Case], thorough: bool = False
    ) -> list[Finding]:
        cases = [case for case in cases if self.applies(subject, case)]
        findings: dict[str, Finding] = {}
        # A subject gives up after a few hangs. If records explain those, the rest is still run.
        while waiting := [case for case in cases if case.model and case.name not in findings]:
            judged = self._judge_fitted(subject, waiting, thorough)
            findings |= {finding.case.name: finding for finding in judged}
            if not judged or any(f.unexcused and f.fit and f.fit.ended_its_process for f in judged):
                break
        return [findings.get(case.name) or self._unjudged(subject, case) for case in cases]

    def _given_up(self, subject: Subject, cases: Sequence[Case]) -> list[Finding]:
        return [self._unjudged(subject, case) for case in cases if self.applies(subject, case)]

    def _unjudged(self, subject: Subject, case: Case) -> Finding:
        """For a case that has no input, or that the subject gave up before."""
        name = subject.name
        lacking = not_run(case, subject) if case.model else absent(case, name, self._named)
        baseline = self.baselines[name].get(case.name)
        return replace(lacking, baseline=baseline, shares=self.held_to(name))

    def _judge_fitted(
        self, subject: Subject, cases: Sequence[Case], thorough: bool
    ) -> list[Finding]:
        """All fitting, fetching and building is done before the first verdict."""
        name, baselines = subject.name, self.baselines[subject.name]
        results = measure(subject, cases, baselines, thorough)
        results = [result for result in results if _was_answered(result)]
        shared = self.held_to(name)
        if shared:
            # That build checks the same source tightly, so this one needs no control.
            own, twin = self.session.baselines(name), self.session.twin_of(name)
            results = [
                replace(r, like=shared, twin=twin, shares="" if r.case.name in own else shared)
                for r in results
            ]
        else:
            results = with_controls(self.session, self.recipes[name], results)
        if isinstance(self.recipes[name], Program):
            results = [self._like_its_build(result) for result in results]
        if name in self._optional and not baselines:
            results = [replace(result, needs_baseline=False) for result in results]
        return [judge(result, with_todays_checks(self.known, result)) for result in results]

    def _like_its_build(self, result: Evidence) -> Evidence:
        """Where a program ends as the build with its arithmetic does, it has that one's faults."""
        build = result.arithmetic or "sse2"
        baseline = self.session.baselines(build).get(result.case.name)
        if baseline and baseline.is_of(result.case) and same_outcome(baseline.fit, result.fit):
            return replace(result, like=build)
        return result

    def held_to(self, build: str) -> str:
        """The build whose baselines this one shares, if there is one."""
        return held_to(self.recipes[build])

    def applies(self, subject: Subject, case: Case) -> bool:
        recipe = self.recipes[subject.name]
        if isinstance(recipe, Build) and not (case.script or recipe.takes(case.name)):
            return False
        return not case.model or subject.supports(case.request())

    def as_run(self, findings: Sequence[Finding], subjects: Sequence[Subject], strict: bool) -> Run:
        engines = dict.fromkeys(f"engine {subject.provenance.engine}" for subject in subjects)
        return Run(
            findings=tuple(findings),
            builds=tuple(subject.provenance for subject in subjects),
            strict=strict,
            tested="; ".join([*engines, *self._scope]),
            rerun=self.session.rerun(list(self.recipes.values())),
        )

    def _could_not_run(self, build: str, error: EvidenceError) -> Gap:
        head, *lines = error.cause.split("\n")
        first_error = [line for line in lines if "error" in line][:1]
        excused = build in self._optional and not isinstance(error, CompileError)
        reason = " ".join([head, *(first_error or lines)])
        weight: Weight = "stated" if excused else "blocking"
        return Gap(f"{build} could not run here", reason, error.remedy, weight)

    def _cases_left_out(self) -> list[Gap]:
        wanted = [case for case in self.cases if case.model and case.model.data]
        counts = {s.name: sum(not self.applies(s, case) for case in wanted) for s in self.subjects}
        listed = ", ".join(f"{count} on {name}" for name, count in counts.items() if count)
        what = "Skipped, as the build does not support them"
        return [Gap(what, listed, weight="stated")] if listed else []

    def _beyond_the_runner(self) -> list[Gap]:
        if self.session.replied.keys().isdisjoint(self.recipes):
            return []
        reason = "outside Linux, what the C keeps from one fit for the next"
        count = sum(bool(case.script and case.script.dependencies) for case in self.cases)
        if count:
            reason += f", and {count} script case(s) that need more libraries"
        return [Gap("Not checked by the runner", reason, weight="stated")]


def _without_sequences(bank: Bank) -> tuple[Gap, ...]:
    """Every other case has a process of its own, so it cannot show this."""
    if any(map(is_a_sequence, bank.files)):
        return ()
    what = "Not checked: whether a call depends on earlier calls"
    remedy = "To add it, copy that folder from a workspace that `init --with-bank` made."
    return (Gap(what, f"there is no series/{SEQUENCES.name}/", remedy, "stated"),)


def _was_answered(result: Evidence) -> bool:
    """Whether it can be judged. A hang is an answer, even if the second fit was then given up."""
    if was_not_run(result.fit):
        return False
    return result.fit.ended_its_process or not was_not_run(result.bfgs_fit)


def not_run(case: Case, subject: Subject) -> Finding:
    reason = f"{MOST_IN_A_ROW} fits in a row took over {subject.pace.timeout:g} s"
    remedy = "Mend the hang, or raise --timeout if the engine is only slow."
    gap = Gap(f"case(s) were not run on {subject.name}", reason, remedy)
    return Finding(
        case=case,
        build=subject.name,
        verdict="unavailable",
        gap=gap,
        note=NOT_RUN,
        obstacle=NOT_RUN,
    )


def absent(case: Case, build: str, named: bool) -> Finding:
    """A case that was asked for by name may not be left out, even offline."""
    gap = case.gap
    if not gap:
        broken = case.broken_reference
        note = broken or "its input is gone"
        return Finding(case=case, build=build, verdict="missing", note=note, obstacle=broken)
    gap = replace(gap, weight="blocking") if named else gap
    return Finding(case=case, build=build, verdict="unavailable", gap=gap, note=gap.reason)
