"""The bank as pytest items. They are judged by the same Suite as `fue-harness run`."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from harness.errors import HarnessError, UsageError
from harness.report import findings
from harness.subjects.factory import DEFAULT_TIMEOUT
from harness.suite import selection
from harness.suite.changes import with_changes
from harness.suite.session import Session, is_strict, open_session
from harness.values.finding import Case, Finding
from harness.values.outcome import Gap, Outcome
from harness.values.run import Run
from harness.values.text import visible

_BATCH = 256


def _setting(config: pytest.Config, name: str) -> Any:
    given = config.getoption(f"fue_{name}", None)
    if given == "":
        raise UsageError(f"--fue-{name} is empty", "Is a shell variable unset?")
    return given or os.environ.get(f"FUE_HARNESS_{name.upper()}") or None


def configured_session(config: pytest.Config) -> Session:
    return open_session(
        _setting(config, "workspace"),
        _setting(config, "engine"),
        _setting(config, "backend") or "auto",
        timeout=float(_setting(config, "timeout") or DEFAULT_TIMEOUT),
        against=_setting(config, "against"),
    )


def _marker(build: str) -> str:
    return "fue_" + re.sub(r"\W", "_", build)


class BankPlugin:
    """Adds the bank to a session, and fits its items in batches."""

    def __init__(self, config: pytest.Config) -> None:
        builds = _setting(config, "build")
        try:
            session = configured_session(config)
            names = builds.split() if isinstance(builds, str) else builds
            self.suite = selection.for_run(session, session.recipes(names, None, None))
        except HarnessError as error:
            raise pytest.UsageError(str(error)) from error
        config.add_cleanup(session.factory.__exit__)
        asked = _setting(config, "strict")
        self.strict = is_strict(asked and str(asked).lower() not in ("0", "false", "no", "off"))
        self._reported: list[pytest.TestReport] = []
        self._selected: list[BankItem] = []
        self._findings: dict[tuple[str, str], Finding] = {}
        self._broken: dict[str, HarnessError] = {}
        markers = {
            "fue": "a case of the fue-harness bank",
            "fue_known": "a case in which an accepted bug record expects a failure",
            "fue_reference": "a case with a preserved or adopted run",
            **{
                _marker(name): f"a case on the build {name}"
                for name in session.workspace.build_names()
            },
        }
        for name, meaning in markers.items():
            config.addinivalue_line("markers", f"{name}: {meaning}")

    @pytest.hookimpl(tryfirst=True)  # before -k and -m deselect
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> None:
        bank = BankCollector.from_parent(session, name="fue", nodeid="fue")
        items.extend(session.genitems(bank))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._selected = [item for item in session.items if isinstance(item, BankItem)]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and "fue" in dict(report.user_properties):
            self._reported.append(report)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Skips alone are no pass. Under xdist, only the controller has all the reports."""
        compared = sum(not r.skipped or hasattr(r, "wasxfail") for r in self._reported)
        unearned = self._reported and Outcome(compared=compared).exit_code
        if unearned and not session.exitstatus and not hasattr(session.config, "workerinput"):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        # The annotation is quoted because pytest exports that name only from version 8.4.
        for tested in {str(dict(report.user_properties)["fue"]) for report in self._reported}:
            terminalreporter.write_line(visible(f"fue-harness tested {tested}"))
        for gap in (*self.suite.gaps, *self._untested_changes()):
            terminalreporter.write_line(visible(str(gap)))

    def _untested_changes(self) -> Sequence[Gap]:
        """By the whole bank, whichever items were selected. They fail nothing, as in `run`."""
        suite = self.suite
        if not self._reported or suite.session.tests_pinned_by_default:
            return ()
        try:
            suite.subjects = suite.session.subjects(list(suite.recipes.values()))
        except HarnessError:  # the items of that build have failed, and say why
            return ()
        return with_changes(suite, suite.as_run([], suite.subjects, self.strict)).gaps

    def judged(self, item: "BankItem") -> Run:
        """Fits the item along with the selected ones that follow it on its build."""
        if item.build in self._broken:
            raise self._broken[item.build]
        try:
            subject = self.suite.session.subject(self.suite.recipes[item.build])
            if (item.case.name, item.build) not in self._findings:
                ahead = self._selected[self._selected.index(item) :]
                batch = [other.case for other in ahead if other.build == item.build][:_BATCH]
                found = self.suite.judge(subject, batch)
                self._findings |= {(f.case.name, f.build): f for f in found}
        except HarnessError as error:
            self._broken[item.build] = error
            raise
        finding = self._findings.get((item.case.name, item.build))
        return self.suite.as_run([finding] if finding else [], [subject], self.strict)


class BankCollector(pytest.Collector):
    """The bank."""

    def collect(self) -> Iterator["BankItem"]:
        plugins = self.config.pluginmanager.get_plugins()
        plugin = next(plugin for plugin in plugins if isinstance(plugin, BankPlugin))
        for build in plugin.suite.recipes:
            for case in plugin.suite.cases:
                name = f"{visible(case.name).replace('::', ':_:')}[{build}]"
                yield BankItem.from_parent(self, name=name, bank=plugin, case=case, build=build)


class BankItem(pytest.Item):
    """One case on one build."""

    def __init__(self, *, bank: BankPlugin, case: Case, build: str, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.bank, self.case, self.build = bank, case, build
        self.add_marker("fue")
        self.add_marker(_marker(build))
        if bank.suite.known.on(case.name, build):
            self.add_marker("fue_known")
        if case.reference:
            self.add_marker("fue_reference")

    def runtest(self) -> None:
        try:
            run = self.bank.judged(self)
        except HarnessError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        self.user_properties.append(("fue", run.tested))
        if not run.findings:
            pytest.skip(f"{self.build} does not support this case")
        (finding,), outcome = run.findings, run.outcome
        message = f"{finding.verdict}: {findings.headline(finding)}"
        if outcome.status == "INCOMPLETE":
            message = outcome.conclusion()[-1]
        if outcome.failures or any(map(outcome.blocks, outcome.gaps)):
            strict = "[XPASS(strict)] " if finding.verdict == "fixed" else ""
            pytest.fail("\n".join([strict + message, *findings.details(run, finding)]), False)
        if not outcome.compared:
            pytest.skip(message)
        if finding.verdict == "known":
            pytest.xfail(message)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.case.path or self.bank.suite.session.workspace.references, 0, self.name
