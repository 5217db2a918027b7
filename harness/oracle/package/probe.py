"""The aspect `package`: the right engine runs, and the package is truthful about itself."""

import re

from harness.oracle.notes import Notes
from harness.values.finding import Review
from harness.values.package import Engine, Probe


def review_probe(probe: Probe, engine: Engine) -> Review:
    """`engine` is the one that the build is meant to run."""
    notes = Notes()
    check = notes.start("package.engine")
    if probe.engine != engine:
        check.wrong("engine", engine, probe.engine, kind="fault")
    if probe.claimed_engine not in ("", probe.engine):
        check.wrong("engine_backend", probe.engine, probe.claimed_engine, mark="claim")
    if probe.engine == "python" and not re.search("python", probe.said, re.IGNORECASE):
        check.wrong("warning of the Python engine", "a warning", None, kind="fault", mark="silent")
    check = notes.start("package.version")
    if probe.version != probe.metadata_version:
        check.wrong("__version__", probe.metadata_version or None, probe.version or None)
    check = notes.start("package.arithmetic")
    if probe.arithmetic:
        check.wrong("floating-point state", "unchanged", probe.arithmetic, kind="settings")
    check = notes.start("package.modules")
    for name, error in probe.broken.items():
        check.wrong(name, "no error", error, kind="fault", mark=name)
    return notes.review()
