"""Do upstream's own tests fail only where the fix blocks say?"""

import dataclasses
import io
import zipfile
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

import msgspec

from harness.bank.archive import Archive
from harness.bank.references import listed_runs
from harness.errors import EvidenceError
from harness.subjects.subject import Subject
from harness.values.fit import OBSERVED, Request, Script
from harness.values.model import Model
from proofs.patches import Engines, Findings, Patch
from proofs.reach import changed_functions
from proofs.run_pytest import ANYTHING

_LIBRARIES = ("jinja2>=3.0", "pandas>=2.0", "pytest>=7")
_TIMEOUT = 3600.0
_QUICK_SECONDS = 0.1  # such a test is always run, since it may read the package's text or names
# These go by the wall clock, so a busy machine fails them.
_TIMED = [
    f"tests/test_performance.py::test_{name}"
    for name in ("c_timing", "py_timing", "py_slower_than_c", "summary")
]


class Report(msgspec.Struct):
    """What run_pytest.py saw, by pytest's ids."""

    outcomes: dict[str, str]  # passed, failed or skipped
    seconds: dict[str, float]
    reached: dict[str, set[str]]  # the package's functions; for a file, those of its fixtures
    shared: set[str]

    def unaffected_by(self, functions: set[str] | None) -> list[str]:
        """The slow tests that call none of them, and so would take the same path again."""
        if functions is None or functions & self.shared:
            return []
        unaffected = []
        for test, seconds in self.seconds.items():
            reached = self.reached[test] | self.reached[test.partition("::")[0]]
            if seconds > _QUICK_SECONDS and reached.isdisjoint({ANYTHING, *functions}):
                unaffected.append(test)
        return unaffected


class UpstreamTests:
    """They run once on the unpatched engine, traced, and then wherever a patch can matter."""

    def __init__(self, engines: Engines) -> None:
        self.engines = engines

    @cached_property
    def real_cases(self) -> dict[str, bytes]:
        """The preserved runs, where upstream's repository has them. The sdist lacks them."""
        archive = Archive()
        files: dict[str, bytes] = {}
        for listed in listed_runs(self.engines.session.workspace).values():
            if listed.manifest.download:
                files |= archive.files(listed)
        return {path.partition("/")[2]: content for path, content in files.items()}

    @cached_property
    def unpatched(self) -> Report:
        subject = self.engines.unpatched("wheel")
        report = self.run(subject, self.engines.tree, _TIMED, trace=True)
        if isinstance(report, str):
            raise EvidenceError(f"upstream's tests cannot run on the unpatched engine: {report}")
        if "passed" not in report.outcomes.values():
            raise EvidenceError("none of upstream's tests passes on the unpatched engine")
        return report

    def run(
        self, subject: Subject, tree: Mapping[str, bytes], left_out: Collection[str], trace: bool
    ) -> Report | str:
        """Or else how the process ended."""
        files = {
            "run_pytest.py": Path(__file__).with_name("run_pytest.py").read_bytes(),
            "engine.zip": _zipped({**tree, **self.real_cases}),
            "task.json": msgspec.json.encode({"left_out": list(left_out), "trace": trace}),
        }
        script = Script("run_pytest.py", tuple(files.items()), _LIBRARIES)
        patient = dataclasses.replace(subject, pace=subject.pace._replace(timeout=_TIMEOUT))
        (fit,) = patient.fit([Request(Model(()), script=script)])
        if fit.status != "observed":
            return fit.in_words()
        return msgspec.json.decode(str(fit.outputs[OBSERVED + "report"]), type=Report)

    def __call__(self, patch: Patch) -> Findings | None:
        engines = self.engines
        if not engines.builds_for(patch, ["wheel"]):
            return None
        before, tree = self.unpatched.outcomes, engines.source(patch).tree()
        unaffected = self.unpatched.unaffected_by(changed_functions(engines.tree, tree))
        broken = [test for test in before if before[test] == "failed"]
        left_out = {*_TIMED, *unaffected, *broken}
        report = self.run(engines.patched(patch, "wheel"), tree, left_out, trace=False)
        if isinstance(report, str):
            return Findings([f"pytest did not finish: {report}"])
        # A test that is no longer collected has not passed.
        after = {test: report.outcomes.get(test, "failed") for test in before.keys() - left_out}
        failing = {test for test in after if after[test] == "failed"}
        counts = Counter(after.values())
        notes = [
            f"{counts['passed']} pass, {counts['failed']} fail, {counts['skipped']} skip",
            f"{len(unaffected)} call nothing that changed",
            f"{len(broken)} fail without the patch",
        ]
        unusable = {test for test in before if before[test] != "passed"}
        return Findings(_departures(patch, failing, unusable), notes)


def _departures(patch: Patch, failing: set[str], unusable: set[str]) -> list[str]:
    """A test that does not pass here without the patch may still be listed, for other machines."""
    listed, own = set[str](), set[str]()
    for bug, fix in patch.fixes.items():
        listed.update(fix.failing_tests)
        if bug in patch.own:
            own.update(fix.failing_tests)
    unlisted, stale = failing - listed, own - failing - unusable
    return [
        *(f"{test} fails, and is not in `failing_tests`" for test in sorted(unlisted)),
        *(f"{test} is in `failing_tests`, and does not fail" for test in sorted(stale)),
    ]


def _zipped(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
