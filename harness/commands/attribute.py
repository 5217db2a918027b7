"""`attribute`: which builds reproduce a report to its printed digits."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from harness import storage
from harness.bank.cases import SUFFIXES, beside, load_file
from harness.check.reference import comparable_errors, to_the_digit
from harness.errors import EvidenceError, FileError
from harness.formats.out import read_out
from harness.report.console import say, table
from harness.report.reply import Reply
from harness.suite.session import Session
from harness.values.fault import Difference
from harness.values.outcome import Gap, Outcome, Weight


class Candidate(Struct, frozen=True):
    """One build's refit."""

    build: str
    outcome: str
    differences: tuple[Difference, ...]


class Attribution(Struct, frozen=True):
    """A report, and the builds that reproduce it."""

    report: str
    outcome: str
    builds: tuple[str, ...]
    candidates: tuple[Candidate, ...]
    not_tried: dict[str, str]


def attribute(session: Session, path: Path, names: Sequence[str] | None) -> Reply:
    report = read_out(storage.read_bytes(path), str(path))
    source = next(filter(None, (beside(path, suffix) for suffix in SUFFIXES)), None)
    if not source:
        raise FileError(path, None, "has no .inp or .pre of the same name beside it")
    if report.termcode is None:
        raise FileError(path, None, "records no search, so nothing in it depends on the build")
    request = load_file(source).request()
    twin = request if report.finite_differences else request.with_settings(hessian="bfgs")
    _ = session.source  # an engine that cannot be had is no build's fault
    candidates, not_tried = [], {}
    known = session.workspace.builds(names or session.workspace.build_names())
    # One that is held to another has that one's arithmetic.
    for build in (build for build in known if names or not build.baselines):
        try:
            subject = session.subject(build)
            (fit,) = subject.fit([twin if subject.supports(twin) else request])
        except EvidenceError as error:
            not_tried[build.name] = error.cause
            continue
        found = to_the_digit(request.model, report, fit, comparable_errors(report, fit))
        candidates.append(Candidate(build.name, fit.in_words(), found))
    builds = tuple(candidate.build for candidate in candidates if not candidate.differences)
    result = Attribution(
        str(path), report.as_fit().in_words(), builds, tuple(candidates), not_tried
    )
    weight: Weight = "stated" if builds else "blocking"
    listed = ", ".join(builds)
    summary = (
        f"Only {listed} reproduces it." if builds else "No build that was tried reproduces it."
    )
    if len(builds) > 1:
        summary = f"Several builds reproduce it, and it cannot tell them apart: {listed}."
    outcome = Outcome(
        compared=len(candidates),
        failures=not builds and not not_tried,
        gaps=tuple(
            Gap(f"{name} was not tried", why, weight=weight) for name, why in not_tried.items()
        ),
        summary=summary,
    )
    return Reply(lambda: asdict(result), lambda: _show(result), outcome)


def _show(result: Attribution) -> None:
    say(f"{result.report}: {result.outcome}", "bold")
    rows = (
        [
            c.build,
            c.outcome,
            c.differences[0].described("but the report has") if c.differences else "none",
        ]
        for c in result.candidates
    )
    table(["build", "refit", "first difference"], rows)
