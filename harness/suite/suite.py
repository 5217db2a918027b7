"""Fit the bank on each subject, and judge every fit."""

from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase

from msgspec.structs import replace

from harness.bank.cases import Bank
from harness.bugs.store import Store
from harness.check.change import Change, against_baseline
from harness.check.fixes import with_dropped_shortcuts
from harness.check.reference import wants_bfgs_fit
from harness.check.verdict import Evidence, judge, same_input
from harness.errors import CompileError, EvidenceError
from harness.oracle.opinion import NO_ANSWER, ask_oracle
from harness.parallel import in_parallel
from harness.subjects.subject import Subject
from harness.suite.control import Compared, needs_control, with_control
from harness.suite.examine import state_objections, with_state
from harness.suite.session import Recipe, Session
from harness.suite.stand_in import judge_by_stand_in
from harness.values.build import Build
from harness.values.finding import Case, Finding, Known
from harness.values.fit import Fit, Request
from harness.values.outcome import Gap, Weight
from harness.values.run import Run
from harness.values.text import command

_BUILDS_AT_ONCE = 4


class Suite:
    """Selected cases with their baselines and pins, ready to judge any subject.

    `added` names the recipes that the user did not ask for, which need no baselines yet. Those
    in `optional` may be left out where they cannot run.
    """

    def __init__(
        self,
        session: Session,
        recipes: Sequence[Recipe] = (),
        choices: Sequence[str] = (),
        shard: tuple[int, int] = (1, 1),
        added: Collection[str] = (),
        optional: Collection[str] = (),
    ) -> None:
        workspace = session.workspace
        self.session = session
        self.recipes = {recipe.name: recipe for recipe in recipes or workspace.builds()}
        self.baselines = {name: session.baselines(name) for name in self.recipes}
        self.known = Store(workspace).known()
        self.subjects: list[Subject] = []  # those of the last run
        self._added, self._optional, self._named = added, optional, bool(choices)
        remembered = (case for rows in self.baselines.values() for case in rows)
        bank = Bank(workspace, remembered, session.lab.progress.announce)
        selected = bank.select(choices)
        # Every n-th case, so that each shard gets its share of the slow ones.
        if not (names := selected[shard[0] - 1 :: shard[1]]):
            raise EvidenceError(f"no case was selected: shard {shard[0]}/{shard[1]} is empty")
        part = f"shard {shard[0]}/{shard[1]}, {len(names)} of {len(selected)} cases"
        self._scope = ["the shipped bank"] * (not workspace.writable) + [part] * (shard[1] > 1)
        self.cases = [bank.load(name) for name in names]

    def run(self, *, strict: bool = False, thorough: bool = False, fresh: bool = False) -> Run:
        """A thorough run takes nothing from a baseline's review; a fresh one, from the cache."""

        def on(recipe: Recipe) -> tuple[Subject, list[Finding]] | Gap:
            name, session = recipe.name, self.session
            spare = name in self._added or name in self._optional
            if not self.can_make(name):
                return Gap(f"{name} was not run", "the engine has only csrc/", weight="stated")
            try:
                subject = session.subject(recipe, fresh=fresh)
                findings = list(self._announcing(self.judge(subject, self.cases, thorough)))
            except EvidenceError as error:
                if not spare or (name in self._optional and isinstance(error, CompileError)):
                    raise
                needed = self.baselines[name] or thorough or isinstance(error, CompileError)
                weight: Weight = "blocking" if needed and name not in self._optional else "stated"
                return Gap(
                    f"{name} could not run here", _in_brief(error.cause), error.remedy, weight
                )
            return subject, findings

        if any(isinstance(recipe, Build) for recipe in self.recipes.values()):
            _ = self.session.source  # once, before the threads start
        results = in_parallel(on, list(self.recipes.values()), _BUILDS_AT_ONCE)
        judged = [result for result in results if not isinstance(result, Gap)]
        self.subjects = [subject for subject, _ in judged]
        findings = with_dropped_shortcuts([f for _, found in judged for f in found])
        run = self.as_run(findings, self.subjects, strict)
        gaps = [result for result in results if isinstance(result, Gap)]
        return replace(run, gaps=(*self._left_out(), *gaps))

    def _announcing(self, findings: Iterator[Finding]) -> Iterator[Finding]:
        """A build's first regression is told at once, where slow builds hold up the report."""
        untold = len(self.recipes) > 2
        for finding in findings:
            if untold and finding.verdict == "regression":
                untold, first = False, finding.unexcused[0].quantity
                words = f"{finding.build} differs, first in {finding.case.name} ({first})"
                self.session.lab.progress.announce(words)
            yield finding

    def as_run(self, findings: Sequence[Finding], subjects: Sequence[Subject], strict: bool) -> Run:
        engines = dict.fromkeys(f"engine {subject.provenance.engine}" for subject in subjects)
        return Run(
            findings=tuple(findings),
            builds=tuple(subject.provenance for subject in subjects),
            strict=strict,
            tested="; ".join([*engines, *self._scope]),
            rerun=self.session.rerun(list(self.recipes.values())),
        )

    def _left_out(self) -> Iterator[Gap]:
        rerun = self.session.rerun(list(self.recipes.values()))
        bare = [
            s.name for s in self.subjects if s.name in self._added and not self.baselines[s.name]
        ]
        if bare:
            chosen = (word for name in bare for word in rerun.subjects.get(name, ()))
            remedy = command("accept", None, *chosen, *rerun.options, "--reason", "TEXT")
            what = f"There are no baselines for {', '.join(bare)}"
            yield Gap(what, "all else was checked", f"To add them: {remedy}", "stated")
        wanted = [case for case in self.cases if case.model and case.model.data]
        counts = {s.name: sum(not self.applies(s, case) for case in wanted) for s in self.subjects}
        if listed := ", ".join(f"{count} on {name}" for name, count in counts.items() if count):
            yield Gap("Cases that a build cannot take were left out", listed, weight="stated")

    def can_make(self, name: str) -> bool:
        """A core without its package has none to test, unless the user asks for one."""
        spare = name in self._added or name in self._optional
        is_package = getattr(self.recipes[name], "subject", "") == "package"
        return not (spare and is_package) or self.session.source.has_package

    def applies(self, subject: Subject, case: Case) -> bool:
        patterns = getattr(self.recipes[subject.name], "cases", ())
        if patterns and not any(fnmatchcase(case.name, pattern) for pattern in patterns):
            return False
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
        name, recipe = subject.name, self.recipes[subject.name]
        cases = [case for case in cases if self.applies(subject, case)]
        evidence = self._evidence(subject, [case for case in cases if case.model], thorough)
        judged: dict[str, Finding] = {}
        if name in self._added and isinstance(recipe, Build):
            held = list(evidence)
            bare = [e for e in held if not (e.baseline and same_input(e.case, e.baseline))]
            if pending := [(e, self._pins(subject, e.case)) for e in bare]:
                judged = judge_by_stand_in(self.session, recipe, subject, pending)
            evidence = iter(held)
        for case in cases:
            if case.model:
                own = next(evidence)
                yield judged.get(case.name) or judge(own, self._pins(subject, case))
            else:
                baseline = self.baselines[name].get(case.name)
                yield replace(absent(case, name, self._named), baseline=baseline)

    def _evidence(
        self, subject: Subject, cases: Sequence[Case], thorough: bool
    ) -> Iterator[Evidence]:
        made, baselines = subject.provenance, self.baselines[subject.name]
        requests = self.requests(subject, cases)
        fits = dict(zip(requests, subject.fit(list(requests.values())), strict=True))
        changes = self._changes(subject, [(case, fits[case.name, False]) for case in cases])
        # The baseline's review stands for a fit that equals it, from the source that made it.
        equal = {name for name, change in changes.items() if change.equal and not thorough}
        same = {name for name in equal if baselines[name].engine_sha256 == made.engine_sha256}
        keys = [(case.name, False) for case in cases if case.name not in same]
        state = state_objections(subject, [requests[k] for k in keys], [fits[k] for k in keys])
        later = {keys[place][0]: objection for place, objection in state.items()}
        for case in cases:
            fit, baseline = fits[case.name, False], baselines.get(case.name)
            settled = baseline if case.name in equal and fit.status not in NO_ANSWER else None
            review = settled.review if settled else ask_oracle(case.request(), fit)
            yield Evidence(
                case=case,
                build=subject.name,
                arithmetic=subject.arithmetic,
                engine_sha256=made.engine_sha256,
                fit=replace(fit, delivery=None) if fit.delivery else fit,
                bfgs_fit=fits.get((case.name, True)),
                baseline=baseline,
                needs_baseline=subject.name not in self._added
                or bool(baselines and not made.engine_sha256),
                change=changes.get(case.name, Change()),
                review=review if case.name in same else with_state(review, later.get(case.name)),
            )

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
            Compared(case, row, fit, against_baseline(case.request().model, row, fit, platform))
            for case, fit in fits
            if (row := baselines.get(case.name)) and same_input(case, row)
        ]
        doubtful = [result for result in compared if needs_control(result, made)]
        sharper = with_control(self.session, self.recipes[subject.name], doubtful)
        return {result.case.name: result.change for result in compared} | sharper


def _in_brief(cause: str) -> str:
    """Of a compiler's many lines, the first error."""
    head, *lines = cause.split("\n")
    return " ".join([head, *([line for line in lines if "error" in line][:1] or lines)])


def absent(case: Case, build: str, named: bool) -> Finding:
    """A case that was asked for by name may not be left out, even offline."""
    if not (gap := case.gap):
        note = case.broken_reference or "its input is gone"
        return Finding(case=case, build=build, verdict="missing", note=note)
    gap = replace(gap, weight="blocking") if named else gap
    return Finding(case=case, build=build, verdict="unavailable", gap=gap, note=gap.reason)
