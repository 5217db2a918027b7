"""A record's fix: find-and-replace edits of the engine, in a `yaml fix` block of its text.

Being part of the text, a fix follows its record into another workspace.
"""

import difflib
import re
from collections.abc import Iterable, Mapping
from typing import Annotated

from msgspec import Meta, Struct

from harness import storage
from harness.bugs.record import Record
from harness.errors import UsageError
from harness.values.build import Edit

Tree = Mapping[str, bytes]  # the engine's files, by their paths in its repository
UNCHANGED = "none"  # as a fix's `published`

FIX_BLOCK = re.compile(r"^```yaml fix\n(.*?)^```$", re.DOTALL | re.MULTILINE)
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")  # as git splits them: a form feed ends no line


class FixEdit(Edit, frozen=True, forbid_unknown_fields=True):
    """An edit of any file of the engine. `find` must occur exactly `times` times in it."""

    times: Annotated[int, Meta(ge=1)] = 1

    def new_text_in(self, tree: Tree) -> int:
        return tree.get(self.file, b"").count(self.replace.encode())

    def is_in(self, tree: Tree) -> bool:
        """The new text is there, and the old text is left only where the new text repeats it."""
        new = self.new_text_in(tree)
        old = tree.get(self.file, b"").count(self.find.encode())
        return new >= self.times and old == new * self.replace.count(self.find)


class Fix(Struct, frozen=True, forbid_unknown_fields=True):
    """The edits that mend one record's fault, and the records whose fixes must come with them."""

    edits: tuple[FixEdit, ...] = ()  # none, where a fix that it needs mends this fault too
    needs: tuple[str, ...] = ()
    message: str = ""  # of its commit in the engine's repository
    published: str = ""  # which figures of the preserved runs it changes; empty if not measured
    failing_tests: tuple[str, ...] = ()  # upstream's that assert the old behaviour, by pytest's ids

    def __post_init__(self) -> None:
        if not (self.edits or self.needs):
            raise ValueError("a fix must have `edits` or `needs`")

    def is_in(self, tree: Tree) -> bool:
        """Edits that only delete prove nothing: their lines may have changed in another way."""
        writes = any(edit.replace not in edit.find for edit in self.edits)
        return writes and all(edit.is_in(tree) for edit in self.edits)


def fix_of(record: Record) -> Fix | None:
    """The record's own edits."""
    fix = _stated_fix(record)
    return fix if fix and fix.edits else None


def has_patch(record: Record) -> bool:
    """Its own, or that of a record whose fix mends both."""
    return _stated_fix(record) is not None


def _stated_fix(record: Record) -> Fix | None:
    block = FIX_BLOCK.search(record.text)
    if not block:
        return None
    line = record.text.count("\n", 0, block.start(1)) + 1
    return storage.convert(storage.parse_yaml(block[1], record.path, line), Fix, record.path)


def with_needed_fixes(bug: str, records: Iterable[Record]) -> dict[str, Fix]:
    """A record's fix and all that it needs, by id. Two fixes may need each other."""
    by_id = {record.id: record for record in records}
    fixes: dict[str, Fix] = {}
    wanted = [bug]
    while wanted:
        name = wanted.pop()
        if name in fixes:
            continue
        fix = _stated_fix(by_id[name]) if name in by_id else None
        if not fix:
            needed = "" if name == bug else f", which {bug} needs"
            raise UsageError(f"there is no patch for {name}{needed}")
        fixes[name] = fix
        wanted += fix.needs
    return {name: fix for name, fix in sorted(fixes.items()) if fix.edits}


def mended(tree: Tree, fixes: Mapping[str, Fix]) -> dict[str, bytes]:
    """The engine with these fixes. One that it has already is not applied again."""
    files = dict(tree)
    for bug, fix in fixes.items():
        if fix.is_in(tree):
            continue
        if all(edit.new_text_in(tree) for edit in fix.edits):
            raise UsageError(
                f"the fix of {bug} writes no text that this engine lacks, "
                "so nothing would show that it has been applied",
                "Put some of the text around an edit into both its `find` and its `replace`.",
            )
        for edit in fix.edits:
            text = files.get(edit.file, b"")
            found = text.count(edit.find.encode())
            if found != edit.times:
                raise UsageError(
                    f"the fix of {bug} does not fit this engine: {edit.file} has "
                    f"{edit.find!r} {found} time(s), expected {edit.times}",
                    "With --engine, name the release that the record was found in.",
                )
            files[edit.file] = text.replace(edit.find.encode(), edit.replace.encode())
    return files


def patch(before: Tree, after: Tree) -> bytes:
    """A diff for `git apply`. It is bytes, since some of the engine's files are in Latin-1."""
    lines: list[bytes] = []
    for name in sorted(name for name in after if after[name] != before[name]):
        lines += difflib.diff_bytes(
            difflib.unified_diff,
            _LINE.findall(before[name]),
            _LINE.findall(after[name]),
            f"a/{name}".encode(),
            f"b/{name}".encode(),
        )
    unended = b"\n\\ No newline at end of file\n"
    return b"".join(line if line.endswith(b"\n") else line + unended for line in lines)
