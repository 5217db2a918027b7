"""The engine's line coverage under the bank, from gcov."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from harness.errors import EvidenceError, UsageError
from harness.subjects.core import Program
from harness.suite.suite import Suite
from harness.toolchain.compiler import object_name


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


def measure_coverage(suite: Suite) -> list[Line]:
    """Every executable line of the engine, on the suite's first build."""
    lab, source, build = suite.session.lab, suite.session.source, suite.builds[0]
    if not build.compiler.startswith("gcc"):
        raise UsageError(f"coverage needs gcc, and build {build.name} uses {build.compiler}")
    counting = replace(build, flags=(*build.flags, "-O0", "--coverage"))
    sandbox = lab.sandbox(counting)
    folder = lab.compilation(source, counting).make(lab.jobs, {})
    program = Program(sandbox, counting, f"{folder}/driver")
    program.fit(suite.requests(build.name, suite.cases), lab.jobs, lab.timeout, lambda: None)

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
