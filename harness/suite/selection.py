"""The builds that a command takes where none is named."""

from collections import defaultdict
from collections.abc import Sequence

from harness.bank.workspace import USUAL_BUILDS
from harness.errors import UsageError
from harness.subjects.program import Program
from harness.suite.session import Recipe, Session, held_to
from harness.suite.stored import has_baselines
from harness.suite.suite import Suite
from harness.values.build import Build
from harness.values.finding import Occurrence
from harness.values.outcome import Gap, Weight


def for_run(
    session: Session,
    named: Sequence[Recipe],
    cases: Sequence[str] = (),
    shard: tuple[int, int] = (1, 1),
) -> Suite:
    if named:
        return Suite(session, named, cases, shard)
    builds, gaps = default_builds(session)
    return Suite(session, builds, cases, shard, gaps)


def default_builds(session: Session) -> tuple[list[Build], list[Gap]]:
    """Each usual build that has baselines, or all where none has. The gaps name the others."""
    usual, gaps = possible_builds(session, USUAL_BUILDS)
    chosen = _defaults_among(session, usual)
    left_out = [build for build in usual if build not in chosen]
    if left_out:
        gaps.append(without_baselines(session, left_out, "Not run"))
    return chosen, gaps


def _defaults_among(session: Session, builds: Sequence[Build]) -> list[Build]:
    usual = [build for build in builds if build.name in USUAL_BUILDS]
    return [build for build in usual if has_baselines(session.workspace, build.name)] or usual


def without_baselines(session: Session, recipes: Sequence[Recipe], what: str) -> Gap:
    names = [recipe.name for recipe in recipes]
    remedy = "To add them: " + session.rerun(recipes).command_on(
        "accept", names, "--reason", "TEXT"
    )
    return Gap(f"{what}: {', '.join(names)}", "there are no baselines", remedy, "stated")


def for_accept(session: Session, named: Sequence[Recipe], cases: Sequence[str]) -> Suite:
    """The usual builds and any other that has baselines. Only those of `run` have to run here."""
    if named:
        shared = [session.workspace.build(held_to(recipe)) for recipe in named if held_to(recipe)]
        return Suite(session, [*shared, *named], cases)
    builds, gaps = possible_builds(session, session.accepted_by_default())
    needed = _defaults_among(session, builds)
    optional = [build.name for build in builds if build not in needed]
    return Suite(session, builds, cases, gaps=gaps, optional=optional)


def for_occurrences(
    session: Session, bug: str, occurrences: Sequence[Occurrence], programs: Sequence[Program]
) -> Suite:
    """The cases and builds in which a record has its fault."""
    recipes: dict[str, Recipe] = {program.name: program for program in programs}
    builds = sorted({where.build for where in occurrences} - recipes.keys())
    program = next((name for name in builds if ":" in name), None)
    if program:
        raise UsageError(f"{bug} is of {program}", "Name that program with --binary.")
    recipes |= {name: session.build(name) for name in builds}
    return Suite(session, list(recipes.values()), sorted({where.case for where in occurrences}))


def possible_builds(
    session: Session, names: Sequence[str], weight: Weight = "stated"
) -> tuple[list[Build], list[Gap]]:
    """The builds that can be made from the engine. The gaps name the others."""
    possible, lacking = [], defaultdict(list)
    for build in map(session.workspace.build, dict.fromkeys(names)):
        reason = session.source.lack_for(build)
        if reason:
            lacking[reason].append(build.name)
        else:
            possible.append(build)
    return possible, [
        Gap(f"Not run: {', '.join(left)}", reason, weight=weight)
        for reason, left in lacking.items()
    ]
