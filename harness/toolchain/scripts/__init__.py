"""Scripts for a sandbox's Python, which has nothing of the harness. We never import them."""

from importlib import resources


def read_script(name: str) -> bytes:
    return resources.files(__name__).joinpath(name).read_bytes()
