"""A workspace, an engine and a lab: what every command works with."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from harness.bank.cases import Bank, load_file
from harness.bank.workspace import Workspace
from harness.subjects.lab import Engine, Lab
from harness.toolchain.source import Source, load_source
from harness.values.build import Build
from harness.values.finding import Case


class Session:
    def __init__(self, workspace: Workspace, lab: Lab, engine: str | None = None) -> None:
        self.workspace = workspace
        self.lab = lab
        self.engine_choice = engine

    @cached_property
    def source(self) -> Source:
        return load_source(self.engine_choice, self.workspace.releases())

    def with_engine(self, choice: str) -> "Session":
        return Session(self.workspace, self.lab, choice)

    def engines(self, builds: Sequence[Build]) -> list[Engine]:
        return self.lab.engines(self.source, builds)

    def case(self, choice: str) -> Case:
        """A file, or a case of the bank."""
        path = Path(choice)
        return load_file(path) if path.exists() and not path.is_dir() else self._bank.one(choice)

    @cached_property
    def _bank(self) -> Bank:
        return Bank(self.workspace)

    def engine_options(self, start: Path) -> tuple[str, ...]:
        """The options that name this engine to a command that starts in another folder."""
        if not (choice := self.engine_choice):
            return ()
        if choice not in self.workspace.releases().releases:
            choice = os.path.relpath(choice, start)
        return ("--engine", choice)


def is_strict(choice: bool | None) -> bool:
    in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    return in_ci if choice is None else choice
