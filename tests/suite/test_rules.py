"""The rules that hold for any sequence of commands, as docs/architecture.md numbers them."""

import contextlib
import io
import os
import shlex
import shutil
import tempfile
from functools import cache
from pathlib import Path
from unittest.mock import patch

import hypothesis
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from harness.accepting.closing import close_record
from harness.accepting.failures import accept_records
from harness.bank import cases as cases_module
from harness.bank.workspace import USUAL_BUILDS, Workspace
from harness.bugs.store import Store
from harness.check import verdict
from harness.check.diff import diff
from harness.commands.accept.command import accept
from harness.commands.init.workspace import init_workspace
from harness.commands.rename import rename_case
from harness.errors import HarnessError
from harness.formats.inp import read_inp
from harness.report import changes
from harness.report import findings as wording
from harness.suite import control, selection
from harness.suite import queue as queue_module
from harness.suite.filing import file_run
from harness.suite.session import Session
from harness.suite.stored import load_baselines
from harness.values.fault import name_in_words
from harness.values.finding import Baseline
from tests.suite import toy_engine as toy
from tests.suite.toy_engine import CASES, EVERY_CASE, RELEASE
from tests.support import CHECKOUT, ROOT

BUILDS = ("sse2", "wheel", "sanitized")
FIXES = (("leak", EVERY_CASE), ("rounded_pi", EVERY_CASE))
any_index = st.integers(0, 99)
faults = st.tuples(
    st.sampled_from(toy.LOSSES + toy.CHANGES + toy.WRONG), st.integers(EVERY_CASE, 1)
)


def pick(items, index):
    return items[index % len(items)]


class Project:
    """A workspace and a checkout of the toy engine, with the commands of the harness."""

    def __init__(self, folder):
        self.workspace, self.factory, self.faults = (
            Workspace(folder),
            toy.ToyFactory(),
            set(RELEASE),
        )
        self.store = Store(self.workspace)

    def session(self, faults=None):
        source = toy.source_with(self.faults if faults is None else faults)
        return Session(self.workspace, self.factory, source, against=toy.source_with(RELEASE))

    def judged(self, cases=(), shard=(1, 1), faults=None):
        return selection.for_run(self.session(faults), (), cases, shard).run()

    def run(self, builds=()):
        suite = selection.for_run(self.session(), builds and self.workspace.builds(builds))
        return file_run(suite, suite.run())

    def accept(self, cases=(), builds=BUILDS):
        suite = selection.for_accept(self.session(), self.workspace.builds(builds), cases)
        try:
            reply = accept(suite, "intended", strict=True)
        except HarnessError:
            return False
        with contextlib.redirect_stdout(io.StringIO()) as shown:
            reply.show()
        self.preview = shown.getvalue()
        return not reply.error

    def accept_record(self, bug):
        """The results that became baselines, or None if it was refused."""
        try:
            return accept_records(self.session(), [bug], "it may stand")[1]
        except HarnessError:
            return None

    def baselines(self):
        folders = {build: load_baselines(self.workspace, build) for build in BUILDS}
        return {(case, b): row for b in BUILDS for case, row in folders[b].items()}

    def add(self, number, name):
        (self.workspace.series / f"{name}.inp").write_bytes(CASES[number].content)

    def names(self):
        return sorted(path.stem for path in self.workspace.series.glob("*.inp"))

    def records(self):
        return {record.id: record for record in self.store.records()}


@pytest.fixture(scope="module")
def adopted(tmp_path_factory):
    """Two cases on the release, whose faults have accepted records."""
    init_workspace(folder := tmp_path_factory.mktemp("adopted"), with_bank=False)
    for path in (folder / "builds").glob("*.yaml"):
        if path.stem not in (*BUILDS, "x87", "engines"):
            path.unlink()
    shutil.copy(next(ROOT.glob("bugs/BUG-8034-*.md")), folder / "bugs")
    project = Project(folder)
    project.add(0, "first")
    project.add(1, "second")
    assert not project.accept()
    project.run(BUILDS)
    project.accept_record("BUG-9001")
    assert project.accept()
    return folder


