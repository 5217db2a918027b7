"""What differs from the base, and how much of that no case ran."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from harness.errors import EvidenceError
from harness.subjects.package import Package
from harness.suite.coverage import Coverage, measure_coverage
from harness.suite.other_engine import other_subject
from harness.suite.suite import Suite
from harness.suite.untested_c import c_layouts
from harness.suite.untested_python import python_layouts
from harness.suite.untested_statements import Layout
from harness.toolchain.sdist_contents import in_its_sdist
from harness.toolchain.source import CORE, Source, is_build_script
from harness.values.build import Build
from harness.values.outcome import Gap
from harness.values.run import WHOLE_FILE, Place, Run, spans


def with_changes(suite: Suite, run: Run, *, since_release: bool = False) -> Run:
    """The run with its changed files, and with a gap that lists the untested changes.

    They are those since the last accept, unless `since_release`.
    """
    session = suite.session
    if not any(made.engine_sha256 for made in run.builds) or session.source.wheel:
        return run
    try:
        before = session.base if since_release else session.last_accepted
        files = changed_files(before, session.source)
        run = replace(run, base=before.label, changed=tuple(files))
        untested = _untested(suite, before, files)
    except EvidenceError as error:
        gap = Gap("Untested changes could not be looked for", error.cause, weight="stated")
        return replace(run, gaps=(*run.gaps, gap))
    if not untested:
        return run
    what = f"Untested changes since {before.label}, which no case ran"
    gap = Gap(what, spans(untested), "Add a case that gets there.", "stated")
    return replace(run, unreached=tuple(untested), gaps=(*run.gaps, gap))


def changed_files(before: Source, source: Source) -> list[str]:
    """The paths that differ. If either source lacks the package, only the C core is compared."""
    old, new = in_its_sdist(before), in_its_sdist(source)
    whole = before.has_package and source.has_package
    names = (name for name in sorted(old | new) if whole or name.startswith(CORE))
    return [name for name in names if old.get(name) != new.get(name)]


def _untested(suite: Suite, before: Source, files: Sequence[str]) -> list[Place]:
    source, untested, core, package = suite.session.source, [], [], []
    present = source.tree()
    for file in files:
        if file not in present:
            untested.append(Place(file, WHOLE_FILE, deleted=True))
        elif not any(subject.is_made_from(file) for subject in suite.subjects):
            untested.append(Place(file, WHOLE_FILE))
        elif file.startswith(CORE):
            core.append(file)
        elif file.startswith("src/") and not is_build_script(file):  # a build runs its scripts
            package.append(file)
    pairs: list[tuple[Layout, Layout]] = [python_layouts(before, source, package)]
    pairs += c_layouts(before, source, core)
    untested += _never_seen(suite, source, [added for _, added in pairs])
    # What was deleted was tested if the cases run it in the base.
    gone = _never_seen(suite, before, [deleted for deleted, _ in pairs])
    untested += [replace(place, deleted=True) for place in gone]
    return sorted(set(untested), key=lambda p: (p.file, p.deleted, p.line, p.branch))


def _never_seen(suite: Suite, source: Source, layouts: Sequence[Layout]) -> list[Place]:
    """The cases run on one build after another, only as long as some change has not been seen."""
    coverage = Coverage()
    for build in _measured_builds(suite, source):
        waiting = [
            layout
            for layout in layouts
            if _can_measure(build, layout) and layout.untested(coverage)
        ]
        if waiting:
            _measure(suite, source, build, waiting, coverage)
    places = [place for layout in layouts for place in layout.untested(coverage)]
    # The branch that was not taken says why the rest of its line did not run.
    explained = {Place(place.file, place.line) for place in places if place.branch}
    return [place for place in places if place not in explained]


def _measure(
    suite: Suite, source: Source, build: Build, layouts: Sequence[Layout], coverage: Coverage
) -> None:
    def is_enough(so_far: Coverage) -> bool:
        return not any(layout.untested(so_far) for layout in layouts)

    on = build if build.subject == "core" else _package(suite, source, build)
    texts = {file: text for layout in layouts for file, text in layout.texts.items()}
    measure_coverage(suite, source, on, texts, coverage=coverage, is_enough=is_enough)


def _measured_builds(suite: Suite, source: Source) -> Iterator[Build]:
    """The core comes first, as it is quick. Some of its C runs only for the package."""
    builds = [recipe for recipe in suite.recipes.values() if isinstance(recipe, Build)]
    cores = (build for build in builds if build.subject == "core" and _has_gcov(build))
    plain = (build for build in cores if not (build.sanitize or build.edits))
    yield next(plain, None) or suite.session.workspace.build("sse2")
    if source.has_package:
        installed = {subject.name for subject in suite.subjects if isinstance(subject, Package)}
        packages = [build for build in builds if build.name in installed]
        # Those that share baselines run the same code, and are slow.
        yield from [build for build in packages if not build.baselines] or packages


def _can_measure(build: Build, layout: Layout) -> bool:
    if not any(file.startswith(CORE) for file in layout.texts):
        return build.subject == "package" and bool(layout.texts)
    return _has_gcov(build) and (build.subject == "core" or build.extension)


def _has_gcov(build: Build) -> bool:
    return build.compiler.startswith("gcc") and not build.prebuilt


def _package(suite: Suite, source: Source, build: Build) -> Package:
    if source is suite.session.source:
        subject = next(subject for subject in suite.subjects if subject.name == build.name)
    else:
        subject = other_subject(suite.session, source, build)
    assert isinstance(subject, Package)
    return subject
