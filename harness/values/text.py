"""Users' text in our lines and commands, where it stays text."""

import difflib
import shlex
from itertools import zip_longest

FOREIGN_WORDS = " [not the engine's words]"  # follows the message of Python's own exception
_DIFF_LINES = 24
_LINE_WIDTH = 200


def is_same_answer(one: str, other: str) -> bool:
    """Python rewords its exceptions, so only their class and their place are the engine's."""
    (words, foreign, place), (other_words, other_foreign, other_place) = (
        text.partition(FOREIGN_WORDS) for text in (one, other)
    )
    if foreign and other_foreign:
        return (words.partition(":")[0], place) == (other_words.partition(":")[0], other_place)
    return words + place == other_words + other_place  # earlier baselines do not say whose


def first_other_line(before: str, now: str) -> tuple[int, str | None, str | None]:
    """Its number and both its versions, of two texts that differ."""
    pairs = enumerate(zip_longest(before.split("\n"), now.split("\n")), 1)
    number, (old, new) = next((number, pair) for number, pair in pairs if pair[0] != pair[1])
    return number, old and old[:_LINE_WIDTH], new and new[:_LINE_WIDTH]


def unified_diff(before: str, now: str) -> tuple[str, ...]:
    """The start of it, if it is long."""
    versions = (before.split("\n"), now.split("\n"))
    lines = list(difflib.unified_diff(*versions, "baseline", "now", lineterm="", n=1))
    if (more := len(lines) - _DIFF_LINES) > 1:
        lines[_DIFF_LINES:] = [f"and {more} more lines of the diff"]
    return tuple(lines)


def command(verb: str, case: str | None, *options: str) -> str:
    """A shell command on one line, in which the case's name stays a name."""
    named = [] if case is None else [case]
    words = [*options, "--", *named] if case and case.startswith("-") else [*named, *options]
    return " ".join(["fue-harness", verb, *map(_quoted, words)])


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def visible(text: str) -> str:
    """Text on one line, with control characters spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + visible(word.replace("\\", "\\\\").replace("'", "\\'")) + "'"
