"""`pin`: move a workspace to another release of the engine."""

from collections.abc import Sequence

from harness import storage
from harness.bank.cases import Bank
from harness.bank.workspace import Workspace
from harness.commands.run import run_reply
from harness.errors import UsageError
from harness.report.console import warn
from harness.report.reply import Document, Reply, telling
from harness.suite.session import Session
from harness.suite.suite import Suite
from harness.toolchain.source import VERSION, download_release, load_source
from harness.values.build import Releases


def pin_release(session: Session, version: str, names: Sequence[str] | None) -> Reply:
    builds = session.workspace.builds(names)
    digest = _pin(session.workspace, version)
    warn(f"pinned fue {version}, sha256 {digest}. The baselines stay until you `accept`.")
    pinned: Document = {"pinned": version, "sha256": digest}
    if not Bank(session.workspace).names:
        return telling(pinned | {"results": []}, ())
    moved = run_reply(Suite(session.with_release(version), builds).run())
    return moved._replace(document=lambda: pinned | moved.document())


def _pin(workspace: Workspace, version: str) -> str:
    """Returns the sdist's hash. A hash that is already listed is never replaced."""
    workspace.require_writable()
    if not VERSION.fullmatch(version):
        raise UsageError(f"{version!r} is not a version, such as 0.1.17")
    with storage.locked(workspace.releases_file.parent):
        hashes = dict(workspace.releases().releases)
        if version not in hashes:
            sdist = download_release(version)
            hashes[version] = storage.sha256(sdist)
            storage.cache_put("downloads", hashes[version], sdist)
        releases = Releases(version, hashes)
        load_source(None, releases)  # refuses a release that holds no engine
        storage.save_yaml(workspace.releases_file, releases)
    return hashes[version]
