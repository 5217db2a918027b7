"""A series of numbers: one a line, or a column of a table as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import pairwise

from harness import storage
from harness.errors import FileError
from harness.formats.observations import read_numbers
from harness.formats.sections import COMMA_DECIMAL, Cursor, Line, quoted

MAX_VALUES = 1_000_000
_SAMPLE = 50  # rows that decide the layout
_NUMERIC = re.compile(r"[-+(]?[$€£]?[.,]?\d[\d.,'\s\ufffd]*(e[-+]?\d+)?[\s%$€£)]*", re.IGNORECASE)
_MISSING = re.compile(r"[-+]?(nan|inf)|n/?a|null|none|-+|\?|#[A-Z/0]+[!?]?", re.IGNORECASE)
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)
# Separators of thousands that cannot be decimal marks.
_GROUPED = re.compile(
    r"[-+]?\d{1,3}(?:([\s'\ufffd])\d{3}(?:\1\d{3})*(?:[.,]\d+)?|([.,])\d{3}(?:\2\d{3})*(?!\2)[.,]\d+)"
)
_POINT_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")


def read_series(content: bytes, path: str, column: str | None) -> list[float]:
    """`column` is a name in the header, or a position from 1."""
    text = storage.decode(content).partition("\x1a")[0].replace("−", "-")
    if text.count("\n") > 2 * MAX_VALUES:
        raise FileError(path, None, f"has more than the limit of {MAX_VALUES:,} values")
    if "\0" in text:
        raise FileError(path, None, "is not text", "Save the sheet as CSV.")
    rows = _rows(text, path, column)
    if (first := next((i for i, row in enumerate(rows) if _is_data(row)), None)) is None:
        raise FileError(path, None, "holds no number")
    if column and not re.fullmatch(r"[0-9]{1,3}", column):
        index, first = _by_name(rows, first, column, path)
    else:
        index = _by_position(rows, first, column, path)
    if not 0 < len(body := rows[first:]) <= MAX_VALUES:
        raise FileError(path, None, f"must hold 1 to {MAX_VALUES:,} values, not {len(body):,}")
    width = len(rows[first - 1].fields) if first else 0
    cells = [Line(row.number, [_cell(row, index, width, path)]) for row in body]
    grouped = next((cell for cell in cells if _POINT_GROUPED.fullmatch(cell.fields[0])), None)
    if grouped and any(COMMA_DECIMAL.fullmatch(cell) for row in body for cell in row.fields):
        cause = f"the point in {grouped.fields[0]} may separate thousands, as others have commas"
        raise FileError(path, grouped.number, cause, "Save the numbers without separators.")
    return read_numbers(Cursor(path, []), cells)


def _cell(row: Line, index: int, header_width: int, path: str) -> str:
    if any(map(_SUMMARY.fullmatch, row.fields)):
        raise FileError(path, row.number, "a summary row is no observation; remove it")
    if header_width > 1 and any(row.fields[header_width:]):
        remedy = "Decimal commas need quotes, or semicolons between the columns."
        raise FileError(path, row.number, "has more fields than the header", remedy)
    if index >= len(row.fields) or not (cell := row.fields[index]):
        raise FileError(path, row.number, "the column has no value on this row")
    grouped = _GROUPED.fullmatch(cell)
    return cell.replace(grouped[1] or grouped[2], "") if grouped else cell


def _rows(text: str, path: str, column: str | None) -> list[Line]:
    text = re.sub(r"^(#( .*)?|```.*)$", "", text, flags=re.MULTILINE)
    if declared := re.match(r'"?sep=([^"\n])"?\n', text):
        delimiter, text = declared[1], text[declared.end() - 1 :]
    else:
        delimiter = _delimiter(text, column)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [Line(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise FileError(path, reader.line_num, f"is not a table: {error}") from error
    return [row for row in rows if any(row.fields)]


def _delimiter(text: str, column: str | None) -> str:
    """The last rows decide, since a title may hold any mark."""
    lines = [line.strip(" ") for line in text.split("\n") if line.strip()]
    sample = [re.sub(r'"[^"]*"', "q", line) for line in lines[-_SAMPLE:] if re.search(r"\d", line)]
    mark = next((m for m in "\t;|, " if 2 * sum(m in line for line in sample) > len(sample)), ";")
    return ";" if mark == "," and _has_decimal_commas(lines, sample, column) else mark


def _has_decimal_commas(lines: Sequence[str], sample: Sequence[str], column: str | None) -> bool:
    """Whether lines such as 1,5 hold one number, and not two columns."""
    pairs = [line for line in sample if "," in line]
    if not any(map(COMMA_DECIMAL.fullmatch, pairs)) or any("." in line for line in pairs):
        return False
    start = next((i for i, line in enumerate(lines) if _NUMERIC.fullmatch(line)), 0)
    header = lines[start - 1].strip('"') if start else ""
    if column:
        return _is_called(header, column)
    wholes = [line.partition(",")[0] for line in pairs]
    numbered = len(wholes) > 2 and all(
        a.isascii() and a.isdigit() and len(a) < 10 and b == str(int(a) + 1)
        for a, b in pairwise(wholes)
    )
    return "," not in header and not numbered


def _is_data(row: Line) -> bool:
    return any(_NUMERIC.fullmatch(cell) or _MISSING.fullmatch(cell) for cell in row.fields)


def _is_called(cell: str, name: str) -> bool:
    """A letter that was not saved as Unicode matches any."""
    cell, name = (" ".join(text.split()).lower() for text in (cell, name))
    return len(cell) == len(name) and all(
        a in (b, "\ufffd") for a, b in zip(cell, name, strict=True)
    )


def _choices(rows: Sequence[Line], first: int) -> str:
    names = [name for name in rows[first - 1].fields if name] if first else []
    return f"Columns: {', '.join(names)}" if names else "Give its position, from 1."


def _by_name(rows: Sequence[Line], first: int, column: str, path: str) -> tuple[int, int]:
    """The column's index, and the first row of its values."""
    found = []
    for number, row in enumerate(rows[: first + _SAMPLE]):
        places = [(i, number + 1) for i, cell in enumerate(row.fields) if _is_called(cell, column)]
        if len(places) > 1:
            raise FileError(path, row.number, f"two columns are called {quoted(column)}")
        found += places
    if not found:
        raise FileError(path, None, f"has no column {quoted(column)}", _choices(rows, first))
    # A title may repeat the name; the header is the last before the values.
    return next((place for place in reversed(found) if place[1] <= first), found[0])


def _by_position(rows: Sequence[Line], first: int, column: str | None, path: str) -> int:
    sample = rows[first : first + _SAMPLE]
    numeric = {i for row in sample for i, cell in enumerate(row.fields) if _NUMERIC.fullmatch(cell)}
    if column and int(column) - 1 not in numeric:
        raise FileError(path, None, f"has no numbers in column {column}", _choices(rows, first))
    if not column and len(numeric) != 1:
        cause = f"has {len(numeric)} columns of numbers: choose one with --column"
        raise FileError(path, rows[first].number, cause, _choices(rows, first))
    index = int(column) - 1 if column else numeric.pop()
    # A mistyped first value must not pass for a header.
    for row in rows[:first][-1:]:
        if re.search(r"^\W*\d|\b\d+[.,]\d", cell := "".join(row.fields[index : index + 1])):
            cause = f"{quoted(cell)} is not a number; if it is a header, name it with --column"
            raise FileError(path, row.number, cause)
    return index
