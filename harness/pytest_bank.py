"""The bank as pytest items. They are judged by the same Suite as `fue-harness run`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from harness.bank.archive import ADVICE
from harness.bank.workspace import RECIPES, find_workspace
from harness.errors import HarnessError
from harness.report import findings
from harness.subjects.lab import DEFAULT_TIMEOUT, Lab
from harness.suite.session import Session, is_strict
from harness.suite.suite import Suite
from harness.values.finding import Case, Finding
from harness.values.run import Run, visible

_BATCH = 256


def _setting(config: pytest.Config, name: str) -> Any:
    return config.getoption(f"fue_{name}", None) or os.environ.get(f"FUE_HARNESS_{name.upper()}")


def configured_session(config: pytest.Config) -> Session:
    folder = _setting(config, "workspace")
    timeout = float(_setting(config, "timeout") or DEFAULT_TIMEOUT)
    lab = Lab(RECIPES, _setting(config, "backend") or "auto", timeout=timeout)
    return Session(
        find_workspace(Path(folder) if folder else None), lab, _setting(config, "engine")
    )


def _marker(build: str) -> str:
    return "fue_" + re.sub(r"\W", "_", build)


class BankPlugin:
    def __init__(self, config: pytest.Config) -> None:
        builds = _setting(config, "build")
        try:
            session = configured_session(config)
            self.suite = Suite(session, builds.split() if isinstance(builds, str) else builds)
        except HarnessError as error:
            raise pytest.UsageError(str(error)) from error
        config.add_cleanup(session.lab.__exit__)
        asked = _setting(config, "strict")
        self.strict = is_strict(asked and str(asked).lower() not in ("0", "false", "no", "off"))
        given = {f"--{name}": _setting(config, name) for name in ("engine", "workspace", "backend")}
        self.run = Run((), (), options=tuple(w for pair in given.items() if pair[1] for w in pair))
        self._selected: list[BankItem] = []
        self._findings: dict[BankItem, Finding] = {}
        self._broken: dict[str, HarnessError] = {}
        markers = {
            "fue": "a case of the fue-harness bank",
            "fue_known": "a case that an accepted bug record pins",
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

    def finding(self, item: "BankItem") -> Finding:
        """Fits the item along with the selected ones that follow it on its build."""
        if item.build in self._broken:
            raise self._broken[item.build]
        if item not in self._findings:
            ahead = self._selected[self._selected.index(item) :]
            batch = [i for i in ahead if i.build == item.build and i not in self._findings][:_BATCH]
            builds = [build for build in self.suite.builds if build.name == item.build]
            try:
                (engine,) = self.suite.session.engines(builds)
                judged = self.suite.judge(engine, [other.case for other in batch])
                self._findings.update(zip(batch, judged, strict=True))
            except HarnessError as error:
                self._broken[item.build] = error
                raise
        return self._findings[item]


class BankCollector(pytest.Collector):
    def collect(self) -> Iterator["BankItem"]:
        plugins = self.config.pluginmanager.get_plugins()
        plugin = next(plugin for plugin in plugins if isinstance(plugin, BankPlugin))
        for build in plugin.suite.builds:
            for case in plugin.suite.cases:
                name = f"{visible(case.name).replace('::', ':_:')}[{build.name}]"
                yield BankItem.from_parent(
                    self, name=name, bank=plugin, case=case, build=build.name
                )


class BankItem(pytest.Item):
    def __init__(self, *, bank: BankPlugin, case: Case, build: str, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.bank, self.case, self.build = bank, case, build
        self.add_marker("fue")
        self.add_marker(_marker(build))
        if (case.name, build) in bank.suite.known:
            self.add_marker("fue_known")
        if case.reference:
            self.add_marker("fue_reference")

    def runtest(self) -> None:
        try:
            finding = self.bank.finding(self)
        except HarnessError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        message = f"{finding.verdict}: {findings.headline(finding)}"
        if finding.verdict == "known":
            pytest.xfail(message)
        if finding.verdict == "unavailable":
            message = f"not compared, {message}. {ADVICE}"
            if not self.bank.strict:
                pytest.skip(message)
        if finding.verdict == "fixed":
            message = f"[XPASS(strict)] {message}"
        if finding.verdict != "agrees":
            pytest.fail(
                "\n".join([message, *findings.details(self.bank.run, finding)]), pytrace=False
            )

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.case.path or self.bank.suite.session.workspace.references, 0, self.name
