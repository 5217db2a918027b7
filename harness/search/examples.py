"""Shrink a model that shows something, and save it."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, count
from pathlib import Path

from harness import storage
from harness.errors import UsageError
from harness.formats.inp_writer import write_inp
from harness.search.minimise import shrink
from harness.search.simpler_models import simpler_models
from harness.values.fit import Fit
from harness.values.model import Model

_HANG = 4  # a hang counts as this many fits for each second of the time limit

Answer = tuple[bool, list[Fit]]  # whether a model still shows it, and its fits


def shrunk(
    model: Model, ask: Callable[[list[Model]], list[Answer]], fits: float, timeout: float
) -> Model:
    """The effort is counted in fits, and not in seconds, so that the result can be repeated."""
    hangs = False

    def candidates(current: Model) -> Iterator[Model]:
        for simpler in simpler_models(current):
            if fits <= 0:
                return
            yield simpler

    def still(models: list[Model]) -> Iterator[bool]:
        nonlocal fits, hangs
        # After a hang, one at a time: the rest of a batch might hang for nothing.
        for some in ([one] for one in models) if hangs else [models]:
            for shows, made in ask(some) if fits > 0 else [(False, [])] * len(some):
                hung = any(fit.status == "timeout" for fit in made)
                fits -= 1 + hung * _HANG * timeout
                hangs |= hung
                yield shows

    return shrink(model, candidates, still)


def require_folder(folder: Path) -> None:
    """Check the folder for the examples before the search, so that its work is not lost."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise UsageError(f"--out needs a folder, and {existing} is a file")


def save(model: Model, folder: Path, title: str) -> Path:
    return save_text(write_inp(model), folder, title, ".inp")


def save_text(content: str, folder: Path, title: str, suffix: str) -> Path:
    """Write it under a name that is free, or whose file holds the same text already."""
    text = content.encode()
    stem = re.sub(r"[^a-z0-9]+", "_", title.lower())[:60].strip("_")
    numbered = (folder / f"{stem}_{number}{suffix}" for number in count(2))
    paths = chain([folder / (stem + suffix)], numbered)
    path = next(path for path in paths if _is_free(path) or _holds(path, text))
    if not path.exists():
        storage.write_atomically(path, text)
    return path


def _is_free(path: Path) -> bool:
    return not (path.exists() or path.is_symlink())


def _holds(path: Path, text: bytes) -> bool:
    """The size comes first, since another file of that name may be huge."""
    return path.is_file() and path.stat().st_size == len(text) and path.read_bytes() == text
