"""The data section of an .inp file, and the numbers in any column."""

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from harness.formats.sections import COMMA_DECIMAL, NUMBER, THOUSANDS, Cursor, InputLine, quoted

MAX_NUMBERS = 4_000_000  # of the series and its regressors together
_SURPLUS_COUNTED = 100_000
_NEW_KEYWORD = "if it is a new keyword of the engine, test it with a script case (`add FILE.py`)"


class Data(NamedTuple):
    """The rows of observations."""

    columns: list[tuple[float, ...]]  # the series, then one for each regressor
    lines: Sequence[int]
    notices: tuple[str, ...]


class Numbers:
    """Reads rows a batch at a time. Only all of them together show what a comma means."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._values: list[float] = []
        self._first_comma: tuple[InputLine, str] | None = None
        self._points = self._decimal_commas = False

    def add(self, rows: list[InputLine]) -> None:
        fields = [field for row in rows for field in row.fields]
        joined = "".join(fields)
        self._points |= "." in joined
        checked = (self._checked(row, field) for row in rows for field in row.fields)
        self._values.extend(_plain_numbers(fields, joined) or checked)

    def finish(self) -> list[float]:
        if self._first_comma:
            row, field = self._first_comma
            if self._points:
                cause = f"{quoted(field)} has a comma, but other rows use points"
                raise self._cursor.error(row, cause)
            if not self._decimal_commas:
                raise self._cursor.ambiguous_comma(row, field)
        return self._values

    def _checked(self, row: InputLine, field: str) -> float:
        if COMMA_DECIMAL.fullmatch(field):
            self._first_comma = self._first_comma or (row, field)
            # One field such as 12,5 shows that the comma in 1,234 is a decimal comma too.
            self._decimal_commas = self._decimal_commas or not THOUSANDS.fullmatch(field)
            field = field.replace(",", ".")
        return self._cursor.number(row, field, "an observation")


def first_rows(cursor: Cursor) -> list[InputLine]:
    """The rows in the file's first piece. One alone could still belong to the model."""
    rows = [line for section in cursor.sections[cursor.position :] for line in section]
    if len(rows) < (1 if cursor.whole else 2):
        raise cursor.ended("the observations")
    return rows


def usual_width(rows: list[InputLine]) -> int:
    return Counter(len(row.fields) for row in rows).most_common(1)[0][0]


def read_data(
    cursor: Cursor, batches: Iterable[list[InputLine]], count: int, regressors: list[str]
) -> Data:
    """The declared number of rows. Text after them is ignored, and numbers are noticed."""
    width = 1 + len(regressors)
    if count * width > MAX_NUMBERS:
        cause = f"{count:,} rows of {width} numbers are above the limit of {MAX_NUMBERS:,} numbers"
        raise cursor.error(None, cause)
    numbers, lines = Numbers(cursor), array("l")
    later = surplus = 0
    for batch in batches:
        rows = batch[: count - len(lines)]
        for row in rows:
            if len(row.fields) != width:
                raise cursor.error(row, _wrong_width(row, regressors))
        numbers.add(rows)
        lines.fromlist([row.number for row in rows])
        later += len(batch) - len(rows)
        surplus += sum(map(_starts_with_number, batch[len(rows) :]))
        if later > _SURPLUS_COUNTED:
            break
    or_more = " or more" if later > _SURPLUS_COUNTED else ""
    found = f"{len(lines) + surplus}{or_more} found"
    if len(lines) < count:
        raise cursor.error(InputLine(lines[-1], []), f"{count} observations declared, {found}")
    values = numbers.finish()
    notices = (f"{count} observations declared, {found}: {count} are used",) if surplus else ()
    return Data([tuple(values[column::width]) for column in range(width)], lines, notices)


def check_box_cox(cursor: Cursor, data: Data, power: float) -> None:
    if power == 1 or min(series := data.columns[0]) > 0:
        return
    for line, value in zip(data.lines, series, strict=True):
        if (value == 0 and power <= 0) or (value < 0 and not (power and power.is_integer())):
            cause = f"lambda {power:g} needs positive data, not {value:g}"
            raise cursor.error(InputLine(line, []), cause)


def _starts_with_number(row: InputLine) -> bool:
    return bool(NUMBER.fullmatch(row.fields[0].replace(",", ".", 1)))


def _wrong_width(row: InputLine, regressors: list[str]) -> str:
    found = len(row.fields)
    if not _starts_with_number(row):
        return f"an observation is not a finite number: {quoted(' '.join(row.fields))}"
    if found > len(regressors):
        return f"{found} values on a row, but {1 + len(regressors)} column(s) declared"
    hint = (
        "separate columns with spaces, not commas" if "," in "".join(row.fields) else _NEW_KEYWORD
    )
    return f"the regressor {quoted(regressors[found - 1])} has no value on this row; {hint}"


def _plain_numbers(fields: list[str], joined: str) -> list[float] | None:
    """The fast path. float() also takes nan, 1_000 and other scripts' digits; we do not."""
    try:
        values = list(map(float, fields))
    except ValueError:
        return None
    return values if joined.isascii() and "_" not in joined and math.isfinite(sum(values)) else None
