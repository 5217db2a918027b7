"""The two ways to build an image. Each returns the end of its log if it fails."""

import io
import os
import subprocess
from typing import Any, NamedTuple

import docker
from docker.errors import BuildError

from harness.download import without_credentials

_SHOWN = 1200


class Recipe(NamedTuple):
    """All that decides an image."""

    context: bytes  # a tar, with the Dockerfile
    stage: str
    arguments: dict[str, str]
    platform: str
    tag: str


def needs_buildkit(client: docker.DockerClient, platform: str) -> bool:
    """With containerd's store, the classic builder takes the native base (moby issue 47823)."""
    if platform == f"linux/{client.version()['Arch']}":
        return False
    status = dict(client.info().get("DriverStatus") or ())
    return "io.containerd.snapshotter" in status.get("driver-type", "")


def build_classically(client: docker.DockerClient, recipe: Recipe, network: str) -> str | None:
    try:
        client.images.build(
            fileobj=io.BytesIO(recipe.context),
            custom_context=True,
            target=recipe.stage,
            tag=recipe.tag,
            # docker-py adds the user's proxies, which apt needs. The image does not keep them.
            buildargs=dict(recipe.arguments),
            platform=recipe.platform,
            network_mode=network,
            rm=True,
            forcerm=True,
        )
    except BuildError as error:
        steps: Any = error.build_log
        return _end_of("".join(step.get("stream", "") for step in steps) + str(error.msg))
    return None


def build_with_buildkit(recipe: Recipe, network: str) -> str | None:
    """docker-py cannot speak to BuildKit, so this takes the command."""
    command = ["docker", "build", "--target", recipe.stage, "--tag", recipe.tag]
    command += ["--platform", recipe.platform, "--network", network]
    command += [f"--build-arg={name}={value}" for name, value in recipe.arguments.items()]
    try:
        done = subprocess.run(
            [*command, "-"],
            input=recipe.context,
            env=os.environ | {"DOCKER_BUILDKIT": "1"},
            capture_output=True,
        )
    except OSError:
        return f"this daemon builds for {recipe.platform} only by the command docker, with buildx"
    log = _end_of(done.stderr.decode(errors="replace"))
    return log or f"exit {done.returncode}" if done.returncode else None


def _end_of(log: str) -> str:
    return without_credentials(log)[-_SHOWN:]
