"""The aspect `package`: the right engine runs, and the package is truthful about itself."""

import re

from harness.oracle.delivery.notes import Notes
from harness.values.fault import Difference
from harness.values.package import Engine, Probe


def review_probe(probe: Probe, engine: Engine) -> tuple[Difference, ...]:
    """`engine` is the one that the build is meant to run."""
    notes = Notes("package")
    if probe.engine != engine:
        notes.wrong("engine", engine, probe.engine, kind="fault")
    if probe.claimed_engine not in ("", probe.engine):
        notes.wrong("engine_backend", probe.engine, probe.claimed_engine)
    if probe.engine == "python" and not re.search("python", probe.said, re.IGNORECASE):
        notes.wrong("warning of the Python engine", "a warning", None, kind="fault")
    if probe.version != probe.metadata_version:
        notes.wrong("__version__", probe.metadata_version or None, probe.version or None)
    if probe.arithmetic:
        notes.wrong("floating-point state", "unchanged", probe.arithmetic, kind="settings")
    for name, required in probe.unmet.items():
        notes.wrong(f"requirement of {name}", f"one that admits {probe.libraries[name]}", required)
    for name, error in probe.broken.items():
        notes.wrong(name, "no error", error, kind="fault")
    return tuple(notes.objections)
