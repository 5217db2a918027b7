"""Published wheels, pinned by hash: the engine's in builds/engines.yaml, and others in scripts."""

import re
from collections.abc import Collection, Iterable, Mapping

from packaging import tags
from packaging.utils import parse_wheel_filename

from harness import download, storage
from harness.errors import NotFoundError
from harness.parallel import in_parallel
from harness.toolchain import pip, pythons
from harness.toolchain.backend import Announce
from harness.values.build import System

_PURE = "-none-any.whl"
_PLATFORMS: list[tuple[str, System]] = [
    ("x86_64", "linux"),
    ("aarch64", "linux"),
    ("x86_64", "windows"),
]


def hashes_of_wheels(version: str) -> dict[str, str]:
    """The hashes of the wheels that pip chooses for each Python and platform that we know."""

    def chosen(target: pip.Target) -> dict[str, bytes]:
        try:
            options = ["--no-deps", *target.options()]
            return pip.download(f"a wheel of fue {version}", [f"fue=={version}"], options).files
        except NotFoundError:
            return {}

    targets = [
        pip.Target(python, *platform) for python in pythons.PINNED for platform in _PLATFORMS
    ]
    found = in_parallel(chosen, targets, 4)
    return {name: storage.sha256(files[name]) for files in found for name in sorted(files)}


def chosen_wheel(wheels: Collection[str], target: pip.Target) -> str | None:
    """A pure wheel lacks the extension, so it stands for a release only where it is alone."""
    names = [name for name in wheels if not is_pure(name)] or wheels
    return next((name for name in names if fits(name, target)), None)


def published_wheel(
    pinned: Mapping[str, str], target: pip.Target, announce: Announce
) -> tuple[str, bytes] | None:
    name = chosen_wheel(pinned, target)
    if not name:
        return None
    return name, pinned_wheel(name, pinned[name], announce)


def pinned_wheel(name: str, sha256: str, announce: Announce) -> bytes:
    """One wheel of any project, by its file name. It is not installed."""
    content = storage.cache_get("published", sha256)
    if content is not None:
        return content
    project, version, _, tags = parse_wheel_filename(name)
    announce(f"downloading a wheel of {project} {version}")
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


def fits(wheel: str, target: pip.Target) -> bool:
    version, platforms = tuple(map(int, target.python.split("."))), target.platforms()
    abi = f"cp{target.python.replace('.', '')}"
    usable = {
        *tags.cpython_tags(version, [abi], platforms),
        *tags.compatible_tags(version, abi, platforms),
    }
    return not usable.isdisjoint(parse_wheel_filename(wheel)[3])


def newest_python(wheels: Iterable[str]) -> str | None:
    """The newest Python for which there is a binary wheel."""
    minors = [int(found[1]) for name in wheels if (found := re.search(r"-cp3(\d+)-", name))]
    return f"3.{max(minors)}" if minors else None


def is_pure(wheel: str) -> bool:
    return wheel.endswith(_PURE)
