"""The programs that run beside the engine, in a sandbox. The harness copies them there.

They import nothing of the harness, and run on the engine's Python, which may be older than ours.
"""

from pathlib import Path

FOLDER = Path(__file__).parent


def source_of(name: str) -> bytes:
    return (FOLDER / name).read_bytes()


def package_driver() -> dict[str, bytes]:
    """Its modules, by their file names."""
    return {path.name: path.read_bytes() for path in (FOLDER / "package-driver").glob("*.py")}
