"""The engine's line coverage under the bank, from gcov."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from harness.errors import EvidenceError, UsageError
from harness.suite.measure import requests_for
from harness.suite.suite import Suite
from harness.toolchain.compiler import object_name
from harness.toolchain.source import Source
from harness.values.build import Build


class Line(Struct, frozen=True):
    """An executable line, by its path below csrc/."""

    file: str
    number: int
    function: str
    reached: bool


class _GcovLine(Struct):
    line_number: int
    count: int
    function_name: str = ""


class _GcovFile(Struct):
    file: str
    lines: list[_GcovLine]


class _Gcov(Struct):
    files: list[_GcovFile]


def measure_coverage(
    suite: Suite, build: Build, units: Sequence[str] = (), source: Source | None = None
) -> list[Line]:
    """Every executable line of these files, or of the whole core."""
    factory, source = suite.session.factory, source or suite.session.source
    if not build.compiler.startswith("gcc"):
        raise UsageError(f"coverage needs gcc, and build {build.name} uses {build.compiler}")
    counting = replace(build, flags=(*build.flags, "-O0", "--coverage"))
    sandbox = factory.sandbox(counting)
    compilation = factory.compilation(source, counting)
    units = units or source.units()
    # The other files need no counters, so the build's own objects serve.
    plain = factory.compilation(source, build).cached_objects()
    folder = compilation.make(factory.jobs, {unit: plain[unit] for unit in plain.keys() - {*units}})
    subject = factory.install(b"", compilation, f"{folder}/driver")
    subject.fit(list(requests_for(subject, suite.cases).values()))

    head, _, tail = sandbox.toolchain.compiler[0].rpartition("gcc")
    gcov = ["env", "--chdir", folder, f"{head}gcov{tail}", "--json-format", "--stdout"]
    reports: list[bytes] = []
    done = sandbox.call([*gcov, *map(object_name, units)], reports.append)
    if done.exit_code:
        raise EvidenceError(f"gcov failed: {done.errors.strip()}")
    lines = (
        Line(file.file, line.line_number, line.function_name, line.count > 0)
        for report in reports
        for file in msgspec.json.decode(report, type=_Gcov).files
        for line in file.lines
        if file.file in source.files
    )
    return sorted(lines, key=lambda line: (line.file, line.number))
