"""What a run hands to the filing: directly, or through its JSON."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from harness import storage
from harness.errors import FileError
from harness.values.build import Provenance
from harness.values.checks import SCRIPT, CheckStatus
from harness.values.fault import Difference, Fault, Kind, gravest
from harness.values.finding import Finding, Occurrence
from harness.values.run import Run


class FailedResult(Struct, frozen=True):
    """One result. Its fields are keys of `run --json`."""

    case: str
    build: str
    unexplained: tuple[Occurrence, ...]
    unexcused: tuple[Difference, ...] = ()
    similar_bugs: tuple[str, ...] = ()
    status: str | None = None
    termcode: int | None = None
    checks: dict[str, CheckStatus] = {}

    @classmethod
    def of(cls, finding: Finding) -> "FailedResult":
        fit = finding.fit
        return cls(
            *finding.result,
            finding.to_file,
            finding.unexcused,
            finding.similar_bugs,
            fit.status if fit else None,
            fit.termcode if fit else None,
            finding.checks,
        )

    @property
    def is_of_a_script(self) -> bool:
        return SCRIPT in self.checks

    @property
    def kind(self) -> Kind:
        return gravest(self.unexcused).kind

    @property
    def fault(self) -> Fault:
        """The first of its faults."""
        return self.unexplained[0].fault


class RunResults(Struct, frozen=True):
    """The results of a run, and how to get them again."""

    results: tuple[FailedResult, ...]
    builds: tuple[Provenance, ...]
    options: tuple[str, ...] = ()
    subjects: dict[str, tuple[str, ...]] = {}

    @classmethod
    def of(cls, run: Run) -> "RunResults":
        results = map(FailedResult.of, run.findings)
        return cls(tuple(results), run.builds, run.rerun.options, run.rerun.subjects)


def load_run_results(path: Path) -> RunResults:
    seen = storage.parse_json(storage.read_stored(path), RunResults, path)
    if not seen.builds:
        raise FileError(path, None, "is not the result of a run: it names no build")
    return seen


def by_engine(runs: Sequence[RunResults]) -> list[RunResults]:
    """The same results, joined where they are of one engine and parted where they are not."""
    engines: dict[str, RunResults] = {}
    for seen in runs:
        for made in seen.builds:
            earlier = engines.get(made.engine, RunResults((), ()))
            results = earlier.results + tuple(r for r in seen.results if r.build == made.build)
            builds = tuple(dict.fromkeys((*earlier.builds, made)))
            engines[made.engine] = replace(seen, results=results, builds=builds)
    return list(engines.values())
