"""Try every build, and say what each measures or lacks."""

from collections.abc import Sequence

from msgspec import Struct

from harness.errors import EvidenceError
from harness.suite.session import Session
from harness.values.build import Build, Provenance


class Surveyed(Struct, frozen=True):
    name: str
    description: str
    measured: Provenance | None = None
    missing: str | None = None


def survey_builds(session: Session, names: Sequence[str] | None) -> list[Surveyed]:
    def survey(build: Build) -> Surveyed:
        try:
            (engine,) = session.engines([build])
        except EvidenceError as error:
            return Surveyed(build.name, build.description, missing=str(error))
        return Surveyed(build.name, build.description, engine.provenance)

    workspace = session.workspace
    return [survey(build) for build in workspace.builds(names or workspace.build_names())]
