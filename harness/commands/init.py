"""`init`: make a workspace, beside a tracker that may be there already."""

import json
from importlib import metadata, resources
from pathlib import Path
from urllib.parse import urlsplit

from harness import storage
from harness.bank.workspace import FOLDERS, SHIPPED, Workspace, is_workspace
from harness.bugs.numbering import renumbered
from harness.bugs.store import Store
from harness.errors import UsageError
from harness.toolchain.checkout import Checkout

_WORKFLOW = ".github/workflows/fue-harness.yml"
# Reports are pinned by hash, and history only grows.
_ATTRIBUTES = b"*.out -text\nhistory.jsonl merge=union\n"


def init_workspace(folder: Path, with_bank: bool) -> None:
    """Files that are already there stay."""
    if is_workspace(folder):
        raise UsageError(f"{folder} is a workspace already")
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder")
    ignored = f"{storage.PRIVATE_PREFIX}*\n"
    files: dict[Path, bytes | str] = {folder / name / ".gitignore": ignored for name in FOLDERS}
    files[folder / "reference_runs/.gitattributes"] = _ATTRIBUTES
    shipped = []
    if with_bank:
        shipped = [
            SHIPPED / "series/.gitattributes",
            SHIPPED / "reference_runs/baselines/.gitattributes",
        ]
        shipped += (f for name in FOLDERS[1:3] for f in storage.visible_files(SHIPPED / name))
        theirs = Store(Workspace(folder))
        records = theirs.files_of(renumbered(Store(Workspace(SHIPPED)).records(), theirs))
        files |= {path: text for path, text in records.items() if text is not None}
    # engines.yaml marks a workspace, so it comes last.
    shipped += sorted((SHIPPED / "builds").glob("*.yaml"), key=lambda file: file.stem == "engines")
    kept = (file for file in shipped if file.name != "generate.py" and file.suffix != ".pyc")
    files |= {folder / file.relative_to(SHIPPED): file.read_bytes() for file in kept}
    storage.write_together({path: files[path] for path in files if not path.exists()})


def workflow_path(folder: Path) -> Path:
    """Where the engine's repository would keep it."""
    if not (checkout := Checkout.holding(folder.resolve())):
        raise UsageError(f"--github needs the engine's checkout, and {folder} is not inside one")
    if (path := checkout.folder / _WORKFLOW).exists():
        raise UsageError(f"{_WORKFLOW} is there already")
    return path


def write_workflow(path: Path, folder: Path) -> str:
    """Returns what is left for the user to do."""
    template = resources.files("harness.report").joinpath("templates/workflow.yml").read_text()
    place, origin = folder.resolve().relative_to(path.parents[2]).as_posix(), _installed_from()
    # JSON is YAML. The start of an expression is written as one that gives that text.
    values = {"WORKSPACE": place, "ORIGIN": origin}
    for name, value in values.items():
        template = template.replace(f"@{name}@", json.dumps(value).replace("${{", "${{ '${{' }}"))
    storage.write_atomically(path, template)
    ask = " Set the repository's variable FUE_HARNESS_SOURCE to what pip should install."
    return f"Wrote {_WORKFLOW}." + ask * (not origin)


def _installed_from() -> str:
    """The git commit that pip installed us from, without any credentials."""
    direct = json.loads(metadata.distribution("fue-harness").read_text("direct_url.json") or "{}")
    url = urlsplit(direct.get("url", ""))
    if "vcs_info" not in direct or url.scheme != "https":
        return ""
    public = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
    return f"git+{public}@{direct['vcs_info']['commit_id']}"
