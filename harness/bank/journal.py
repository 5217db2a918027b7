"""Replace several files as one step, even if the process is killed between two of them.

All new contents are written first. A journal then lists them, and from that moment the change
counts as made: whoever finds the journal completes it.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from harness import storage
from harness.errors import FileError

_NAME = f"{storage.PRIVATE_PREFIX}journal"


def write(folder: Path, files: Mapping[Path, bytes | str | None]) -> None:
    """The journal lies in `folder`, and names files below its parent. None removes a file."""
    finish(folder)
    contents = {path: content for path, content in files.items() if content is not None}
    with storage.drafted(contents) as drafts:
        steps = {
            path.relative_to(folder.parent).as_posix(): drafts[path].name
            if path in drafts
            else None
            for path in files
        }
        try:
            storage.write_atomically(folder / _NAME, json.dumps(steps))
        finally:
            if is_pending(folder):
                drafts.clear()  # they are the journal's now, and must outlive a signal
    finish(folder)


def is_pending(folder: Path) -> bool:
    return os.path.lexists(folder / _NAME)


def finish(folder: Path) -> bool:
    """False if there was nothing to do. Each step may be taken twice."""
    if not is_pending(folder):
        return False
    for name, draft in _steps(folder / _NAME).items():
        path = folder.parent / name
        if draft is None:
            path.unlink(missing_ok=True)
        elif (written := path.resolve().with_name(draft)).exists():
            storage.move_into_place(written, path)
    (folder / _NAME).unlink()
    return True


def _steps(journal: Path) -> dict[str, str | None]:
    try:
        document = json.loads(storage.read_stored(journal))
    except ValueError as error:
        raise FileError(journal, None, f"is damaged: {error}", "Delete it.") from error
    steps = storage.convert(document, dict[str, str | None], journal)
    for name, draft in steps.items():
        outside = Path(name).is_absolute() or ".." in Path(name).parts
        if outside or (draft is not None and Path(draft).name != draft):
            raise FileError(journal, None, f"names {name}, outside the workspace", "Delete it.")
    return steps
