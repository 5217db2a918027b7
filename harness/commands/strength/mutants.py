"""Seeded one-token faults in C source."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from harness.suite.coverage import Line
from harness.toolchain.source import Source

_TOKEN = re.compile(
    rb"""(?P<skip>/\*.*?\*/ | //[^\n]* | ^[ \t]*\#(?:\\\n|[^\n])*)
    | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*'
    | [A-Za-z_]\w* | 0[xX]\w+
    | (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)
    | -> | \+\+ | -- | << | >> | [-+*/<>=!]= | \S""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_SWAPS = {
    "+": ["-"],
    "-": ["+"],
    "*": ["/"],
    "/": ["*"],
    "+=": ["-="],
    "-=": ["+="],
    "*=": ["/="],
    "/=": ["*="],
    "<": ["<=", ">"],
    "<=": ["<", ">"],
    ">": [">=", "<"],
    ">=": [">", "<"],
    "==": ["!="],
    "!=": ["=="],
}


class Mutant(Struct, frozen=True):
    line: Line
    offset: int
    old: str
    new: str
    text: str  # the line as it was

    def planted(self, source: Source) -> Source:
        content = source.files[self.line.file]
        head, tail = content[: self.offset], content[self.offset + len(self.old) :]
        # The spaces keep `a+-b` from becoming `a--b`.
        changed = head + f" {self.new} ".encode() + tail
        return replace(source, files=source.files | {self.line.file: changed}, published={})


def draw_mutants(source: Source, lines: Sequence[Line], seed: int) -> Iterator[Mutant]:
    """Every possible fault once, in a seeded order. Each line is as likely as any other."""
    by_line: dict[Line, list[Mutant]] = defaultdict(list)
    executable = {(line.file, line.number): line for line in lines}
    for file in sorted({line.file for line in lines}):
        content = source.files[file]
        rows = content.split(b"\n")
        for number, offset, old, new in _sites(content):
            if line := executable.get((file, number)):
                text = " ".join(rows[number - 1].decode(errors="replace").split())
                by_line[line].append(Mutant(line, offset, old, new, text))
    draw = random.Random(seed).random  # only random() is the same in every version of Python
    groups = list(by_line.values())
    while groups:
        group = groups[index := int(draw() * len(groups))]
        yield group.pop(int(draw() * len(group)))
        if not group:
            del groups[index]


def _sites(content: bytes) -> Iterator[tuple[int, int, str, str]]:
    number, position = 1, 0
    for token in _TOKEN.finditer(content):
        number += content.count(b"\n", position, token.start())
        position, old = token.start(), token[0].decode(errors="replace")
        if token["number"]:
            value = float(old)
            changes = [str(int(value) + 1) if old.isdigit() else repr(2 * value or 1.0)]
        else:
            changes = [] if token["skip"] else _SWAPS.get(old, [])
        yield from ((number, position, old, new) for new in changes)
