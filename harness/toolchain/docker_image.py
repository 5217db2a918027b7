"""Reach the Docker daemon, and make one image for each toolchain."""

import io
import os
import tarfile
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from typing import Any

import docker
import urllib3
from docker.credentials import StoreError
from docker.errors import DockerException, ImageNotFound
from docker.models.images import Image

from harness import storage
from harness.errors import EvidenceError
from harness.toolchain import debian, emulators
from harness.toolchain.backend import Announce, ImageError
from harness.toolchain.docker_builders import (
    Recipe,
    build_classically,
    build_with_buildkit,
    needs_buildkit,
)
from harness.values.build import Build

DEFAULT_BASE = "debian:bookworm-slim"
_USE_HOST = "Start Docker, or use --backend host."
_TRY_HOST = "Try --backend host."
_MEND_HELPER = (
    "Install that credential helper, or take it out of Docker's config.json "
    "(credsStore, credHelpers), or use --backend host."
)
_NETWORK = "FUE_HARNESS_IMAGE_NETWORK"
_NOBODY = 65534
_FOLDERS = b"""ARG BASE
FROM ${BASE} AS folders
USER 0
COPY opt /opt
RUN for python in /opt/*/bin/python3; do \\
    "$python" -m compileall -q -j 0 -x '/(tests?|tkinter|idlelib)/' /opt; done || true
USER 65534:65534
"""


def tar_of(files: Mapping[str, bytes]) -> bytes:
    """The files with their folders, owned by the user of our containers."""
    folders = {str(parent) for name in files for parent in PurePosixPath(name).parents[:-1]}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name in (*sorted(folders), *files):
            member = tarfile.TarInfo(name)
            member.type = tarfile.DIRTYPE if name in folders else tarfile.REGTYPE
            member.size = len(files.get(name, b""))
            member.uid = member.gid = _NOBODY
            member.mode = 0o755
            archive.addfile(member, io.BytesIO(files.get(name, b"")))
    return packed.getvalue()


def place_of(folder: Path) -> str:
    """Where an image has a folder of the cache, whose parent is named after its content."""
    return f"opt/{folder.parent.name}"


@contextmanager
def daemon_errors(
    doing: str, remedy: str = _USE_HOST, kind: type[EvidenceError] = EvidenceError
) -> Iterator[None]:
    try:
        yield
    except (
        DockerException,
        StoreError,
        OSError,
        HTTPException,
        urllib3.exceptions.HTTPError,
    ) as error:
        helper = next((e for e in (error, error.__cause__) if isinstance(e, StoreError)), None)
        if helper:
            raise kind(f"Docker {doing}: {helper}", _MEND_HELPER) from error
        raise kind(f"Docker {doing}: {_root_cause(error)}", remedy) from error


def _root_cause(error: BaseException) -> str:
    explanation = getattr(error, "explanation", None)
    if explanation:
        return str(explanation)
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


