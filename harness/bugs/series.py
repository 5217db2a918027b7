"""All the fixes as a series of commits, in the mails that `git am` reads."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harness.bugs.fix import UNCHANGED, Fix, Tree, fix_of, mended, patch, with_needed_fixes
from harness.bugs.record import Record
from harness.errors import UsageError
from harness.values.text import visible

_HEADERS = """\
From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001
From: fue-harness <fue-harness@example.invalid>
Subject: [PATCH {number}/{count}] {subject}
MIME-Version: 1.0
Content-Type: text/plain; charset=UTF-8
Content-Transfer-Encoding: 8bit

"""
# git would take such a line for a header, for the next mail, or for the start of the diff.
_SPECIAL_LINE = re.compile(r"^(?=---|diff -|Index: |From[ :]|Subject:|Date:|\[PATCH)", re.MULTILINE)
_TOGETHER = "\n\nThe next change belongs to this commit, since neither is right alone.\n\n"
_WIDTH = 72


class Commit(NamedTuple):
    """One fix, or several that need each other."""

    bugs: tuple[str, ...]
    subject: str
    body: str
    diff: bytes
    keeps_published: bool  # so do all the commits that it needs

    def file_name(self, number: int) -> str:
        words = re.findall(r"[a-z0-9]+", self.subject.lower())
        return f"{number:04d}-{'-'.join(words[:8])}.patch"

    def mail(self, number: int, count: int) -> bytes:
        headers = _HEADERS.format(number=number, count=count, subject=self.subject)
        body = _SPECIAL_LINE.sub(" ", self.body)
        return f"{headers}{body}\n---\n".encode() + self.diff


class Series(NamedTuple):
    """What an engine lacks. The commits that keep the published figures come first."""

    commits: list[Commit]
    present: list[str]  # the records whose fixes the engine has
    left_out: dict[str, str]  # those whose fixes do not fit it, with the reason


def series_for(tree: Tree, records: Sequence[Record]) -> Series:
    fixes = {record.id: fix for record in records if (fix := fix_of(record))}
    present = [bug for bug, fix in fixes.items() if fix.is_in(tree)]
    # Fixes that need each other lack the same set of fixes, and no others do.
    groups: dict[frozenset[str], list[Record]] = {}
    for record in records:
        if record.id in fixes and record.id not in present:
            lacking = frozenset(with_needed_fixes(record.id, records)).difference(present)
            groups.setdefault(lacking, []).append(record)

    def keeps_published(bugs: frozenset[str]) -> bool:
        return all(fixes[bug].published == UNCHANGED for bug in bugs)

    commits = []
    left_out: dict[str, str] = {}
    # A fix lacks more than any fix that it needs, so it comes after them.
    for lacking in sorted(groups, key=lambda bugs: (not keeps_published(bugs), len(bugs))):
        own = {record.id: fixes[record.id] for record in groups[lacking]}
        missing = sorted(lacking.intersection(left_out))
        if missing:
            left_out |= dict.fromkeys(own, f"it needs the fix of {missing[0]}")
            continue
        try:
            after = mended(tree, own)
        except UsageError as error:
            left_out |= dict.fromkeys(own, error.cause)
            continue
        subject, _, body = _message(groups[lacking], own).partition("\n")
        diff = patch(tree, after)
        commits.append(Commit(tuple(own), subject, body.strip(), diff, keeps_published(lacking)))
        tree = after
    return Series(commits, present, left_out)


def _message(records: Sequence[Record], fixes: Mapping[str, Fix]) -> str:
    texts = [fixes[r.id].message.strip() or f"Fix: {r.get('title')}" for r in records]
    changes = [fix.published or "not measured." for fix in fixes.values()]
    moved = " ".join(change for change in changes if change != UNCHANGED) or "none."
    published = textwrap.fill(f"Published figures that change (tests/real_cases): {moved}", _WIDTH)
    lines = f"{_TOGETHER.join(texts)}\n\n{published}".split("\n")
    return "\n".join(map(visible, lines))
