"""A series of numbers: one a line, or a column of a table as spreadsheets save it."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, dropwhile, islice, pairwise, takewhile
from typing import NamedTuple

from harness import storage
from harness.errors import FileError
from harness.formats.observations import Numbers
from harness.formats.sections import (
    COMMA_DECIMAL,
    NUMBER,
    PIECE,
    Cursor,
    InputLine,
    Piece,
    pieces,
    quoted,
)

MAX_VALUES = 1_000_000
_MAX_LINES = 3 * MAX_VALUES
_SAMPLE = 1000  # lines that decide the layout
_DECLARED = r'"?sep=([^"\n])"?(?=\n)'  # Excel's way to name the delimiter
_REMARK = re.compile(rf"^(#( .*)?|```.*|{_DECLARED})$", re.MULTILINE)
_LOST = "\ufffd\udc80-\udcff"  # what was not saved as Unicode
_NUMERIC = re.compile(rf"[-+(]?[$€£]?[.,]?\d[\d.,'\s{_LOST}]*+(e[-+]?\d+)?[\s%$€£)]*", re.I)
_MISSING = re.compile(r"[-+]?(nan|inf)|n/?a|null|none|-+|\?|#[A-Z/0]+[!?]?", re.I)
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.I)
# Separators of thousands that cannot be decimal marks.
_GROUPED = re.compile(
    rf"[-+]?\d{{1,3}}(?:([\s'{_LOST}])\d{{3}}(?:\1\d{{3}})*(?:[.,]\d+)?"
    r"|([.,])\d{3}(?:\2\d{3})*(?!\2)[.,]\d+)"
)
_DECIMAL_ROW = re.compile(r"^[-+]?\d+$|(^| )[-+]?\d+,\d")
_POINT_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")


class Column(NamedTuple):
    """The numbers that were chosen."""

    values: list[float]
    other_cells: Callable[[], Iterator[InputLine]]  # reads the rest of each row, such as its date


def read_series(content: bytes, path: str, column: str | None) -> Column:
    """`column` is a name in the header, or a position from 1."""
    text = storage.decode(content)
    if "\0" in text:
        raise FileError(path, None, "is not text", "Save the sheet as CSV.")
    if text.count("\n") > _MAX_LINES:
        raise FileError(path, None, f"has more than the limit of {_MAX_LINES:,} lines")
    start = next(pieces(text, path))
    sample = list(islice(filter(None, _lines([start])), _SAMPLE))
    declared = re.match(_DECLARED, text)
    mark = declared[1] if declared else _delimiter(sample, path, column)
    end = start.text.count("\n") + 1
    top = takewhile(lambda row: row.number <= end, _rows(text, mark, path))
    header, index, first = _layout(list(islice(top, _SAMPLE)), path, column)

    def body() -> Iterator[InputLine]:
        return (row for row in _rows(text, mark, path) if row.number >= first.number)

    def other_cells() -> Iterator[InputLine]:
        return (
            InputLine(row.number, row.fields[:index] + row.fields[index + 1 :]) for row in body()
        )

    numbers = Numbers(Cursor(path, []))
    grouped, commas, points = None, False, False
    for count, row in enumerate(body()):
        if count == MAX_VALUES:
            raise FileError(path, None, f"has more than the limit of {MAX_VALUES:,} values")
        if mark == " " and len(row.fields) != len(header if len(header) > 1 else first.fields):
            cause = "has more or fewer fields than the first row, when it is split at spaces"
            raise FileError(path, row.number, cause, "Separate the columns with semicolons.")
        numbers.add([cell := InputLine(row.number, [_cell(row, index, len(header), path)])])
        if _POINT_GROUPED.fullmatch(cell.fields[0]):
            grouped = grouped or cell
        elif "." in cell.fields[0]:
            points = True
        commas = commas or any(map(COMMA_DECIMAL.fullmatch, row.fields))
    # Semicolons between the columns also suggest that the decimal mark is a comma.
    if grouped and (commas or (mark == ";" and len(first.fields) > 1 and not points)):
        cause = f"the point in {grouped.fields[0]} may be a decimal point, or separate thousands"
        raise FileError(path, grouped.number, cause, "Save the numbers without separators.")
    return Column(numbers.finish(), other_cells)


def _cell(row: InputLine, index: int, header_width: int, path: str) -> str:
    if any(map(_SUMMARY.fullmatch, row.fields)):
        raise FileError(path, row.number, "this is a summary row, not an observation; remove it")
    if (header_width > 1 or index < header_width) and any(row.fields[header_width:]):
        remedy = "Decimal commas need quotes, or semicolons between the columns."
        raise FileError(path, row.number, "has more fields than the header", remedy)
    if index >= len(row.fields) or not (cell := row.fields[index]):
        raise FileError(path, row.number, "the column has no value on this row")
    grouped = _GROUPED.fullmatch(cell)
    return cell.replace(grouped[1] or grouped[2], "") if grouped else cell


def _lines(source: Iterable[Piece]) -> Iterator[str]:
    """Remarks become blank lines."""
    for piece in source:
        text = _REMARK.sub("", piece.text.replace("−", "-"))
        yield from (line.strip(" ") for line in text.split("\n"))


def _rows(text: str, mark: str, path: str) -> Iterator[InputLine]:
    size = 0

    def bounded() -> Iterator[str]:
        nonlocal size
        for line in _lines(pieces(text, path)):
            size = size + len(line) + 1
            if size > PIECE + 1:
                raise csv.Error(f"a quoted row is over the limit of {PIECE:,} characters")
            yield line + "\n"

    reader = csv.reader(bounded(), delimiter=mark, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            size = 0
            cells = [cell.strip() for cell in row]
            if any(cells) or row == [""]:  # a quoted empty cell
                yield InputLine(reader.line_num, cells)
    except csv.Error as error:
        raise FileError(path, reader.line_num, f"is not a table: {error}") from error


def _delimiter(lines: list[str], path: str, column: str | None) -> str:
    """The first mark that most rows hold. A title may hold any, so the last rows decide."""
    rows = [re.sub(r'"[^"]*"', "q", line) for line in lines if re.search(r"\d", line)][-50:]
    mark = next((m for m in "\t;|, " if 2 * sum(m in row for row in rows) > len(rows)), ";")
    return _comma_or_other(lines, path, column) if mark == "," else mark


def _comma_or_other(lines: list[str], path: str, column: str | None) -> str:
    """Where every comma could be a decimal comma, the header or the chosen column must tell."""
    rows = list(dropwhile(lambda line: not _DECIMAL_ROW.search(line), lines))
    pairs = [word for row in rows for word in row.split() if "," in word]
    if not (pairs and all(map(COMMA_DECIMAL.fullmatch, pairs))):
        return ","
    header = "".join(lines[: -len(rows)][-1:]).strip('"')
    spaced = any(" " in row for row in rows)
    later = column and column != "1" and not _is_called(header.partition(",")[0], column)
    if column and not spaced and _is_called(header, column):
        return ";"
    if re.search(r",\S", header) or (later and ("," in header or not spaced)):
        return ","
    if spaced and "," not in header and len(header.split()) == len(rows[0].split()):
        return " "
    steps = {b - a for a, b in pairwise(float(pair.partition(",")[0]) for pair in pairs)}
    numbered = len(pairs) > 2 and len(steps) == 1 and steps != {0}
    if spaced or numbered or "," in header or (column and not header):
        cause = f"the commas in {quoted(rows[0])} may be decimal commas, or separate columns"
        raise FileError(path, None, cause, "Add a header, and give a name in it to --column.")
    return ";"


def _is_data(cells: list[str]) -> bool:
    return any(_NUMERIC.fullmatch(cell) or _MISSING.fullmatch(cell) for cell in cells)


def _is_called(cell: str, name: str) -> bool:
    """A letter that was not saved as Unicode matches any."""
    cell, name = (" ".join(text.split()).lower() for text in (cell, name))
    pattern = re.sub(f"[{_LOST}]", ".", re.escape(cell))
    return bool(re.fullmatch(pattern, name))


def _layout(
    rows: list[InputLine], path: str, column: str | None
) -> tuple[list[str], int, InputLine]:
    """The header, the column's index, and the first row of values."""
    first = next((i for i, row in enumerate(rows) if _is_data(row.fields)), None)
    if first is None:
        where = " near its top" if len(rows) == _SAMPLE else ""
        raise FileError(path, None, f"holds no number{where}")
    header = rows[first - 1].fields if first else []
    names = ", ".join(map(quoted, filter(None, header[:50])))
    choices = f"Columns: {names}" if names else "Give its position, from 1."
    if column and not re.fullmatch(r"[1-9][0-9]{0,2}", column):
        # A title may repeat the name, and a header may look like data.
        for at in chain(reversed(range(first)), range(first, len(rows) - 1)):
            places = [i for i, cell in enumerate(rows[at].fields) if _is_called(cell, column)]
            if len(places) > 1:
                raise FileError(path, rows[at].number, f"two columns are called {quoted(column)}")
            if places:
                return rows[at].fields, places[0], rows[at + 1]
        raise FileError(path, None, f"has no column {quoted(column)}", choices)
    body = rows[first:]
    numeric = {i for row in body for i, cell in enumerate(row.fields) if _NUMERIC.fullmatch(cell)}
    if column and int(column) - 1 not in numeric:
        raise FileError(path, None, f"has no numbers in column {column}", choices)
    if not column and len(numeric) != 1:
        cause = f"has {len(numeric)} columns of numbers: choose one with --column"
        raise FileError(path, body[0].number, cause, choices)
    index = int(column) - 1 if column else numeric.pop()
    # A mistyped first value must not pass for a header, nor a header for a value.
    *above, name = ["", *("".join(row.fields[index : index + 1]) for row in rows[:first])]
    dated = any(re.match(r"\d+[-/.]\d", cell) for cell in header[:index])
    if not name and any(above):
        raise FileError(path, rows[first - 1].number, "the column has no value on this row")
    if dated or re.search(r"^\W*\d|\d[.,]\d", name):
        cause = f"{quoted(name)} is not a number; if it is a header, name it with --column"
        raise FileError(path, rows[first - 1].number, cause)
    if _may_be_header(body, index, named=bool(name)):
        cause = f"this row may be a header: {quoted(body[0].fields[index])} is unlike the rest"
        remedy = "If it is a header, give it to --column. If it is a value, add a header above it."
        raise FileError(path, body[0].number, cause, remedy)
    return header, index, body[0]


def _may_be_header(rows: list[InputLine], index: int, *, named: bool) -> bool:
    """Whether the column starts with a whole number that stands apart, as a year or a code does."""
    top, *rest = ("".join(row.fields[index : index + 1]).replace(",", ".") for row in rows)
    values = [float(cell) for cell in rest if NUMBER.fullmatch(cell)]
    if not (top.isdecimal() and values):
        return False
    gap = max(min(values) - float(top), float(top) - max(values))
    far = gap > 3 * (max(values) - min(values)) and len(values) > 2
    year = 1900 <= float(top) <= 2100 and (gap > 0 or not any(map(str.isdecimal, rest)))
    if named:  # it has a header already, so only a second one could stand here
        return year and far
    return year or far or any(map(_is_word_above_digits, rows[0].fields, rows[1].fields))


def _is_word_above_digits(upper: str, lower: str) -> bool:
    return bool(upper) and not re.search(r"\d", upper) and lower[:1].isdigit()
