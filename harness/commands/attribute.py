"""Which builds reproduce a report to its printed digits."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from harness import storage
from harness.bank.cases import SUFFIXES, beside, load_file
from harness.check.reference import as_differences, printed_gaps
from harness.errors import FAILED, INCOMPLETE, PASSED, EvidenceError, FileError
from harness.formats.out import read_out
from harness.suite.session import Session
from harness.values.finding import Difference


class Candidate(Struct, frozen=True):
    build: str
    outcome: str
    differences: tuple[Difference, ...]


class Attribution(Struct, frozen=True):
    report: str
    outcome: str
    builds: tuple[str, ...]
    candidates: tuple[Candidate, ...]
    not_tried: dict[str, str]

    @property
    def exit_code(self) -> int:
        return PASSED if self.builds else INCOMPLETE if self.not_tried else FAILED


def attribute(session: Session, path: Path, names: Sequence[str] | None) -> Attribution:
    report = read_out(storage.read_bytes(path), str(path))
    if not (source := next(filter(None, (beside(path, suffix) for suffix in SUFFIXES)), None)):
        raise FileError(path, None, "has no .inp or .pre of the same name beside it")
    if report.termcode is None:
        raise FileError(path, None, "records no search, so nothing in it depends on the build")
    request = load_file(source).request()
    if not report.finite_differences:
        request = request.with_settings(hessian="bfgs")
    _ = session.source  # an engine that cannot be had is no build's fault
    candidates, not_tried = [], {}
    for build in session.workspace.builds(names or session.workspace.build_names()):
        try:
            (fit,) = session.lab.fit(session.engines([build])[0], [request])
        except EvidenceError as error:
            not_tried[build.name] = error.cause
            continue
        gaps = printed_gaps(report, request.model.parameter_names(), fit, fit.std_errors)
        found = as_differences("reference", report, fit, gaps)
        candidates.append(Candidate(build.name, fit.outcome(), found))
    builds = tuple(candidate.build for candidate in candidates if not candidate.differences)
    return Attribution(str(path), report.as_fit().outcome(), builds, tuple(candidates), not_tried)
