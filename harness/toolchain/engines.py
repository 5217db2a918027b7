"""What `--engine` names: a release, a checkout, a revision, an sdist, a wheel or a dist folder."""

import re
from pathlib import Path

from harness.errors import UsageError
from harness.toolchain.backend import Announce, silently
from harness.toolchain.checkout import Checkout
from harness.toolchain.source import (
    Source,
    is_distribution,
    load_archive,
    load_distribution,
    load_release,
)
from harness.values.build import Releases

VERSION = re.compile(r"[0-9]+(\.[0-9]+)+[0-9a-z.]*")
RELEASE_PREFIX = "fue=="


def load_source(
    choice: str | None,
    releases: Releases,
    checkout: Checkout | None = None,
    announce: Announce = silently,
) -> Source:
    """By default the checkout, and without one the pinned release."""
    if not choice:
        return checkout.source() if checkout else load_release(releases.pinned, releases, announce)
    path = Path(choice)
    if choice in releases.releases and path.exists():
        raise UsageError(
            f"--engine {choice} may mean the release, or the file or folder of that name",
            f"Write ./{choice} for the one here, or {RELEASE_PREFIX}{choice} for the release.",
        )
    version = choice.removeprefix(RELEASE_PREFIX)
    if version in releases.releases:
        return load_release(version, releases, announce)
    if path.is_dir() and is_distribution(path):
        return load_distribution(path)
    if path.exists():
        return Checkout.at(path).source() if path.is_dir() else load_archive(path)
    if checkout and (commit := checkout.commit(choice)):
        return checkout.source_at(commit)
    if VERSION.fullmatch(version):
        raise UsageError(
            f"engine {version} is not pinned in builds/engines.yaml",
            f"Pin it first: fue-harness pin {version}",
        )
    raise UsageError(
        f"the engine {choice} is neither a version, a file, a folder nor a git revision"
    )
