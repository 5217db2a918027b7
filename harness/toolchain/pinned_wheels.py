"""One wheel of any project, by its file name and hash. It is not installed."""

from packaging.utils import parse_wheel_filename

from harness import download, storage
from harness.errors import NotFoundError
from harness.toolchain import pip
from harness.toolchain.backend import Announce


def pinned_wheel(name: str, sha256: str, announce: Announce) -> bytes:
    content = storage.cache_get("published", sha256)
    if content is not None:
        return content
    announce(f"downloading {name}")
    project, version, _, tags = parse_wheel_filename(name)
    tag = max(tags, key=str)
    options = [
        "--no-deps",
        "--only-binary=:all:",
        "--ignore-requires-python",
        f"--implementation={tag.interpreter[:2]}",
        f"--python-version={tag.interpreter[2:]}",
        f"--abi={tag.abi}",
        f"--platform={tag.platform}",
    ]
    content = pip.download(name, [f"{project}=={version}"], options).files.get(name)
    if not content:
        raise NotFoundError(f"the package index does not have {name}")
    storage.cache_put("published", sha256, download.verified(content, sha256, name))
    return content
