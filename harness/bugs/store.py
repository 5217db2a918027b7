"""The bug records of a workspace."""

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
from harness.errors import EvidenceError, FileError, UsageError
from harness.values.finding import ExpectedFailure
from harness.values.text import visible

INDEX = "INDEX.md"  # README.md belongs to upstream's own tool
# Upstream counts from 1, and its reader wants four digits. So our records have ranges of their own.
SHIPPED_IDS, FILED = range(8001, 9000), range(9001, 10000)


class Store:
    """The folder of records. One from an earlier release may hold upstream's records too."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.folder = workspace.bugs

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("BUG-*.md"))

    def records(self) -> list[Record]:
        return [Record(path, storage.read_stored(path)) for path in self.files()]

    def shipped_and_own(self) -> list[Record]:
        """The shipped records as they are today, since copies age, and then the others here."""
        shipped = _shipped_records()
        own = [record for record in self.records() if record.slug not in shipped]
        return [*shipped.values(), *own]

    def find(self, name: str) -> Record:
        """By its id, or by the end of its number: 14 finds BUG-8014.

        A record that was merged into another leads to that one.
        """
        record = self._only(name)
        return self._only(record.merged_into) if record.merged_into else record

    def _only(self, name: str) -> Record:
        found = self._named(name)
        if not found:
            raise UsageError(f"{self.folder} has no record with the id {name}")
        if len(found) > 1:
            ids = " and ".join(record.id for record in found)
            raise UsageError(f"{name} names {len(found)} records: {ids}")
        return found[0]

    def holding(self, name: str) -> "Store":
        """This store, or the shipped one if that alone has the record."""
        shipped = Store(Workspace(SHIPPED, writable=False))
        return shipped if not self._named(name) and shipped._named(name) else self

    def _named(self, name: str) -> list[Record]:
        digits = name.upper().removeprefix("BUG-")
        if not re.fullmatch(r"[0-9]{1,4}", digits):
            return []
        number, records = int(digits), self.records()
        exact = [record for record in records if record.id == _id(number)]
        if exact:
            return exact
        ids = [_id(numbers[number - 1]) for numbers in (SHIPPED_IDS, FILED) if 0 < number < 1000]
        return [record for record in records if record.id in ids]

    def known(self) -> KnownFaults:
        """What accepted records expect, and the general faults of shipped ones that are not here.

        Without those, no case could be accepted on the pinned release before it had its records.
        """
        records = list(map(with_general_faults, self.records()))
        here = {record.slug for record in records}
        absent = [record for slug, record in _shipped_records().items() if slug not in here]
        general = _expected(record for record in absent if record.get("general"))
        entries = _expected(records) + [entry for entry in general if entry.where.is_general]
        return KnownFaults(entries, cache(lambda: _expected([*records, *absent])))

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
            text = files[path]
            if text is None:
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
        used = [number for number in numbers if number in FILED]
        number = max(used) + 1 if used else FILED[0]
        if number not in FILED:
            raise EvidenceError(f"no id is free after {_id(FILED[-1])} in {self.folder}")
        return _id(number)

    def renumber_duplicates(self) -> list[str]:
        """Of two records with one id, a person's keeps it, or else the older."""

        def claim(record: Record) -> tuple[bool, str]:
            return record.get("reporter") == "fue-harness", record.get("reported")

        done, seen = [], set()
        with self.editing():
            for record in sorted(self.records(), key=claim):
                if record.id in seen:
                    renamed = record.renumbered(self.next_id(), self.folder)
                    self.save(renamed, in_place_of=record)
                    done.append(f"{record.path.name} is now {renamed.id}")
                seen.add(record.id)
        return done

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
        survivors = {record.id for record in records if not record.merged_into}
        problems += [
            f"{record.path.name}: `duplicate_of` must name a record that is no duplicate itself"
            for record in records
            if record.merged_into and record.merged_into not in survivors
        ]
        counts = Counter(record.id for record in records)
        return problems + [
            f"{n} records have the id {bug}: run `bugs renumber`"
            for bug, n in counts.items()
            if n > 1
        ]

    def index(self, records: Sequence[Record] | None = None) -> str:
        rows = list(map(_index_row, records or self.records()))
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
    shipped = _shipped_records().get(record.slug)
    if not (shipped and shipped.get("general")) or record.get("general") or not record.is_accepted:
        return record
    general = [where for where in shipped.listed if where.is_general]
    return record.updated(expected=merged(record.listed, general), general=shipped.get("general"))


def _id(number: int) -> str:
    return f"BUG-{number:04d}"


def _expected(records: Iterable[Record]) -> list[ExpectedFailure]:
    return [ExpectedFailure(record.id, where) for record in records for where in record.expected]


@cache
def _shipped_records() -> dict[str, Record]:
    """By slug, since an earlier release gave its copies of them other numbers."""
    return {record.slug: record for record in Store(Workspace(SHIPPED)).records()}


def _index_row(record: Record) -> str:
    link = f"[{markdown(record.id)}]({quote(record.path.name)})"
    status, severity = markdown(record.status), markdown(record.get("severity"))
    expected = len(record.expected) or ""
    return f"| {link} | {status} | {severity} | {expected} | {markdown(record.get('title'))} |"