class Images:
    """The daemon, and the images that were made on it."""

    def __init__(self, dockerfile: bytes, announce: Announce) -> None:
        self._dockerfile = dockerfile
        self._announce = announce
        self._locks: dict[str, threading.Lock] = {}
        self.base = os.environ.get("FUE_HARNESS_BASE_IMAGE") or DEFAULT_BASE
        # Where a missing credential helper matters, an error follows that names it.
        warnings.filterwarnings("ignore", module="docker.credentials.store")
        with daemon_errors("does not answer"):
            # The user's own ssh knows their keys, agents and jump hosts.
            self.client = docker.from_env(timeout=120, use_ssh_client=True)
            self.daemon: dict[str, Any] = self.client.version()
        with daemon_errors(
            f"lacks the base image {self.base} and cannot pull it",
            "Name another in FUE_HARNESS_BASE_IMAGE (builds/make-base-image.sh makes one), "
            "or use --backend host.",
        ):
            self._base_id = (self._find(self.base) or self._pull(self.base)).id

    def image_for(self, build: Build) -> Image:
        arguments = {
            "BASE": self.base,
            "PACKAGES": " ".join(_packages(build)),
            "TARGET_ARCH": debian.ARCHITECTURES[build.target],
        }
        key = storage.cache_key(self._dockerfile, self._base_id, arguments, build.platform)
        # Builds with one toolchain share its image: Docker's layer cache often misses it.
        tag = f"fue-harness/toolchain:{key[:16]}"
        with (
            self._locks.setdefault(key, threading.Lock()),
            daemon_errors(f"cannot make {tag}", _TRY_HOST, ImageError),
        ):
            context = tar_of({"Dockerfile": self._dockerfile})
            recipe = Recipe(context, "toolchain", arguments, build.platform, tag)
            image = self._find(tag)
            if not image:
                if build.system == "windows":
                    self._announce(f"{build.name} needs Wine: its images take about 2 GB")
                image = self._make(recipe)
        found = f"linux/{image.attrs['Architecture']}"
        if found != build.platform:
            raise ImageError(
                f"the image {tag} is for {found}, and build {build.name} needs {build.platform}",
                f"Use a base image for {build.platform}.",
            )
        return image

    def with_folders(self, tools: Image, folders: Sequence[Path], platform: str) -> Image:
        """A Python and its libraries come from this machine, which knows the way to them."""
        key = storage.cache_key(tools.id, _FOLDERS, list(map(place_of, folders)))
        tag = f"fue-harness/python:{key[:16]}"
        with (
            self._locks.setdefault(key, threading.Lock()),
            daemon_errors(f"cannot make {tag}", _TRY_HOST, ImageError),
        ):
            image = self._find(tag)
            if image:
                return image
            context = io.BytesIO(tar_of({"Dockerfile": _FOLDERS}))
            with tarfile.open(fileobj=context, mode="a") as archive:
                for folder in folders:
                    archive.add(folder, place_of(folder), filter=_readable)
            base = {"BASE": tools.tags[0]}
            return self._make(Recipe(context.getvalue(), "folders", base, platform, tag))

    def _pull(self, name: str) -> Image:
        """images.pull() discards the errors that come midway, and then finds "no such image"."""
        self._announce(f"pulling the image {name}")
        for event in self.client.api.pull(name, stream=True, decode=True):
            failure = event.get("errorDetail", {}).get("message") or event.get("error")
            if failure:
                raise DockerException(failure)
        return self.client.images.get(name)

    def _find(self, tag: str) -> Image | None:
        try:
            return self.client.images.get(tag)
        except ImageNotFound:
            return None

    def _make(self, recipe: Recipe) -> Image:
        buildkit = needs_buildkit(self.client, recipe.platform)
        build = build_with_buildkit if buildkit else partial(build_classically, self.client)
        self._announce(f"making the image {recipe.tag}, which may take minutes")
        log = build(recipe, os.environ.get(_NETWORK) or "default")
        if log:
            raise ImageError(
                f"Docker cannot make {recipe.tag}:\n{log}",
                f"If it has no route to Debian's packages, set {_NETWORK}=host. {_TRY_HOST}",
            )
        return self.client.images.get(recipe.tag)


def _packages(build: Build) -> list[str]:
    """The Debian packages that the build's image needs."""
    machine, packages = debian.MACHINES[build.platform], []
    if not build.prebuilt:
        packages += debian.compiler_packages(build, machine)
    if build.system == "windows":
        packages += emulators.WINE_PACKAGES
    elif emulators.name(build, machine):
        packages.append(emulators.QEMU_PACKAGE)
    libc = emulators.foreign_libc(build, machine)
    if libc:
        packages.append(libc)
    if build.subject == "package" and not build.prebuilt:
        packages.append(debian.SHARED_GSL_PACKAGE)
    return packages


def _readable(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """By the user of our containers, whatever the umask was here."""
    member.mode = 0o755
    return None if member.name.endswith("__pycache__") else member
