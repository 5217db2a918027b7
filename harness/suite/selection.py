"""The builds that a command takes where none is named."""

from collections.abc import Sequence

from harness.bank.baselines import baseline_file
from harness.bank.workspace import ADDED_BUILDS, DEFAULT_BUILDS
from harness.suite.lineage import is_own
from harness.suite.session import Recipe, Session
from harness.suite.suite import Suite


def for_run(
    session: Session,
    named: Sequence[Recipe],
    cases: Sequence[str] = (),
    shard: tuple[int, int] = (1, 1),
) -> Suite:
    """The package and the sanitizers are added for an engine that is not the baselines' own."""
    if named or session.source.wheel:
        return Suite(session, named or session.workspace.builds(["wheel"]), cases, shard)
    added = () if is_own(session) else ADDED_BUILDS
    return Suite(session, session.workspace.builds([*DEFAULT_BUILDS, *added]), cases, shard, added)


def for_accept(session: Session, named: Sequence[Recipe], cases: Sequence[str]) -> Suite:
    """The usual four, and any other build that has baselines and can run here."""
    workspace, later = session.workspace, (*ADDED_BUILDS, "python")
    if named or session.source.wheel:
        recipes = named or workspace.builds(["wheel"])
        return Suite(session, recipes, cases, added=[r.name for r in recipes if r.name in later])
    others = [name for name in workspace.build_names() if baseline_file(workspace, name).exists()]
    builds = workspace.builds([*DEFAULT_BUILDS, *ADDED_BUILDS, *others])
    optional = [build.name for build in builds if build.name not in DEFAULT_BUILDS]
    return Suite(
        session, builds, cases, added=[n for n in optional if n in later], optional=optional
    )
