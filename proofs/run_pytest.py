"""A script case that runs upstream's tests on the installed package. It cannot import `harness`.

Beside it lie `engine.zip`, with the engine's repository, and `task.json`.
"""

import json
import os
import sys
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import pytest

BESIDE = Path(__file__).parent
ANYTHING = "*"  # what another process may reach
_STARTS_A_PROCESS = ("subprocess.Popen", "os.fork", "os.posix_spawn", "os.system")


class Recorder:
    """A plugin that notes each test's outcome and, if asked, the functions that it calls."""

    def __init__(self, left_out: list[str], trace: bool) -> None:
        self.left_out, self.trace = set(left_out), trace
        self.outcomes: dict[str, str] = {}
        self.seconds: dict[str, float] = {}
        self.reached: dict[str, list[str]] = {}
        self.shared: set[str] = set()  # reached while the tests were imported
        self._called: set[CodeType] = set()
        self._started_a_process = False
        sys.addaudithook(self._audit)

    def _audit(self, event: str, _: object) -> None:
        if event in _STARTS_A_PROCESS:
            self._started_a_process = True

    def _note_call(self, frame: FrameType, *_: object) -> None:
        self._called.add(frame.f_code)

    def _take_reached(self) -> list[str]:
        names = {ANYTHING} if self._started_a_process else set()
        for code in list(self._called):
            _, found, file = code.co_filename.rpartition("/fue/")
            if found:
                names.add(f"fue/{file}:{code.co_qualname}")
        self._called.clear()
        self._started_a_process = False
        return sorted(names)

    def pytest_sessionstart(self) -> None:
        if self.trace:
            sys.settrace(self._note_call)

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        self.shared.update(set(self._take_reached()) - {ANYTHING})
        items[:] = [item for item in items if self.left_out.isdisjoint(_names_of(item))]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Iterator[None]:
        file = item.nodeid.partition("::")[0]  # what a fixture reaches counts for its whole file
        self.reached[file] = sorted({*self.reached.get(file, []), *self._take_reached()})
        start = time.process_time()
        try:
            return (yield)
        finally:
            self.seconds[item.nodeid] = time.process_time() - start
            self.reached[item.nodeid] = self._take_reached()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            self.outcomes[report.nodeid] = report.outcome


def _names_of(item: pytest.Item) -> tuple[str, str]:
    """With its parameters, and without."""
    return item.nodeid, item.nodeid.partition("[")[0]


def observe() -> dict[str, Any]:
    with zipfile.ZipFile(BESIDE / "engine.zip") as archive:
        archive.extractall()
    os.environ["MPLBACKEND"] = "Agg"
    recorder = Recorder(**json.loads((BESIDE / "task.json").read_text()))
    options = ["--quiet", "--tb=no", "--continue-on-collection-errors", "-p", "no:cacheprovider"]
    pytest.main(["tests", *options], plugins=[recorder])
    sys.settrace(None)
    fields = ("outcomes", "seconds", "reached")
    report = {name: getattr(recorder, name) for name in fields}
    return {"report": json.dumps(report | {"shared": sorted(recorder.shared)})}
