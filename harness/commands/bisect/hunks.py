"""The difference between two sources as small hunks, any set of which can be applied."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import combinations, groupby
from typing import NamedTuple

from harness.search.minimise import without_a_run
from harness.suite.changes import changed_files
from harness.toolchain.ctext import code_lines, function_at
from harness.toolchain.source import CORE, Source, ships

_FEW = 8  # hunks, among which every pair is tried


class Hunk(NamedTuple):
    """Lines from 0 that leave the old file, and lines of the new one that take their place."""

    file: str
    old_start: int
    old_end: int
    new_start: int
    new_end: int

    def pieces(self) -> list["Hunk"]:
        """Each line that goes, and each that comes."""
        file, old, old_end, new, new_end = self
        gone = [Hunk(file, n, n + 1, new, new) for n in range(old, old_end)]
        return gone + [Hunk(file, old_end, old_end, n, n + 1) for n in range(new, new_end)]


Hunks = tuple[Hunk, ...]


class Patch:
    """The changes that turn a good source into a bad one."""

    def __init__(self, good: Source, bad: Source) -> None:
        self._bad = bad
        # A core that was accepted alone is set in the bad source's package.
        # The texts are the bad source's too, since its build script may read them.
        whole = good.has_package and bad.has_package
        kept = {name: text for name, text in bad.package.items() if not (whole and ships(name))}
        self._tree = good.shipped() | kept
        names, new = changed_files(good, bad), bad.tree()
        self._old = {name: self._tree.get(name, b"").splitlines(True) for name in names}
        self._new = {name: new.get(name, b"").splitlines(True) for name in names}
        found = (hunk for name in names for hunk in self._hunks(name))
        self.hunks = tuple(hunk for hunk in found if not self._is_comment(hunk))

    def applied(self, hunks: Iterable[Hunk]) -> Source:
        tree = dict(self._tree)
        for file, own in groupby(sorted(hunks), lambda hunk: hunk.file):
            tree[file] = self._text(file, own)
            if not tree[file] and file not in self._bad.tree():
                del tree[file]
        return self._bad.with_tree(tree)

    def smaller(self, hunks: Hunks) -> Iterator[Hunks]:
        """Subsets to try. Some hunks compile only together, and must also go together."""
        for places in without_a_run(tuple(range(len(hunks)))):
            yield tuple(hunks[place] for place in places)
        by_name = defaultdict(set)
        for hunk in hunks:
            old, new = (
                set(re.findall(rb"[A-Za-z_]\w*", b" ".join(side))) for side in self._sides(hunk)
            )
            for name in sorted(old ^ new):
                by_name[name].add(hunk)
        pairs = combinations(hunks, 2) if len(hunks) <= _FEW else ()
        for together in (*by_name.values(), *pairs):
            rest = tuple(hunk for hunk in hunks if hunk not in together)
            if rest:
                yield rest
        yield from ((hunk,) for hunk in hunks if len(hunks) > 1)

    def joined(self, hunks: Hunks) -> list[Hunk]:
        """The hunks, with adjacent ones joined."""
        joined: list[Hunk] = []
        for hunk in sorted(hunks):
            last = joined[-1] if joined else None
            if last and (last.file, last.old_end, last.new_end) == (
                hunk.file,
                hunk.old_start,
                hunk.new_start,
            ):
                joined[-1] = last._replace(old_end=hunk.old_end, new_end=hunk.new_end)
            else:
                joined.append(hunk)
        return joined

    def function(self, hunk: Hunk) -> str | None:
        lines = self._new[hunk.file]
        if hunk.file.startswith(CORE):
            return function_at(b"".join(lines), hunk.new_start + 1)
        depth = None  # in Python, the nearest `def` that is indented less than all below it
        for line in reversed([line for line in lines[: hunk.new_start + 1] if line.strip()]):
            indent = len(line) - len(line.lstrip())
            if (depth is None or indent < depth) and not line.lstrip().startswith((b"#", b")")):
                found = re.match(rb"\s*(?:async )?def (\w+)", line)
                if found:
                    return found[1].decode()
                depth = indent
        return None

    def diff(self, hunk: Hunk) -> list[str]:
        signed = zip("-+", self._sides(hunk), strict=True)
        return [
            sign + line.decode(errors="replace").rstrip().expandtabs()
            for sign, side in signed
            for line in side
        ]

    def _sides(self, hunk: Hunk) -> tuple[Sequence[bytes], Sequence[bytes]]:
        file, old, old_end, new, new_end = hunk
        return self._old[file][old:old_end], self._new[file][new:new_end]

    def _hunks(self, file: str) -> Iterator[Hunk]:
        # A checkout from Windows has other line ends, which are no change.
        old, new = (
            [line.rstrip(b"\r\n") for line in side[file]] for side in (self._old, self._new)
        )
        for tag, i, i_end, j, j_end in SequenceMatcher(
            None, old, new, autojunk=False
        ).get_opcodes():
            if tag == "replace" and i_end - i == j_end - j:
                yield from (
                    Hunk(file, i + k, i + k + 1, j + k, j + k + 1) for k in range(i_end - i)
                )
            elif tag != "equal":
                yield Hunk(file, i, i_end, j, j_end)

    def _text(self, file: str, hunks: Iterable[Hunk]) -> bytes:
        lines, position = list[bytes](), 0
        for hunk in hunks:
            lines += [*self._old[file][position : hunk.old_start], *self._sides(hunk)[1]]
            position = hunk.old_end
        lines += self._old[file][position:]
        return b"".join(line if line.endswith(b"\n") else line + b"\n" for line in lines)

    def _is_comment(self, hunk: Hunk) -> bool:
        before, after = (
            " ".join(code_lines(self._text(hunk.file, some))).split() for some in ([], [hunk])
        )
        return hunk.file.startswith(CORE) and before == after