class Maintainer(RuleBasedStateMachine):
    def __init__(self, adopted):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.project = Project(Path(shutil.copytree(adopted, Path(self.folder.name, "work"))))
        self.history, self.made = [], 0
        # The faults that each baseline was accepted with.
        self.accepted = {(name, b): RELEASE for name in self.project.names() for b in BUILDS}
        self.run, self.records = self.project.judged(), self.project.records()
        self.spared = set()  # the cases that the last step must not have turned green

    def teardown(self):
        self.folder.cleanup()

    def new_name(self):
        self.made += 1
        return f"case{self.made}"

    def note_stored(self, findings):
        self.accepted |= {finding.result: frozenset(self.project.faults) for finding in findings}

    def failing(self):
        return {finding.case.name for finding in self.run.failures}

    # ---- The steps ----

    @initialize(machine=st.integers(0, 1))
    def start_on(self, machine):
        self.project.factory.machine = machine

    @rule(fault=faults)
    def plant(self, fault):
        self.history.append(set(self.project.faults))
        self.project.faults.add(fault)

    @rule(index=any_index)
    def fix(self, index):
        if self.project.faults:
            self.history.append(set(self.project.faults))
            self.project.faults.remove(pick(sorted(self.project.faults), index))

    @rule(fix=st.sampled_from(FIXES), fault=faults)
    def fix_and_plant_in_one_commit(self, fix, fault):
        self.plant(fault)
        self.project.faults.discard(fix)

    @rule()
    def revert(self):
        if self.history:
            self.project.faults = self.history.pop()

    @rule()
    def move_to_another_machine(self):
        self.project.factory.machine = 1 - self.project.factory.machine

    @rule(number=st.integers(0, len(CASES) - 1))
    def add(self, number):
        if len(self.project.names()) < 4:
            self.spared = self.failing()
            self.project.add(number, self.new_name())

    @rule(index=any_index)
    def rename(self, index):
        old, new = pick(self.project.names(), index), self.new_name()
        self.spared = {new if name == old else name for name in self.failing()}
        rename_case(self.project.workspace, old, new)
        self.accepted = {(new if n == old else n, b): f for (n, b), f in self.accepted.items()}
        self.records = self.project.records()

    @rule()
    def run_and_file(self):
        run = self.project.run()
        records = self.project.records()
        for finding in run.findings:
            for where in (where for where in finding.to_file if is_of_the_oracle(where)):
                closed = [
                    bug
                    for bug, record in self.records.items()
                    if record.status == "fixed"
                    if any(
                        p.fault == where.fault and p.case in (where.case, "*")
                        for p in record.observed
                    )
                ]
                assert not closed or any(records[bug].is_open for bug in closed), "rule 5"

    @rule(index=any_index)
    def file_and_accept_a_record(self, index):
        self.run_and_file()
        self.check_records()
        if open_ones := [r.id for r in self.records.values() if r.is_open and r.observed]:
            self.note_stored(self.project.accept_record(pick(open_ones, index)) or ())
            self.records = self.project.records()

    @rule(fault=faults)
    def plant_and_let_it_stand(self, fault):
        """Several steps at once, since the states behind them are rarely reached one by one."""
        self.plant(fault)
        self.file_and_accept_a_record(-1)
        self.accept_cases(None)

    @rule(index=any_index)
    def close_a_record(self, index):
        try:
            _, stored = close_record(self.project.session(), pick(list(self.records), index), ())
            self.note_stored(stored)
        except HarnessError:
            assert self.project.records().keys() == self.records.keys()

    @rule(index=st.none() | any_index)
    def accept_cases(self, index):
        cases = self.project.names() if index is None else [pick(self.project.names(), index)]
        self.spared = set() if index is None else self.failing() - set(cases)
        before = self.project.baselines()
        is_accepted = self.project.accept(cases)
        self.check_that_accept_showed_all(before)
        if is_accepted:
            assert not self.project.judged(cases).outcome.exit_code, "rule 3"
            now = frozenset(self.project.faults)
            self.accepted |= {(name, build): now for name in cases for build in BUILDS}

    @rule(index=any_index)
    def delete_a_case(self, index):
        if len(names := self.project.names()) > 2:
            (self.project.workspace.series / f"{pick(names, index)}.inp").unlink()
            before = self.project.baselines()
            is_accepted = self.project.accept()
            self.check_that_accept_showed_all(before)
            if is_accepted:
                now = frozenset(self.project.faults)
                self.accepted = dict.fromkeys(self.project.baselines(), now)
                self.records = self.project.records()

    @rule()
    def follow_the_advice(self):
        advice = wording.next_step(self.project.run())
        self.check_records()
        verb, *words = shlex.split(advice)[1:] or [""]
        if verb == "accept":
            assert self.project.accept(), "rule 9"
            self.note_stored(self.project.judged().findings)
            assert not self.project.judged().failures, "rule 9"
        elif verb == "bugs":
            assert self.project.store.find(words[1]).is_open, "rule 9"
        else:
            assert not advice, "rule 9"

    @rule(index=any_index)
    def write_comments(self, index):
        path = self.project.workspace.series / f"{pick(self.project.names(), index)}.inp"
        path.write_bytes(b"* A comment.\n" + path.read_bytes())
        self.made += 1
        self.project.faults.add((toy.COMMENT, self.made))
        for before, now in zip(self.run.findings, self.project.judged().findings, strict=True):
            # Where no control can be had, the harness says that it cannot tell.
            if "unavailable" not in (before.verdict, now.verdict):
                assert (before.verdict, before.unexplained) == (now.verdict, now.unexplained), (
                    "rule 10"
                )

    def check_that_accept_showed_all(self, before):
        now = self.project.baselines()
        for (case, build), old in before.items():
            if new := now.get((case, build)):
                for found in diff(old.fit, new.fit):
                    is_rounding = old.platform != new.platform and found.aspect == "fit"
                    assert is_rounding or name_in_words(found.name) in self.project.preview, (
                        "rule 8"
                    )
                    assert all(line in self.project.preview for line in found.diff[3:]), "rule 8"
            else:
                assert case not in self.project.names(), "rule 8"

    # ---- After each step ----

    @invariant()
    def the_rules_hold(self):
        self.run = self.project.judged()
        self.check_independence()
        assert self.spared <= self.failing(), "rule 2"
        self.spared = set()
        self.check_records()
        self.check_that_no_fix_excuses_a_fault()
        self.check_that_agreement_is_earned()

    def check_independence(self):
        names = self.project.names()
        verdicts = {(f.case.name, f.build): f.verdict for f in self.run.findings}
        turn = self.made + len(self.history)
        part = (
            self.project.judged([pick(names, turn)])
            if turn % 2
            else self.project.judged(shard=(2, 2))
        )
        for finding in part.findings:
            both = {verdicts[finding.result], finding.verdict}
            assert len(both) == 1 or "unavailable" in both, "rule 1"  # after hangs, it is not run

    def check_that_no_fix_excuses_a_fault(self):
        new_fixes = {f for f in FIXES if all(f in old for old in self.accepted.values())}
        if not self.records["BUG-8034"].expected:  # then the leak is no longer known
            new_fixes.discard(("leak", EVERY_CASE))
        if not (new_fixes := new_fixes - self.project.faults):
            return
        alone = self.project.judged(faults=self.project.faults | new_fixes)
        for without_fix, finding in zip(alone.findings, self.run.findings, strict=True):
            if without_fix.obstacle and finding.unexcused:
                assert finding.obstacle, "rule 4"

    def check_records(self):
        records = self.project.records()
        for bug, before in self.records.items():
            now = records[bug]
            if now.status == "fixed" and before.status != "fixed":
                self.check_closed(before)
            elif before.expected:
                assert listed(now) <= listed(before), "rule 6"
        self.records = records

    def check_closed(self, record):
        results = {(f.case.name, f.build): f for f in self.run.findings}
        for where in (*record.listed, *record.observed):
            if where.is_general:
                assert ("leak", EVERY_CASE) not in self.project.faults, "rule 5"
            elif is_of_the_oracle(where):
                number = toy.number_of(results[where.case, where.build].case)
                shown = toy.showing(self.project.faults, number, where.build)
                assert not shown & {where.check, "crash", "hang", "unsupported"}, "rule 5"

    def check_that_agreement_is_earned(self):
        """Also within a band, where an engine that was its own control would pass."""
        for finding in (f for f in self.run.findings if f.verdict == "agrees"):
            number, build = toy.number_of(finding.case), finding.build
            now, then = (
                toy.answer(number, toy.showing(faults, number, build), build == "sanitized", 0)
                for faults in (self.project.faults, self.accepted[finding.case.name, build])
            )
            assert now == then, "rule 7"


