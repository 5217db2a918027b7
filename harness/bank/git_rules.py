"""The .gitattributes and .gitignore files that let a workspace be committed and merged."""

from collections.abc import Collection
from pathlib import Path

from harness import storage
from harness.bank.workspace import Workspace

# Reports are known by their hashes, so git must keep their bytes. The other files have one entry
# a line, so a merge can keep the lines of both branches.
_REFERENCE_RULES = (
    "*.out -text",
    "history.jsonl merge=union",
    "adopted.yaml merge=union",
)
_IGNORE_RULES = f"""\
# Every file here belongs in the repository, even if a pattern in a folder above would ignore it.
!*
{storage.PRIVATE_PREFIX}*
__pycache__/
.DS_Store
.*.swp
*~
"""


def attribute_files(workspace: Workspace, dropping: Collection[str] = ()) -> dict[Path, str]:
    """The .gitattributes file with all our rules, unless it is so already."""
    path = workspace.references / ".gitattributes"
    lines = storage.read_stored(path).splitlines() if path.exists() else []
    wanted = [line for line in lines if line not in dropping]
    wanted += [rule for rule in _REFERENCE_RULES if rule not in lines]
    return {} if wanted == lines else {path: "".join(f"{line}\n" for line in wanted)}


def ignore_files(workspace: Workspace) -> dict[Path, str]:
    return {folder / ".gitignore": _IGNORE_RULES for folder in workspace.folders}
