"""Move a workspace to another release of the engine."""

from harness import storage
from harness.bank.workspace import Workspace
from harness.errors import UsageError
from harness.toolchain.source import VERSION, download_release, load_source
from harness.values.build import Releases


def pin_release(workspace: Workspace, version: str) -> str:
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
        load_source(version, releases)  # refuses a release that holds no engine
        storage.save_yaml(workspace.releases_file, releases)
    return hashes[version]
