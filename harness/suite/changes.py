"""What differs from the base, and how much of that no case ran."""

from collections.abc import Sequence

from msgspec.structs import replace

from harness.errors import EvidenceError
from harness.subjects.subject import Subject
from harness.suite.other_engine import other_subject
from harness.suite.suite import Suite
from harness.suite.untested_c import untested_c
from harness.suite.untested_python import never_executed, witnesses_of
from harness.toolchain.sdist_contents import in_its_sdist
from harness.toolchain.source import CORE, Source, is_build_script
from harness.values.build import Build
from harness.values.outcome import Gap
from harness.values.run import UNTESTED, WHOLE_FILE, Place, Run, spans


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
        gap = Gap(f"{UNTESTED} could not be looked for", error.cause, weight="stated")
        return replace(run, gaps=(*run.gaps, gap))
    if not untested:
        return run
    what = f"{UNTESTED} since {before.label}, which no case ran"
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
    untested += untested_c(suite, before, core)

    deleted, added = witnesses_of(before, source, package)
    builds = _package_builds(suite)
    untested += never_executed(suite, list(builds.values()), added)
    for build in builds:  # a deleted line was tested if the cases run it in the base
        if deleted:
            left = never_executed(suite, [other_subject(suite.session, before, build)], deleted)
            deleted = {place: deleted[place] for place in left}
    return sorted({*untested, *deleted}, key=lambda place: (place.file, place.deleted, place.line))


def _package_builds(suite: Suite) -> dict[Build, Subject]:
    """The package builds to trace. Those that share baselines run the same code, and are slow."""
    recipes = ((suite.recipes[subject.name], subject) for subject in suite.subjects)
    packages = {r: s for r, s in recipes if isinstance(r, Build) and r.subject == "package"}
    return {
        build: subject for build, subject in packages.items() if not build.baselines
    } or packages
