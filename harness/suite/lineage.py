"""Which engine the baselines belong to, and so which builds a command takes."""

from collections import Counter
from collections.abc import Iterable, Mapping

from harness.bank.workspace import ADDED_BUILDS, DEFAULT_BUILDS
from harness.suite.control import accepted_source
from harness.suite.session import Session
from harness.toolchain.source import Source
from harness.values.finding import Baseline


def latest_engine(rows: Mapping[str, Baseline]) -> tuple[str, str] | None:
    """Its label and digest. Of two on one day, the rarer: `accept` renews only what moved."""
    counts = Counter((row.accepted, row.engine, row.engine_sha256) for row in rows.values())
    latest = max(counts, key=lambda key: (key[0], -counts[key]), default=None)
    return latest and latest[1:]


def own_source(session: Session, builds: Iterable[str] = ()) -> Source:
    """The engine that was accepted last, first of all on these builds; or the pinned release."""
    for build in (*builds, *DEFAULT_BUILDS, *ADDED_BUILDS):
        if (engine := latest_engine(session.baselines(build))) and engine[1]:
            return accepted_source(session, *engine)
    return session.with_release(session.workspace.releases().pinned).source


def is_own(session: Session) -> bool:
    """Whether the engine is one that the baselines were accepted from, on every usual build."""
    source = session.source

    def holds(build: str, digest: str) -> bool:
        return any(row.engine_sha256 == digest for row in session.baselines(build).values())

    if not all(holds(build, source.digest()) for build in DEFAULT_BUILDS):
        return False
    # An earlier workspace has no later builds, and knows a release's package only by its name.
    named = any(row.engine == source.label for row in session.baselines(DEFAULT_BUILDS[0]).values())
    if source.published and named:
        return True
    sanitized = holds("sanitized", source.digest()) or not session.baselines("sanitized")
    return sanitized and (not source.has_package or holds("wheel", source.package_digest()))
