"""`runner`: the package's driver and the bank's requests as one file, for a wheel's own system."""

import io
import zipfile
from collections.abc import Sequence
from pathlib import Path

from harness import storage
from harness.bank.cases import Bank
from harness.bank.workspace import RECIPES, SECOND_ENGINE
from harness.errors import EvidenceError, UsageError
from harness.report.reply import Reply, telling
from harness.subjects import package_protocol
from harness.subjects.replied import runner_batch, runner_can_ask, runner_line
from harness.suite.session import Session
from harness.toolchain.source import directory_hash
from harness.values.build import Build
from harness.values.finding import Case
from harness.values.package import Engine

# The build whose cases and baselines hold for a wheel with each engine.
BUILD_OF: dict[Engine, str] = {"c": "wheel", "python": SECOND_ENGINE}


def write_runner(session: Session, file: Path) -> Reply:
    if file.suffix != ".pyz":
        raise UsageError(f"{file} does not end in .pyz", "Name it runner.pyz, for example.")
    bank = Bank(session.workspace, (), session.factory.progress.announce)
    cases = [bank.load(name) for name in bank.select(())]
    if gap := next((case.gap for case in cases if case.gap), None):
        raise EvidenceError(f"the runner needs every case: {gap.reason}", gap.remedy)
    driver = session.factory.package_driver()
    members = {f"driver/{name}": code for name, code in driver.items()}
    members["driver.sha256"] = directory_hash(driver).encode()
    members["__main__.py"] = (RECIPES / "runner.py").read_bytes()
    counts = {}
    for engine, build in BUILD_OF.items():
        requests = runner_requests(session, session.workspace.build(build), cases)
        members[f"requests/{engine}"] = runner_batch(requests, engine)
        counts[engine] = len(requests) - 1  # the probe is no case
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in sorted(members):
            # A ZipInfo has a fixed date, so the same bank gives the same file.
            archive.writestr(zipfile.ZipInfo(name), members[name], zipfile.ZIP_DEFLATED)
    storage.write_together({file: packed.getvalue()})
    lines = [
        f"Wrote {file}, with {counts['c']} case(s), and {counts['python']} for the pure wheel.",
        f"Where a wheel is installed, run: python {file.name} --out DIR",
    ]
    return telling({"file": str(file), "cases": counts}, lines)


def runner_requests(session: Session, build: Build, cases: Sequence[Case]) -> list[bytes]:
    """The probe, and then each case that the build takes and the runner can ask."""
    lines = [package_protocol.encode_probe()]
    for case in sorted(cases, key=lambda case: case.name):
        is_taken = case.model and (case.script or build.takes(case.name))
        if is_taken and runner_can_ask(case.request()):
            lines.append(runner_line(case.request(), session.factory.progress.announce))
    return lines
