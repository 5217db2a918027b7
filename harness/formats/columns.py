"""A series of numbers: one a line, or a column of a table as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Sequence

from harness import storage
from harness.errors import FileError
from harness.formats.observations import read_numbers
from harness.formats.sections import Cursor, Line, quoted

MAX_VALUES = 1_000_000
_NUMERIC = re.compile(r"[-+(]?[$€£]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?[ %$€£)]*|[-+]?(nan|inf)", re.I)
_MISSING = re.compile(r"n/?a|null|none|-+|\?|#[A-Z/0]+[!?]?", re.IGNORECASE)
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average)\b:?", re.IGNORECASE)
_SAMPLE = 50


def read_series(content: bytes, path: str, column: str | None) -> list[float]:
    """`column` is a name in the header, or a position from 1."""
    text = storage.decode(content).partition("\x1a")[0].replace("−", "-")
    if text.count("\n") > 2 * MAX_VALUES:
        raise FileError(path, None, f"has more than the limit of {MAX_VALUES:,} values")
    if "\0" in text:
        raise FileError(path, None, "is not text", "Save the sheet as CSV.")
    rows = _rows(text, path, column)
    first = next((i for i, row in enumerate(rows) if _is_data(row)), None)
    if first is None:
        raise FileError(path, None, "holds no number")
    index, start = _locate(rows, first, column, path)
    cells = []
    for row in rows[start:]:
        if any(map(_SUMMARY.fullmatch, row.fields)):
            raise FileError(path, row.number, "a summary row is no observation", "Remove it.")
        if index >= len(row.fields) or not row.fields[index]:
            raise FileError(path, row.number, "the column has no value on this row")
        if start and any(row.fields[len(rows[start - 1].fields) :]) and column:
            raise FileError(path, row.number, "has more fields than the header", _QUOTE)
        cells.append(Line(row.number, [row.fields[index]]))
    if not 0 < len(cells) <= MAX_VALUES:
        raise FileError(path, None, f"must hold 1 to {MAX_VALUES:,} values, not {len(cells):,}")
    return read_numbers(Cursor(path, []), cells)


_QUOTE = "Decimal commas need quotes, or semicolons between the columns."


def _rows(text: str, path: str, column: str | None) -> list[Line]:
    if declared := re.match(r'"?sep=(.)"?\n', text):
        delimiter, text = declared[1], text[declared.end() - 1 :]
    else:
        delimiter = _delimiter(text, column)
    source = io.StringIO(re.sub(r" +$", "", text, flags=re.M) if delimiter == " " else text)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [Line(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise FileError(path, reader.line_num, f"is not a table: {error}") from error
    return [row for row in rows if any(row.fields) and not re.match(r"#( |$)", row.fields[0])]


def _delimiter(text: str, column: str | None) -> str:
    """The data decide, since a title may hold any mark."""
    lines = [line.strip(" ") for line in text.split("\n") if re.search(r"\d", line)][-_SAMPLE:]
    bare = [re.sub(r'"[^"]*"', "q", line) for line in lines]

    def mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in bare) > len(bare)

    # Alone on its line, 1,5 is one number, unless a header or --column says that it is two.
    alone = column and re.search(rf'^"?{re.escape(column)}"?[ ]*$', text, re.M | re.I)
    paired = re.search(r"^[^\d\n,]+,[^\d\n,]+\n[-+]?\d+,\d+$", text, re.M)
    one_column = not paired and (column in (None, "1") or (alone and not column.isdecimal()))
    if (
        one_column
        and mostly(r"^[-+]?[\d.]+(,[\d.,]+([eE][-+]?\d+)?)?$")
        and not mostly(r"\.\d*,\d*\.|^\d+,\d{1,2}\.|\.\d{1,2},")
    ):
        return ";"
    return next((mark for mark in "\t;|, " if mostly(re.escape(mark))), ";")


def _is_data(row: Line) -> bool:
    return any(_NUMERIC.fullmatch(cell) or _MISSING.fullmatch(cell) for cell in row.fields)


def _locate(rows: Sequence[Line], first: int, column: str | None, path: str) -> tuple[int, int]:
    """The column's index, and the first row of its values."""
    names = [name for name in rows[first - 1].fields if name] if first else []
    choices = f"Columns: {', '.join(names)}" if names else "Give its position, from 1."
    if column and not column.isdecimal():
        wanted = " ".join(column.split()).casefold()
        for number, row in enumerate(rows[: first + _SAMPLE]):
            cells = [" ".join(cell.split()).casefold() for cell in row.fields]
            following = rows[number + 1 : number + 2]
            if cells.count(wanted) > 1:
                raise FileError(path, row.number, f"two columns are called {quoted(column)}")
            if wanted in cells and all(map(_is_data, following)):
                return cells.index(wanted), number + 1
        raise FileError(path, None, f"has no column {quoted(column)} above its values", choices)
    used = {i for row in rows[first:] for i, cell in enumerate(row.fields) if cell}
    if column:
        if int(column[:9]) - 1 not in used:
            raise FileError(path, None, f"has no column {column}", choices)
        return int(column) - 1, first
    if len(used) > 1:
        cause = f"has {len(used)} columns: choose one with --column"
        raise FileError(path, rows[first].number, cause, choices)
    return used.pop(), first
