"""What is proven: the pinned release with some fixes, and the builds that those go into."""

import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from harness.bank.workspace import RECIPES, SHIPPED
from harness.bugs.fix import FIX_BLOCK, Fix, fix_of, has_patch, mended, with_needed_fixes
from harness.bugs.record import Record
from harness.bugs.store import SHIPPED_IDS
from harness.errors import UsageError
from harness.subjects.factory import SubjectFactory
from harness.subjects.subject import Subject
from harness.suite.session import Session
from harness.toolchain.source import CORE, Source

TOGETHER = "together"


@dataclass(frozen=True)
class Patch:
    """Records that have the same edits, with those that they need, share one."""

    name: str
    fixes: Mapping[str, Fix]  # by id: all that it includes
    own: Sequence[str]  # the ids that it is the patch of
    mends: Sequence[Record]  # every record whose fault these edits should remove

    def goes_into_the_core(self) -> bool:
        edits = chain.from_iterable(fix.edits for fix in self.fixes.values())
        return any(edit.file.startswith(CORE) for edit in edits)

    def mends_the_core(self) -> bool:
        """By its own edits. A fix in Python that needs one in C still leaves the core its fault."""
        return any(edit.file.startswith(CORE) for edit in self.fixes[self.name].edits)


@dataclass
class Findings:
    """What one step saw of one patch. Any fault rejects the patch."""

    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # figures, and what could not be checked


class Engines:
    """The pinned release, with and without fixes. Both are built here, with the same tools."""

    def __init__(self, session: Session, records: Sequence[Record], builds: Sequence[str]) -> None:
        self.records = records
        self.builds = builds
        release = session.with_release(session.workspace.releases().pinned)
        self.session = release.with_engine(replace(release.source, published={}))
        self._factory = session.factory

    @cached_property
    def tree(self) -> dict[str, bytes]:
        return self.session.source.tree()

    @cached_property
    def patches(self) -> list[Patch]:
        return _patches_of(self.records)

    @cached_property
    def all_fixes(self) -> Patch:
        fixes = {record.id: fix for record in self.records if (fix := fix_of(record))}
        mends = list(filter(has_patch, self.records))
        return Patch(TOGETHER, fixes, own=(), mends=mends)

    def source(self, patch: Patch) -> Source:
        return self.session.source.with_tree(mended(self.tree, patch.fixes))

    def unpatched(self, build: str) -> Subject:
        return self.session.subject(build)

    def patched(self, patch: Patch, build: str) -> Subject:
        return Session(self.session.workspace, self._factory, self.source(patch)).subject(build)

    @contextmanager
    def for_one_patch(self) -> Iterator[None]:
        """The patched engines end with this block, which frees their memory."""
        try:
            with SubjectFactory(RECIPES, "host") as self._factory:
                yield
        finally:
            self._factory = self.session.factory

    def is_core(self, build: str) -> bool:
        return self.session.workspace.build(build).subject == "core"

    def builds_for(self, patch: Patch, wanted: Iterable[str]) -> list[str]:
        """Those of the wanted builds that were chosen, and that the patch goes into."""
        chosen = [build for build in wanted if build in self.builds]
        return [build for build in chosen if patch.goes_into_the_core() or not self.is_core(build)]

    def mendable_on(self, build: str) -> set[str]:
        """The records whose patches mend it."""
        bugs: set[str] = set()
        for patch in self.patches:
            if patch.mends_the_core() or not self.is_core(build):
                bugs.update(patch.own)
        return bugs


def _patches_of(records: Sequence[Record]) -> list[Patch]:
    """One for each distinct set of edits, in the order of the ids."""
    mendable = list(filter(has_patch, records))
    needed = {record.id: with_needed_fixes(record.id, records) for record in mendable}
    patches: dict[str, Patch] = {}
    for fixes in needed.values():
        own = [bug for bug in needed if needed[bug].keys() == fixes.keys()]
        mends = [record for record in mendable if needed[record.id].keys() <= fixes.keys()]
        name = next((bug for bug in own if bug in fixes), own[0])
        patches[name] = Patch(name, fixes, own, mends)
    return [patches[name] for name in sorted(patches)]


def with_fixes_of(revision: str, records: Sequence[Record]) -> list[Record]:
    """Today's records, with the fix blocks that they had in a revision of this repository."""
    earlier = {}
    for name in _git("ls-tree", "--name-only", revision, "--", "bugs/").splitlines():
        if Path(name).match("BUG-*.md"):
            text = _git("show", f"{revision}:{name}")
            record = Record(Path(name), re.sub(r"BUG-0(\d{3})", _shipped_id, text))
            earlier[record.id] = record
    return [_with_fix_of(earlier.get(record.id), record) for record in records]


def _shipped_id(old: re.Match[str]) -> str:
    """Shipped records once counted from BUG-0001."""
    return f"BUG-{SHIPPED_IDS[int(old[1]) - 1]}"


def _with_fix_of(earlier: Record | None, record: Record) -> Record:
    block = FIX_BLOCK.search(earlier.text) if earlier else None
    body = FIX_BLOCK.sub("", record.body)
    return record.updated(f"{body}\n{block[0]}\n" if block else body)


def _git(*words: str) -> str:
    done = subprocess.run(["git", *words], cwd=SHIPPED, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise UsageError(f"git {words[0]} failed: {done.stderr.strip()}")
    return done.stdout
