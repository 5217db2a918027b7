"""Compile the core with gcov's counters, and read what they counted."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from harness.errors import EvidenceError, UsageError
from harness.toolchain.backend import Sandbox
from harness.toolchain.compiler import Compilation
from harness.toolchain.source import Source
from harness.values.build import Build

_WRITER = b"void __gcov_dump(void);\nvoid harness_write_counts(void) { __gcov_dump(); }\n"


class _Branch(Struct):
    count: int


class CountedLine(Struct):
    """A line that has code, as gcov reports it."""

    line_number: int
    count: int
    branches: list[_Branch]
    function_name: str = ""


class _File(Struct):
    file: str
    lines: list[CountedLine]


class _Report(Struct):
    files: list[_File]


def counting(build: Build) -> Build:
    """Without optimisation, which merges lines and branches."""
    if not build.compiler.startswith("gcc"):
        raise UsageError(f"coverage needs gcc, and build {build.name} uses {build.compiler}")
    return replace(build, flags=(*build.flags, "-O0", "-w", "--coverage"))


def notes_name(unit: str) -> str:
    """The file in which gcc describes a unit's counters."""
    return unit.removesuffix(".c") + ".gcno"


def counting_library(
    source: Source, build: Build, sandbox: Sandbox, units: Iterable[str], jobs: int
) -> dict[str, bytes]:
    """The core as `core.so`, and beside it the notes of these units."""
    shared = replace(build, flags=(*build.flags, "-fPIC"))
    compilation = Compilation(source, _WRITER, counting(shared), sandbox)
    folder = compilation.make(jobs, {}, shared=True)
    files = {"core.so": sandbox.get(f"{folder}/driver")}
    for notes in map(notes_name, units):
        files[PurePosixPath(notes).name] = sandbox.get(f"{folder}/{notes}")
    return files


def read_counts(
    sandbox: Sandbox, folder: str, notes: Iterable[str]
) -> Iterator[tuple[str, CountedLine]]:
    """Each line with its file's path below csrc/."""
    head, _, tail = sandbox.toolchain.compiler[0].rpartition("gcc")
    gcov = [f"{head}gcov{tail}", "--json-format", "--stdout", "--branch-probabilities"]
    reports: list[bytes] = []
    done = sandbox.call(["env", "--chdir", folder, *gcov, *notes], reports.append)
    if done.exit_code:
        raise EvidenceError(f"gcov failed: {done.errors.strip()}")
    for report in reports:
        for file in msgspec.json.decode(report, type=_Report).files:
            yield from ((file.file, line) for line in file.lines)
