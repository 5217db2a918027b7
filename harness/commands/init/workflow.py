"""`init --github`: a workflow for the engine's repository, and the wheel that it installs.

With the wheel in the repository, the workflow needs no variable, secret or second repository.
A pull request from a fork would be given none of them.
"""

import json
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from harness import storage
from harness.commands.init.own_wheel import own_wheel
from harness.errors import UsageError
from harness.toolchain.checkout import Checkout

_WORKFLOW = ".github/workflows/fue-harness.yml"
_WHEELS = ".github/fue-harness"
_IGNORE_RULES = "# The workflow installs this wheel, so git must keep it.\n!*.whl\n"


class Workflow(NamedTuple):
    """The files to write, in the engine's repository."""

    root: Path
    files: dict[Path, bytes | str]

    def write(self) -> str:
        storage.write_together(self.files)
        for wheel in (self.root / _WHEELS).glob("fue_harness-*.whl"):
            if wheel not in self.files:
                wheel.unlink()
        if self.root / _WORKFLOW in self.files:
            return f"Wrote {_WORKFLOW}, and the wheel that it installs in {_WHEELS}/. Commit both."
        return f"Renewed the wheel in {_WHEELS}/. Commit it. {_WORKFLOW} stays as it is."


def plan_workflow(workspace: Path) -> Workflow:
    """It writes nothing, so a refusal leaves no half-made workspace."""
    checkout = Checkout.holding(workspace.resolve())
    if not checkout:
        raise UsageError(f"--github needs the engine's checkout, and {workspace} is not inside one")
    root, files = checkout.folder, dict[Path, bytes | str]()
    path = root / _WORKFLOW
    if not path.exists():
        files[path] = _workflow_text(workspace.resolve().relative_to(root).as_posix())
    elif _WHEELS.encode() not in storage.read_bytes(path):
        raise UsageError(
            f"{_WORKFLOW} is there already, and does not install the harness from {_WHEELS}/",
            "To get a new one, delete it and repeat this command.",
        )
    name, content = own_wheel()
    files |= {root / _WHEELS / name: content, root / _WHEELS / ".gitignore": _IGNORE_RULES}
    return Workflow(root, files)


def _workflow_text(workspace: str) -> str:
    template = resources.files("harness.report").joinpath("templates/workflow.yml").read_text()
    # JSON is YAML. The start of an expression is written as one that gives that text.
    return template.replace("@WORKSPACE@", json.dumps(workspace).replace("${{", "${{ '${{' }}"))
