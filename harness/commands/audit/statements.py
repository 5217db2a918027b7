"""An audit as in-toto statements: SLSA provenance for what we compiled, and a test result."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, Literal, get_args

from msgspec import Struct, field
from msgspec.structs import replace

from harness import __version__, storage
from harness.bugs.store import Store
from harness.check.moves import Move
from harness.commands.audit.release import Audit, came_with
from harness.subjects.program import Program
from harness.suite.stored import baseline_hashes
from harness.values.build import Build, Provenance
from harness.values.fault import Difference
from harness.values.finding import PASSING, Band, Finding, Review, Verdict
from harness.values.fit import Fit, Settings
from harness.values.outcome import Gap, Status
from harness.values.run import Place

STATEMENT = "https://in-toto.io/Statement/v1"
PROVENANCE = "https://slsa.dev/provenance/v1"
TEST_RESULT = "https://in-toto.io/attestation/test-result/v0.1"
# Prefixes of the names in a test result's configuration.
SUMMARY, FILE, CASE, PROGRAM, DIST = "audit", "bundle/", "case/", "program/", "dist/"
REPLIES = "replies/"


class Resource(Struct, frozen=True, omit_defaults=True):
    """Something named by its hash."""

    name: str
    digest: dict[str, str]
    annotations: Any = None


class Statement(Struct, frozen=True, rename="camel"):
    """An in-toto statement."""

    type: str = field(name="_type")
    subject: list[Resource]
    predicate_type: str
    predicate: Any


class TestResult(Struct, frozen=True, rename="camel"):
    """in-toto's predicate for tests."""

    result: Literal["PASSED", "FAILED"]
    configuration: list[Resource]
    passed_tests: list[str]
    warned_tests: list[str]
    failed_tests: list[str]


class Summary(Struct, frozen=True):
    """What was audited, and how it ended."""

    format: int
    harness: str
    status: Status
    finished: str
    builds: tuple[Provenance, ...]
    definitions: tuple[Build, ...]
    irreproducible: tuple[str, ...]
    against: str | None
    moves: tuple[Move, ...]
    gaps: tuple[Gap, ...] = ()
    unreached: tuple[Place, ...] = ()
    faulty_wheels: tuple[str, ...] = ()
    untested_because: str = ""
    untested_files: tuple[str, ...] = ()  # the patterns to which that reason was kept
    waived: tuple[str, ...] = ()
    slowdowns: tuple[str, ...] = ()
    other_wheels: tuple[Provenance, ...] = ()  # those that were run, but by none of the builds


class CaseResult(Struct, frozen=True):
    """One case on one build."""

    verdict: Verdict
    fit: Fit | None
    review: Review | None
    differences: tuple[Difference, ...]
    bugs: tuple[str, ...]
    band: Band | None
    note: str


class CaseRecord(Struct, frozen=True):
    """One input, with its result on each build."""

    model_sha256: str | None
    reference_sha256: str | None
    settings: Settings
    results: dict[str, CaseResult]


def compiled(audit: Audit) -> list[tuple[Build, Provenance]]:
    """The subjects of which we are the builder."""
    source = audit.suite.session.source
    return [(build, made) for build, made in _builds(audit) if not came_with(source, made)]


def _builds(audit: Audit) -> list[tuple[Build, Provenance]]:
    """The subjects, without any ready-made program or other wheel."""
    pairs = ((audit.suite.recipes.get(made.build), made) for made in audit.run.builds)
    return [(recipe, made) for recipe, made in pairs if isinstance(recipe, Build)]


def provenance_statement(audit: Audit, build: Build, made: Provenance) -> Statement:
    inputs = [_tree(f"fue {made.engine}", made.engine_sha256)]
    inputs.append(_resource("driver", made.driver_sha256))
    if made.image:
        inputs.append(_resource("image", made.image.removeprefix("sha256:")))
    second = audit.second_binaries.get(build.name)
    predicate = {
        "buildDefinition": {
            "buildType": "urn:fue-harness:build:v1",
            "externalParameters": {"engine": made.engine, "build": build},
            "internalParameters": made,
            "resolvedDependencies": inputs,
        },
        "runDetails": {
            "builder": {
                "id": f"urn:fue-harness:builder:{made.backend}",
                "version": {"fue-harness": __version__},
            },
            "metadata": {"startedOn": audit.started, "finishedOn": audit.finished},
            "byproducts": [_resource("second compile", second)] if second else [],
        },
    }
    return Statement(STATEMENT, [_binary(made)], PROVENANCE, predicate)