def is_of_the_oracle(where):
    return where.is_objection and where.check != "fit.exact"


def listed(record):
    return {
        (where.case, where.build, where.check, where.mark)
        for where in (*record.listed, *record.observed)
    }


parsed = cache(lambda content: read_inp(content, "case.inp"))
shipped_build = {build.name: build for build in CHECKOUT.builds(USUAL_BUILDS)}.get


def explore(adopted, examples, steps=40, seed=None):
    limits = settings(
        max_examples=examples,
        stateful_step_count=steps,
        phases=[Phase.generate],
        derandomize=seed is None,
        suppress_health_check=list(HealthCheck),
    )
    # For speed: no threads, no waiting for the disk, and each unchanging file is parsed once.
    with (
        patch.object(
            queue_module, "as_they_finish", lambda work, steps, _: (work(s) for s in steps)
        ),
        patch.object(os, "fsync"),
        patch.object(cases_module, "read_inp", lambda content, _: parsed(content)),
        patch.object(Workspace, "build", lambda _, name: shipped_build(name)),
    ):

        def start():
            return Maintainer(adopted)

        run_state_machine_as_test(hypothesis.seed(seed)(start) if seed else start, settings=limits)


def test_the_rules_hold_for_any_sequence_of_commands(adopted):
    examples = int(os.environ.get("RULES_EXAMPLES", "40"))
    explore(adopted, examples, seed=os.environ.get("RULES_SEED"))


