"""`pin`: move a workspace to another release of the engine."""

import contextlib
import re
from collections.abc import Sequence

from harness import storage
from harness.bank.cases import Bank
from harness.bank.workspace import Workspace
from harness.errors import EvidenceError, NotFoundError, UsageError
from harness.report import changes
from harness.report.console import outline, warn
from harness.report.reply import Document, Reply, telling
from harness.report.run import run_reply
from harness.suite import selection
from harness.suite.session import Session
from harness.toolchain import pip
from harness.toolchain.engines import VERSION
from harness.toolchain.published import hashes_of_wheels
from harness.toolchain.source import load_release
from harness.values.build import Releases
from harness.values.change import from_baselines

_YANKED = re.compile(r"Reason for being yanked: (.*)")


def pin_release(session: Session, version: str, names: Sequence[str] | None) -> Reply:
    named = session.recipes(names, None, None)
    digest = _pin(session.workspace, version)
    warn(f"pinned fue {version}, sha256 {digest}. The baselines stay until you `accept`.")
    with contextlib.suppress(EvidenceError):  # offline, a listed release is pinned all the same
        why = _YANKED.search(pip.download_sdist(version, digest).warnings)
        if why:
            warn(f"fue {version} was yanked from the package index: {why[1]}")
    pinned: Document = {"pinned": version, "sha256": digest}
    if not Bank(session.workspace).names:
        return telling(pinned | {"results": []}, ())
    run = selection.for_run(session.with_release(version), named).run()
    reply = run_reply(run)

    def show() -> None:
        outline(changes.summary(from_baselines(run.findings)))
        reply.show()

    return reply._replace(document=lambda: pinned | reply.document(), show=show)


def _pin(workspace: Workspace, version: str) -> str:
    """Returns the sdist's hash. A hash that is already listed is never replaced."""
    workspace.require_writable()
    if not VERSION.fullmatch(version):
        raise UsageError(f"{version!r} is not a version, such as 0.1.17")
    with storage.locked(workspace.releases_file.parent):
        listed = workspace.releases()
        hashes, wheels = dict(listed.releases), dict(listed.wheels)
        if version not in hashes:
            try:
                (sdist,) = pip.download_sdist(version).files.values()
            except NotFoundError as error:
                raise UsageError(f"the package index has no sdist of fue {version}") from error
            hashes[version] = storage.sha256(sdist)
            wheels = hashes_of_wheels(version) | wheels
            storage.cache_put("downloads", hashes[version], sdist)
        releases = Releases(version, hashes, wheels, listed.undeclared)
        load_release(version, releases)  # refuses a release that holds no engine
        storage.save_yaml(workspace.releases_file, releases)
    return hashes[version]
