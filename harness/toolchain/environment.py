"""The Python environment in which the package runs: what both back ends put in it."""

from pathlib import Path

from harness.errors import EvidenceError
from harness.toolchain import index
from harness.toolchain.backend import Announce, Interpreter

SCRIPT = "make_environment.py"
_PACKAGE = Path(__file__).resolve().parent.parent
_PINS = "builds/packages.sha256"


def pins() -> dict[str, str]:
    """Hashes by wheel. They come with the harness, never from a user's workspace."""
    shipped = _PACKAGE / "shipped" / _PINS
    lines = (shipped if shipped.exists() else _PACKAGE.parent / _PINS).read_text().splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {name: digest for digest, name in rows}


def describe(interpreter: Interpreter) -> str:
    packages = (f"{project} {version}" for project, version in _releases())
    return ", ".join([f"Python {interpreter.version}", *packages])


def download_wheels(interpreter: Interpreter, announce: Announce) -> dict[str, bytes]:
    pinned, chosen = pins(), []
    for (project, version), names in _releases().items():
        if not (name := index.best_wheel(names, interpreter)):
            raise EvidenceError(
                f"no pinned wheel of {project} {version} fits Python {interpreter.version} "
                f"on {interpreter.machine} with glibc {interpreter.glibc or 'absent'}",
                "Use Docker with the default base image, or CPython 3.11 to 3.14 with glibc 2.28.",
            )
        chosen.append(name)
    return {name: index.pinned_wheel(name, pinned[name], announce) for name in chosen}


def python_command(folder: str, *variables: str) -> tuple[str, ...]:
    return ("env", "OPENBLAS_NUM_THREADS=1", *variables, f"{folder}/bin/python", "-I")


def _releases() -> dict[tuple[str, str], list[str]]:
    releases: dict[tuple[str, str], list[str]] = {}
    for name in pins():
        project, version, *_ = name.split("-")
        releases.setdefault((project, version), []).append(name)
    return releases
