"""Seeded mutations of one token in C or Python source."""

import ast
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from harness.toolchain.source import CORE, Source

_C_TOKEN = re.compile(
    rb"""(?P<skip>/\*.*?\*/ | //[^\n]* | ^[ \t]*\#(?:\\\n|[^\n])*)
    | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*'
    | [A-Za-z_]\w* | 0[xX]\w+
    | (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)
    | -> | \+\+ | -- | << | >> | [-+*/<>=!]= | \S""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_PYTHON_TOKEN = re.compile(
    rb"""(?P<skip>\#[^\n]*) | "{3}(?:\\.|[^\\])*?"{3} | '{3}(?:\\.|[^\\])*?'{3}
    | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*'
    | [A-Za-z_]\w* | 0[xX]\w+
    | (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)
    | -> | \*\* | // | << | >> | [-+*/<>=!]= | \S""",
    re.DOTALL | re.VERBOSE,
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
_PYTHON_SWAPS = _SWAPS | {"and": ["or"], "or": ["and"], "True": ["False"], "False": ["True"]}


class Line(Struct, frozen=True):
    """An executable line. A C file goes by its path below csrc/."""

    file: str
    number: int
    function: str
    reached: bool


class Mutant(Struct, frozen=True):
    """One token, and what takes its place."""

    line: Line
    offset: int
    old: str
    new: str
    text: str  # the line as it was

    def planted(self, source: Source) -> Source:
        content = source.tree()[path := _path(self.line.file)]
        head, tail = content[: self.offset], content[self.offset + len(self.old) :]
        # The spaces keep `a+-b` from becoming `a--b`.
        changed = head + f" {self.new} ".encode() + tail
        return source.with_tree(source.tree() | {path: changed})

    def parses(self, source: Source) -> bool:
        """Whether mutated Python is still valid. For C, the compiler will tell."""
        try:
            if self.line.file.endswith(".py"):
                ast.parse(self.planted(source).package[self.line.file])
        except SyntaxError:
            return False
        return True


def _path(file: str) -> str:
    return file if file.endswith(".py") else CORE + file


def draw_mutants(source: Source, lines: Sequence[Line], seed: int) -> Iterator[Mutant]:
    """Every possible mutation once, in a seeded order. Each line is as likely as any other."""
    by_line: dict[Line, list[Mutant]] = defaultdict(list)
    executable = {(line.file, line.number): line for line in lines}
    for file in sorted({line.file for line in lines}):
        content = source.tree()[_path(file)]
        rows = content.split(b"\n")
        for number, offset, old, new in _sites(content, file.endswith(".py")):
            line = executable.get((file, number))
            if line:
                text = " ".join(rows[number - 1].decode(errors="replace").split())
                by_line[line].append(Mutant(line, offset, old, new, text))
    draw = random.Random(seed).random  # only random() is the same in every version of Python
    groups = list(by_line.values())
    while groups:
        group = groups[index := int(draw() * len(groups))]
        yield group.pop(int(draw() * len(group)))
        if not group:
            del groups[index]


def _sites(content: bytes, is_python: bool) -> Iterator[tuple[int, int, str, str]]:
    number, position = 1, 0
    tokens, swaps = (_PYTHON_TOKEN, _PYTHON_SWAPS) if is_python else (_C_TOKEN, _SWAPS)
    for token in tokens.finditer(content):
        number += content.count(b"\n", position, token.start())
        position, old = token.start(), token[0].decode(errors="replace")
        if token["number"]:
            value = float(old)
            changes = [str(int(value) + 1) if old.isdigit() else repr(2 * value or 1.0)]
        else:
            changes = [] if token["skip"] else swaps.get(old, [])
        yield from ((number, position, old, new) for new in changes)
