"""What the cases execute of the engine: its C by gcov, and its Python by coverage.py."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import PurePosixPath

from msgspec.structs import replace

from harness.subjects.measured import MeasuredPackage, Spot
from harness.subjects.package import Package
from harness.suite.measure import requests_for
from harness.suite.suite import Suite
from harness.toolchain import gcov
from harness.toolchain.source import CORE, Source
from harness.values.build import Build
from harness.values.fit import Request

Texts = Mapping[str, bytes]  # by their paths in the engine's repository
_CORE_STAGES = (0, 2, 16, None)  # most lines run for any case
_FIRST_MODELS = 2


@dataclass
class Coverage:
    """All that was seen so far, by the lines of the texts that were measured."""

    executed: set[Spot] = field(default_factory=set)
    by_request: dict[Request, set[Spot]] = field(default_factory=dict)  # of the Python
    # Of the C: each line that has code, with its function, and whether its branches were taken.
    functions: dict[Spot, str] = field(default_factory=dict)
    branches: dict[Spot, dict[int, bool]] = field(default_factory=dict)

    def add_request(self, request: Request, executed: set[Spot]) -> None:
        self.by_request[request] = executed
        self.executed |= executed

    def add_counts(self, counts: Iterable[tuple[str, gcov.CountedLine]], texts: Texts) -> None:
        for name, line in counts:
            if CORE + name not in texts:
                continue
            spot = (CORE + name, line.line_number)
            self.functions[spot] = line.function_name
            if line.count:
                self.executed.add(spot)
            taken = self.branches.setdefault(spot, {})
            for number, branch in enumerate(line.branches):
                taken[number] = taken.get(number, False) or branch.count > 0


def measure_coverage(
    suite: Suite,
    source: Source,
    on: Build | Package,
    texts: Texts,
    *,
    more: Sequence[Request] = (),
    coverage: Coverage | None = None,
    is_enough: Callable[[Coverage], bool] = lambda _: False,
) -> Coverage:
    """Run the cases on a build of the core or on a package, with `texts` in place of their files.

    Only those files are measured. It adds to `coverage`, and stops once that `is_enough`.
    A package also gets the requests in `more`.
    """
    coverage = coverage or Coverage()
    if isinstance(on, Build):
        _measure_core(suite, source, on, texts, coverage, is_enough)
    else:
        _measure_package(suite, source, on, texts, more, coverage, is_enough)
    return coverage


def _measure_core(
    suite: Suite,
    source: Source,
    build: Build,
    texts: Texts,
    coverage: Coverage,
    is_enough: Callable[[Coverage], bool],
) -> None:
    factory, units = suite.session.factory, _units_with(source, texts)
    measured = source.with_tree(source.tree() | dict(texts))
    compilation = factory.compilation(measured, gcov.counting(build))
    # The other files need no counters, so the build's own objects serve.
    plain = factory.compilation(source, build).cached_objects()
    folder = compilation.make(factory.jobs, {unit: plain[unit] for unit in plain.keys() - {*units}})
    subject = factory.install(b"", compilation, f"{folder}/driver")
    requests = list(requests_for(subject, suite.cases).values())
    for start, end in pairwise(_CORE_STAGES):
        subject.fit(requests[start:end])
        counts = gcov.read_counts(compilation.sandbox, folder, map(gcov.notes_name, units))
        coverage.add_counts(counts, texts)
        if is_enough(coverage):
            return


def _measure_package(
    suite: Suite,
    source: Source,
    package: Package,
    texts: Texts,
    more: Sequence[Request],
    coverage: Coverage,
    is_enough: Callable[[Coverage], bool],
) -> None:
    factory, units = suite.session.factory, _units_with(source, texts)
    core = {}
    if units:
        measured = source.with_tree(source.tree() | dict(texts))
        build = replace(package.build, edits=())
        core = gcov.counting_library(measured, build, factory.sandbox(build), units, factory.jobs)
    watched = [file for file in texts if not file.startswith(CORE)]
    modules = {file: texts[file] for file in watched if texts[file] != source.package[file]}
    copy = MeasuredPackage(package, watched, modules, core)
    notes = [PurePosixPath(gcov.notes_name(unit)).name for unit in units]
    cases = [case for case in suite.cases if case.model and suite.applies(package, case)]
    for libraries, requests in _stages([*(case.request() for case in cases), *more]):
        driver, folder = copy.run(
            libraries, requests, coverage.add_request, lambda: is_enough(coverage)
        )
        if notes:
            coverage.add_counts(gcov.read_counts(driver.sandbox, folder, notes), texts)
        if is_enough(coverage):
            return


def _stages(requests: Sequence[Request]) -> list[tuple[tuple[str, ...], list[Request]]]:
    """Each with the libraries that it needs. What two models miss, a script most likely runs."""
    models = [request for request in requests if not request.script]
    early: dict[tuple[str, ...], list[Request]] = defaultdict(list)
    early[()] = models[:_FIRST_MODELS]
    for request in requests:
        if request.script:
            early[request.script.dependencies].append(request)
    return [*early.items(), ((), models[_FIRST_MODELS:])]


def _units_with(source: Source, texts: Texts) -> list[str]:
    """The C files to compile with counters. Any of them may hold the code of a header."""
    names = {file.removeprefix(CORE) for file in texts if file.startswith(CORE)}
    units = source.units()
    return sorted(names) if names <= {*units} else units
