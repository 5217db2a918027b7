"""The changed lines of texts. One edit changes every report alike, so each is shown once."""

import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from harness.values.change import Change
from harness.values.fault import Difference
from harness.values.text import without_numbers, wording

_REPEAT = re.compile(r"(\W)\1+")


class LineChange(NamedTuple):
    """A line as it was and as it is. None is a line that came or went."""

    old: str | None
    new: str | None

    def shown(self) -> list[str]:
        signed = (("-", self.old), ("+", self.new))
        return [sign + line.expandtabs() for sign, line in signed if line is not None]

    @property
    def has_other_words(self) -> bool:
        return wording(self.old or "") != wording(self.new or "")


def changed_lines(difference: Difference) -> Iterator[LineChange]:
    """Where a hunk replaces as many lines as it removes, they are paired."""
    body = difference.diff[2:]  # after the two lines that name the sides
    for is_header, lines in groupby(body, lambda line: line.startswith("@@")):
        hunk = [] if is_header else list(lines)
        removed = [line[1:] for line in hunk if line.startswith("-")]
        added = [line[1:] for line in hunk if line.startswith("+")]
        if len(removed) == len(added):
            yield from map(LineChange, removed, added)
        else:
            yield from (LineChange(line, None) for line in removed)
            yield from (LineChange(None, line) for line in added)


def distinct_lines(entries: Sequence[tuple[Change, Difference]]) -> list[LineChange]:
    """One example of each way in which a line changed. Those with other words come first."""
    examples: dict[Hashable, LineChange] = {}
    for change, difference in entries:
        fit_moved = any(other.aspect == "fit" for other in change.differences)
        for line in changed_lines(difference):
            examples.setdefault(_way(line, difference, fit_moved), line)
    return sorted(examples.values(), key=lambda line: not line.has_other_words)


def _way(line: LineChange, difference: Difference, fit_moved: bool) -> Hashable:
    if difference.aspect in ("script", "memory"):
        return line
    # Other numbers redraw every plot, so then only the words tell two lines apart.
    outline = wording if fit_moved else _form
    return tuple(None if text is None else outline(text) for text in line)


def _form(line: str) -> str:
    """A line without its numbers, its spaces, and the lengths of its bars."""
    return _REPEAT.sub(r"\1", without_numbers(line).replace(" ", ""))
