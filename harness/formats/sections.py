"""The lexical layer of .inp files: sections of lines of fields, and the numbers in them."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.errors import FileError

PIECE = 500_000  # characters that are split at a time, since fields take 100 times the memory

NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
INTEGER = re.compile(r"[+-]?\d{1,9}(\.0*)?", re.ASCII)
COMMA_DECIMAL = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?", re.ASCII)
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}", re.ASCII)


class InputLine(NamedTuple):
    """The fields of one line, with its number."""

    number: int
    fields: list[str]


Section = list[InputLine]


class Piece(NamedTuple):
    """A part of a file that is read at once."""

    first_line: int
    text: str
    last: bool


def pieces(text: str, path: str) -> Iterator[Piece]:
    """Runs of whole lines, up to DOS's end-of-file mark. There is always one."""
    start, number = 0, 1
    mark = text.find("\x1a")
    end = mark if mark >= 0 else len(text)
    while end - start > PIECE:
        cut = text.rfind("\n", start, start + PIECE + 1)
        if cut < 0:
            raise FileError(path, number, f"the line is over the limit of {PIECE:,} characters")
        yield Piece(number, text[start:cut], last=False)
        start, number = cut + 1, number + text.count("\n", start, cut + 1)
    yield Piece(number, text[start:end], last=True)


def split_sections(piece: Piece) -> list[Section]:
    """The sections that hold anything. The words on a `**` line mean nothing."""
    # Spreadsheets add separators and quotes; word processors add the Unicode minus.
    text = piece.text.replace(";", " ").replace('"', " ").replace("−", "-")
    sections: list[Section] = []
    lines: list[InputLine] | None = None if piece.first_line == 1 else []
    for number, row in enumerate(text.split("\n"), piece.first_line):
        fields = row.split()
        if not fields:
            continue
        if fields[0][0] == "*":
            lines = [] if fields[0].startswith("**") else lines
        elif lines is not None:
            if not lines:
                sections.append(lines)
            lines.append(
                tuple.__new__(InputLine, (number, fields))
            )  # twice as quick as InputLine()
    return sections


def quoted(field: str) -> str:
    return repr(field if len(field) <= 40 else field[:40] + "…")


class Cursor:
    """Walks the sections of a file's first piece, and words each error with file and line."""

    def __init__(self, path: str, sections: list[Section], *, whole: bool = True) -> None:
        self.path = path
        self.sections = sections
        self.whole = whole  # whether no other piece follows
        self.position = 0

    def error(self, line: InputLine | None, cause: str) -> FileError:
        return FileError(self.path, line.number if line else None, cause)

    def ended(self, what: str) -> FileError:
        limit = f"the first {PIECE:,} characters, the limit for a model, end"
        cause = f"{'the file ends' if self.whole else limit} before {what}"
        return self.error(self.sections[-1][-1], cause)

    def peek(self, ahead: int = 0) -> Section:
        found = self.sections[self.position + ahead : self.position + ahead + 1]
        return found[0] if found else []

    def lines(self, what: str) -> list[InputLine]:
        lines = self.peek()
        if not lines:
            raise self.ended(what)
        self.position += 1
        return lines

    def line(self, what: str) -> InputLine:
        """A section that has a single line."""
        first, *others = self.lines(what)
        if others:
            raise self.error(others[0], f"one line expected for {what}; is a ** line missing?")
        return first

    def joined(self, what: str) -> InputLine:
        """A section whose fields may run over several lines."""
        lines = self.lines(what)
        return InputLine(lines[0].number, [field for line in lines for field in line.fields])

    def expect_fields(self, line: InputLine, count: int, what: str) -> None:
        if len(line.fields) != count:
            raise self.error(line, f"{what}: {count} expected, {len(line.fields)} found")

    def ambiguous_comma(self, line: InputLine, field: str) -> FileError:
        return self.error(
            line,
            f"the comma in {quoted(field)} may be a decimal comma or a thousands separator; "
            "write the number with a decimal point and no separator",
        )

    def number(self, line: InputLine, field: str, what: str) -> float:
        if THOUSANDS.fullmatch(field):
            raise self.ambiguous_comma(line, field)
        written = field.replace(",", ".") if COMMA_DECIMAL.fullmatch(field) else field
        if not NUMBER.fullmatch(written) or not math.isfinite(float(written)):
            hint = "; separate fields with spaces, not commas" if "," in field else ""
            raise self.error(line, f"{what} is not a finite number: {quoted(field)}{hint}")
        return float(written)

    def integer(self, line: InputLine, field: str, what: str, least: int, most: int) -> int:
        if not INTEGER.fullmatch(field):
            raise self.error(
                line, f"{what} must be a whole number from {least} to {most:,}, not {quoted(field)}"
            )
        value = int(field.partition(".")[0])
        if value < least:
            bound = "cannot be negative" if least == 0 else f"must be at least {least}"
            raise self.error(line, f"{what} {bound}, and is {value}")
        if value > most:
            raise self.error(line, f"{what} is {value:,}, above the limit of {most:,}")
        return value

    def flag(self, line: InputLine, field: str) -> bool:
        if not INTEGER.fullmatch(field) or float(field) not in (0, 1):
            raise self.error(line, f"a flag is 0 or 1, not {quoted(field)}")
        return float(field) == 1