def gone_if_nothing_reports_it(where, evidence, checks):
    return where.check != "baseline" and checks.get(where.check) != "failed"


def excused_by_a_fix(evidence, unexcused, obstacle=verdict.obstacle):
    fixed = verdict.improvement(evidence, evidence.review.checks())
    return "" if fixed else obstacle(evidence, unexcused)


def its_own_control(session, recipe, label, digest):
    return session.source


def always_accept(run):
    return "fue-harness accept --reason TEXT" if run.failures else ""


def by_its_bytes(baseline, case):
    return case.sha256 == baseline.input.file_sha256


# For each rule, a fault that the harness once had, and the shortest steps that show it.
OLD_FAULTS = {
    "rule 4": (
        (verdict, "obstacle", excused_by_a_fix),
        [
            ("fix_and_plant_in_one_commit", ("rounded_pi", EVERY_CASE), ("lower", 0)),
            ("plant", ("fit.criteria", EVERY_CASE)),
        ],
    ),
    "rule 5": (
        (verdict, "has_gone", gone_if_nothing_reports_it),
        [("plant", ("unsupported", 0)), ("close_a_record", -1)],
    ),
    "rule 7": (
        (control, "control_for", its_own_control),
        [("plant", ("subtle", EVERY_CASE)), ("move_to_another_machine",)],
    ),
    "rule 8": (
        (changes, "examples", lambda quantity: []),
        [("plant", ("reworded", 0)), ("accept_cases", None)],
    ),
    "rule 9": (
        (wording, "next_step", always_accept),
        [("plant", ("unsupported", 0)), ("follow_the_advice",)],
    ),
    "rule 10": ((Baseline, "is_of", by_its_bytes), [("write_comments", 0)]),
}


def take_steps(adopted, steps):
    maintainer = Maintainer(adopted)
    with maintainer.folder:
        for name, *arguments in steps:
            getattr(maintainer, name)(*arguments)
            maintainer.the_rules_hold()


@pytest.mark.parametrize("broken", OLD_FAULTS)
def test_it_notices_an_old_fault_that_is_put_back(adopted, broken):
    old_fault, steps = OLD_FAULTS[broken]
    take_steps(adopted, steps)
    with patch.object(*old_fault), pytest.raises(AssertionError, match=broken):
        take_steps(adopted, steps)
