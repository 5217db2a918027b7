"""All access to the package index, which is the one that pip would use."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from harness import download, storage
from harness.errors import NotFoundError, UnreachableError, UsageError
from harness.toolchain.backend import Announce, Interpreter, Toolchain, silently
from harness.toolchain.pip_settings import pip_setting

if TYPE_CHECKING:  # slow to import, and a warm run needs neither
    import requests
    from pypi_simple import DistributionPackage

ENGINE = "fue"
_PURE = "-none-any.whl"
_OFFLINE = "Check the network, and pip's index-url. --engine also takes an sdist or a checkout."


def download_sdist(version: str) -> bytes:
    for file in _release(version):
        if file.package_type == "sdist":
            return _download(file, f"the sdist of fue {version}")
    raise UsageError(f"the package index has no sdist of fue {version}")


def list_wheels(version: str) -> dict[str, str]:
    """The wheels to pin: those for Linux with glibc, or the pure one where there is no other."""
    files = {file.filename: file for file in _release(version) if file.package_type == "wheel"}
    return {
        name: files[name].digests.get("sha256") or storage.sha256(_download(files[name], name))
        for name in sorted(_binary_if_any(files))
        if "manylinux" in name or name.endswith(_PURE)
    }


def yanked_releases() -> dict[str, str]:
    """The reason, which may be empty, by version. A release is yanked once all its files are."""
    files = _files(ENGINE)
    offered = {file.version for file in files if not file.is_yanked}
    return {
        file.version: file.yanked_reason or ""
        for file in files
        if file.version and file.version not in offered
    }


def published_wheel(
    version: str,
    pinned: Mapping[str, str],
    toolchain: Toolchain,
    announce: Announce = silently,
) -> tuple[str, bytes] | None:
    """The name and content of the release's pinned wheel that fits the toolchain's Python."""
    assert toolchain.interpreter
    names = _binary_if_any(name for name in pinned if name.startswith(f"{ENGINE}-{version}-"))
    name = best_wheel(names, toolchain.interpreter)
    return (name, pinned_wheel(name, pinned[name], announce)) if name else None


def best_wheel(names: Iterable[str], interpreter: Interpreter) -> str | None:
    """The one that pip would prefer."""
    from packaging.tags import parse_tag

    offered = {
        tag: name
        for name in names
        for tag in parse_tag("-".join(name.removesuffix(".whl").split("-")[-3:]))
    }
    return next((offered[tag] for tag in interpreter.tags() if tag in offered), None)


def pinned_wheel(name: str, digest: str, announce: Announce) -> bytes:
    if (content := storage.cache_get("published", digest)) is None:
        project, version, *_ = name.split("-")
        announce(f"downloading {project} {version}")
        file = next((file for file in _files(project) if file.filename == name), None)
        if not file:
            raise NotFoundError(f"the package index does not have {name}", _OFFLINE)
        content = download.verified(_download(file, name), digest, name)
        storage.cache_put("published", digest, content)
    return content


def _binary_if_any(wheels: Iterable[str]) -> list[str]:
    """A pure wheel lacks the extension, so it stands for a release only where it is alone."""
    names = list(wheels)
    return [name for name in names if not name.endswith(_PURE)] or names


def _release(version: str) -> list["DistributionPackage"]:
    return [file for file in _files(ENGINE) if file.version == version]


def _files(project: str) -> list["DistributionPackage"]:
    from pypi_simple import NoSuchProjectError, PyPISimple, UnsupportedRepoVersionError

    try:
        with PyPISimple(_address(), session=_session(_address())) as index:
            return index.get_project_page(project, timeout=download.SILENCE_SECONDS).packages
    except (OSError, ValueError, NoSuchProjectError, UnsupportedRepoVersionError) as error:
        cause = f"cannot look up {project} in the package index: {download.reason(error)}"
        raise UnreachableError(cause, _OFFLINE) from error


def _download(file: "DistributionPackage", what: str) -> bytes:
    content = download.fetch(file.url, what, _session(file.url))
    listed = file.digests.get("sha256")
    return download.verified(content, listed, what) if listed else content


def _address() -> str:
    from pypi_simple import PYPI_SIMPLE_ENDPOINT

    return pip_setting("index-url") or PYPI_SIMPLE_ENDPOINT


def _session(url: str) -> "requests.Session":
    """As with pip, the index's credentials go to its own server, and to no other."""
    session = download.new_session()
    session.verify = pip_setting("cert") or True
    index, wanted = urlsplit(_address()), urlsplit(url)
    servers = {(part.scheme, part.hostname, part.port) for part in (index, wanted)}
    if index.username and len(servers) == 1:
        session.auth = (unquote(index.username), unquote(index.password or ""))
    return session