def test_statement(audit: Audit, files: Mapping[str, bytes]) -> Statement:
    """It holds the hashes of the bundle's other files, so that one signature covers them."""
    run, first, source = audit.run, audit.run.builds[0], audit.suite.session.source
    definitions, builds = zip(*_builds(audit), strict=True)
    summary = Summary(
        format=storage.RESULT_FORMAT,
        harness=__version__,
        status=run.outcome.status,
        finished=audit.finished,
        builds=builds,
        definitions=definitions,
        irreproducible=run.irreproducible,
        against=audit.against,
        moves=tuple(audit.moves),
        gaps=tuple(replace(gap, remedy="") for gap in run.outcome.gaps),
        unreached=run.unreached,
        faulty_wheels=run.faulty_wheels,
        untested_because=run.untested_because,
        untested_files=audit.waiver.files,
        waived=tuple(audit.waived),
        slowdowns=run.slowdowns,
        other_wheels=tuple(audit.other_wheels),
    )
    configuration = [_tree(SUMMARY, first.engine_sha256, summary)]
    configuration += [_resource(FILE + name, storage.sha256(files[name])) for name in files]
    configuration += [_resource(DIST + name, source.published[name]) for name in source.unpublished]
    for name, wheel in audit.suite.session.replied.items():
        configuration.append(_resource(REPLIES + name, wheel.replies.sha256))
    configuration += [*_workspace_files(audit), *_cases(audit)]
    for program in (r for r in audit.suite.recipes.values() if isinstance(r, Program)):
        configuration += [_resource(PROGRAM + name, sha) for name, sha in program.files.items()]

    def tests(*verdicts: Verdict) -> list[str]:
        return [f"{f.case.name}[{f.build}]" for f in run.findings if f.verdict in verdicts]

    failed = tests(*(verdict for verdict in get_args(Verdict) if verdict not in PASSING))
    failed += [f"reproducible build[{build}]" for build in run.irreproducible]
    failed += [*run.faulty_wheels, *run.slowdowns]
    result = TestResult(
        "FAILED" if run.outcome.exit_code else "PASSED",
        configuration,
        tests("agrees"),
        tests("known"),
        failed,
    )
    # Other tools take the result as true of every subject, so a wheel is one only if it was run.
    ran = (*builds, *summary.other_wheels)
    binaries = {(made.artifact or made.build, made.binary_sha256): made for made in ran}
    subjects = [_tree(f"fue {first.engine}", first.engine_sha256), *map(_binary, binaries.values())]
    if source.sdist_sha256:
        subjects.insert(0, _resource(source.sdist_name, source.sdist_sha256))
    return Statement(STATEMENT, subjects, TEST_RESULT, result)


def _workspace_files(audit: Audit) -> Iterator[Resource]:
    workspace = audit.suite.session.workspace
    for recipe in audit.recipes:
        for name, digest in baseline_hashes(workspace, recipe.name).items():
            yield _resource(name, digest)
    paths = [*sorted(workspace.references.glob("[!.]*.yaml"))]
    paths += [path for record in Store(workspace).records() for path in record.files()]
    for path in paths:
        if path.is_file():
            yield _resource(
                str(path.relative_to(workspace.root)), storage.sha256(path.read_bytes())
            )


def _cases(audit: Audit) -> Iterator[Resource]:
    ordered = sorted(audit.run.findings, key=lambda finding: finding.case.name)
    for name, group in groupby(ordered, key=lambda finding: finding.case.name):
        findings = list(group)
        case = findings[0].case
        if case.model and case.sha256:
            results = {finding.build: _result(finding) for finding in findings}
            reference = case.reference.sha256 if case.reference else None
            record = CaseRecord(case.model.digest(), reference, case.settings, results)
            yield _resource(CASE + name, case.sha256, record)


def _result(f: Finding) -> CaseResult:
    fit = replace(f.fit, cpu_seconds=0.0, calls=None) if f.fit else None
    band = f.baseline.band if f.baseline else None
    return CaseResult(f.verdict, fit, f.review, f.differences, f.bugs, band, f.note)


def _binary(made: Provenance) -> Resource:
    return _resource(made.artifact or f"driver-{made.build}", made.binary_sha256)


def _tree(name: str, digest: str, annotations: object = None) -> Resource:
    return Resource(name, {"dirHash": digest}, annotations)


def _resource(name: str, sha256: str, annotations: object = None) -> Resource:
    return Resource(name, {"sha256": sha256}, annotations)
