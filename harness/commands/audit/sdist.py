"""Build the sdist without its wheels, as pip does wherever none of them fits."""

from typing import NamedTuple

from msgspec.structs import replace

from harness.commands.audit.distribution import is_dist_folder
from harness.errors import CompileError, EvidenceError
from harness.subjects.package import Package
from harness.suite.session import Session
from harness.values.outcome import Gap, Weight

_BUILD = "wheel"


class Built(NamedTuple):
    """What building it showed."""

    faults: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()


def build_sdist(session: Session) -> Built:
    source, build = session.source, session.workspace.build(_BUILD)
    if not (source.sdist_sha256 and source.has_package):
        return Built()  # the audit's own builds make a checkout's sdist, and start from it
    if build.subject != "package" or build.prebuilt:
        return _not_built(f"the build {_BUILD} compiles no package", "stated")
    alone = session.with_engine(replace(source, published={}, unpublished={}))
    try:
        package = alone.subject(build)
    except EvidenceError as error:
        # Its words name paths of this machine, which the evidence must not hold.
        for line in f"{source.sdist_name}: {error}".splitlines():
            session.factory.progress.announce(line)
        if isinstance(error, CompileError):
            return Built((f"{source.sdist_name}: it does not build",))
        weight: Weight = "blocking" if is_dist_folder(session) else "stated"
        return _not_built("its tools or libraries could not be set up", weight)
    assert isinstance(package, Package)
    if package.death or (build.extension and package.probe.engine != "c"):
        return Built((f"{source.sdist_name}: it builds a package whose C engine does not run",))
    return Built()


def _not_built(reason: str, weight: Weight) -> Built:
    return Built(gaps=(Gap("The sdist was not built", reason, weight=weight),))
