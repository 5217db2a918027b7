"""The engine's line coverage under the bank, from gcov."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from harness.errors import EvidenceError, UsageError
from harness.suite.suite import Suite
from harness.toolchain.compiler import object_name
from harness.values.build import Build


class Line(Struct, frozen=True):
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


def measure_coverage(suite: Suite, build: Build) -> list[Line]:
    """Every executable line of the engine."""
    lab, source = suite.session.lab, suite.session.source
    if not build.compiler.startswith("gcc"):
        raise UsageError(f"coverage needs gcc, and build {build.name} uses {build.compiler}")
    counting = replace(build, flags=(*build.flags, "-O0", "--coverage"))
    sandbox = lab.sandbox(counting)
    compilation = lab.compilation(source, counting)
    folder = compilation.make(lab.jobs, {})
    subject = lab.install(b"", compilation, f"{folder}/driver")
    subject.fit(list(suite.requests(subject, suite.cases).values()))

    head, _, tail = sandbox.toolchain.compiler[0].rpartition("gcc")
    gcov = ["env", "--chdir", folder, f"{head}gcov{tail}", "--json-format", "--stdout"]
    reports: list[bytes] = []
    done = sandbox.call([*gcov, *map(object_name, source.units())], reports.append)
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
