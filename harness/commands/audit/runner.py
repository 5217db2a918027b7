"""`runner`: the package's driver and the bank's requests as one file, for a wheel's own system."""

import io
import zipfile
from pathlib import Path

from harness import drivers, storage
from harness.errors import UsageError
from harness.report.reply import Reply, telling
from harness.subjects.replied import runner_batch
from harness.suite.replies import runner_requests
from harness.suite.session import Session
from harness.toolchain.source import directory_hash


def write_runner(session: Session, file: Path) -> Reply:
    if file.suffix != ".pyz":
        raise UsageError(f"{file} does not end in .pyz", "Name it runner.pyz, for example.")
    driver = drivers.package_driver()
    members = {f"driver/{name}": code for name, code in driver.items()}
    members["driver.sha256"] = directory_hash(driver).encode()
    members["__main__.py"] = drivers.source_of("runner.py")
    counts = {}
    for engine, requests in runner_requests(session).items():
        members[f"requests/{engine}"] = runner_batch(requests, engine)
        counts[engine] = len(requests) - 1  # the probe is no case
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in sorted(members):
            # A ZipInfo has a fixed date, so the same bank gives the same file.
            archive.writestr(zipfile.ZipInfo(name), members[name], zipfile.ZIP_DEFLATED)
    storage.write_together({file: packed.getvalue()})
    lines = [
        f"Wrote {file}, with {counts['c']} case(s), and {counts['python']} for the pure wheel.",
        f"Where a wheel is installed, run: python {file.name} --out DIR",
    ]
    return telling({"file": str(file), "cases": counts}, lines)
