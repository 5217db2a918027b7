"""The .gitattributes and .gitignore files that let a workspace be committed and merged."""

from pathlib import Path

from harness import storage
from harness.bank.workspace import FOLDERS, Workspace

# Reports are known by their hashes, so git must keep their bytes. The other files have one entry
# a line, so a merge can keep the lines of both branches.
_REFERENCE_RULES = (
    "*.out -text",
    "history.jsonl merge=union",
    "adopted.yaml merge=union",
    "baselines/*.jsonl merge=union",
    "baselines/*.txt merge=union",
)
_BASELINE_RULES = """\
# Reviewers read BUILD.txt, which is written with BUILD.jsonl. `git diff --text` shows both.
*.jsonl -diff linguist-generated eol=lf
"""
_IGNORE_RULES = f"""\
# Every file here belongs in the repository, even if a pattern in a folder above would ignore it.
!*
{storage.PRIVATE_PREFIX}*
__pycache__/
.DS_Store
.*.swp
*~
"""


def attribute_files(workspace: Workspace) -> dict[Path, str]:
    """Each .gitattributes file that lacks any of our rules, with the rules added."""
    files = {}
    path = workspace.references / ".gitattributes"
    lines = storage.read_stored(path).splitlines() if path.exists() else []
    if lacking := [rule for rule in _REFERENCE_RULES if rule not in lines]:
        files[path] = "".join(f"{line}\n" for line in (*lines, *lacking))
    if not (path := workspace.references / "baselines/.gitattributes").exists():
        files[path] = _BASELINE_RULES
    return files


def ignore_files(workspace: Workspace) -> dict[Path, str]:
    return {workspace.root / name / ".gitignore": _IGNORE_RULES for name in FOLDERS}
