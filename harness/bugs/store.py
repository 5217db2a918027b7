"""The bugs/ folder of a workspace."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import quote

from harness import storage
from harness.bank.workspace import SHIPPED, Workspace
from harness.bugs.fix import fix_of
from harness.bugs.record import Record, markdown, merged
from harness.check.known import KnownFaults
from harness.errors import FileError, UsageError
from harness.values.finding import ExpectedFailure
from harness.values.text import visible

INDEX = "INDEX.md"  # README.md belongs to upstream's own tool


class Store:
    """The tracker, which may hold upstream's own records too."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.folder = workspace.bugs

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("BUG-*.md"))

    def records(self) -> list[Record]:
        return [Record(path, storage.read_stored(path)) for path in self.files()]

    def find(self, name: str) -> Record:
        """By id or by number."""
        number = name.upper().removeprefix("BUG-")
        found = [record for record in self.records() if record.id == f"BUG-{number.zfill(4)}"]
        if len(found) != 1:
            count = f"{len(found)} records" if found else "no record"
            raise UsageError(f"{self.folder} has {count} with the id {name}")
        return found[0]

    def known(self) -> KnownFaults:
        """What accepted records expect, and the general faults of shipped ones that are not here.

        Without those, no case could be accepted on the pinned release before it had its records.
        """
        records = list(map(with_general_faults, self.records()))
        entries = [ExpectedFailure(r.id, where) for r in records for where in r.expected]
        here = {record.slug for record in records}
        for slug, shipped in _shipped_general_records().items():
            if slug not in here:
                bug = f"the shipped {shipped.id}"
                entries += [ExpectedFailure(bug, w) for w in shipped.listed if w.is_general]
        return KnownFaults(entries)

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Hold the folder while records are read and saved, then write its index."""
        self._workspace.require_writable()
        with storage.locked(self.folder):
            yield
            self._write(self.folder / INDEX, self.index())

    def renew_index(self) -> None:
        index = self.folder / INDEX
        current = index.exists() and storage.decode(index.read_bytes()) == self.index()
        if self._workspace.writable and not current:
            with self.editing():
                pass

    def save(self, record: Record, in_place_of: Record | None = None) -> None:
        obsolete = dict.fromkeys(in_place_of.files()) if in_place_of else {}
        files = record.files() | obsolete
        for path in sorted(files, key=lambda path: files[path] is None):  # a kill loses nothing
            if (text := files[path]) is None:
                path.unlink(missing_ok=True)
            else:
                self._write(path, text)

    def files_of(self, changed: Sequence[Record]) -> dict[Path, str | None]:
        """The files that would save these records, with the index."""
        if not changed:
            return {}
        records = {record.path: record for record in (*self.records(), *changed)}
        files = {path: text for record in changed for path, text in record.files().items()}
        return files | {self.folder / INDEX: self.index([records[p] for p in sorted(records)])}

    def next_id(self, taken: Iterable[str] = ()) -> str:
        names = [*(path.name for path in self.files()), *(r.id for r in self.records()), *taken]
        numbers = [int(found[1]) for name in names if (found := re.match(r"BUG-(\d+)", name))]
        return f"BUG-{max(numbers, default=0) + 1:04d}"

    def draft(
        self,
        title: str,
        severity: str,
        component: str,
        found_in: str,
        body: str,
        taken: Iterable[str] = (),
    ) -> Record:
        """An unsaved record with the next number."""
        bug = self.next_id(taken)
        slug = re.sub(r"[^a-z0-9]+", "-", title.lower())[:48].strip("-")
        return Record(self.folder / f"{bug}-{slug}.md", "---\n---\n").updated(
            body,
            id=bug,
            title=visible(title),
            status="open",
            severity=severity,
            component=component,
            found_in=found_in,
            reported=datetime.date.today().isoformat(),
            reporter="fue-harness",
            format=storage.RESULT_FORMAT,
        )

    def problems(self) -> list[str]:
        problems, records = [], []
        for path in self.files():
            try:
                records.append(Record(path, storage.read_stored(path)))
                problems += [f"{path.name}: {problem}" for problem in records[-1].problems()]
                fix_of(records[-1])
            except FileError as error:
                problems.append(error.cause)
        counts = Counter(record.id for record in records)
        return problems + [
            f"{n} records have the id {bug}: run `bugs renumber`"
            for bug, n in counts.items()
            if n > 1
        ]

    def index(self, records: Sequence[Record] | None = None) -> str:
        rows = [
            f"| [{markdown(r.id)}]({quote(r.path.name)}) | {markdown(r.status)} "
            f"| {markdown(r.get('severity'))} | {len(r.expected) or ''} "
            f"| {markdown(r.get('title'))} |"
            for r in records or self.records()
        ]
        head = [
            "# Bug records",
            "",
            "Generated by fue-harness; `fue-harness bugs check` renews it.",
            "",
        ]
        table = [
            "| Id | Status | Severity | Expected failures | Title |",
            "|---|---|---|---|---|",
            *rows,
        ]
        return "\n".join([*head, *table, ""])

    @staticmethod
    def _write(path: Path, text: str) -> None:
        if not path.exists() or storage.decode(path.read_bytes()) != text:
            storage.write_atomically(path, text)


def with_general_faults(record: Record) -> Record:
    """A copy of a shipped record gets those that it lacks because it was made before them."""
    shipped = _shipped_general_records().get(record.slug)
    if not shipped or record.get("general") or not record.is_accepted:
        return record
    general = [where for where in shipped.listed if where.is_general]
    return record.updated(expected=merged(record.listed, general), general=shipped.get("general"))


@cache
def _shipped_general_records() -> dict[str, Record]:
    return {r.slug: r for r in Store(Workspace(SHIPPED)).records() if r.get("general")}
