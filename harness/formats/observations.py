"""The data section of an .inp file."""

import math
from collections import Counter

from harness.formats.sections import COMMA_DECIMAL, NUMBER, THOUSANDS, Cursor, Line, quoted


def take_rows(cursor: Cursor, count: int, notices: list[str]) -> list[Line]:
    """The declared number of rows. Text after them is ignored, and numbers are noticed."""
    rows = [line for section in cursor.sections[cursor.position :] for line in section]
    if len(rows) < count:
        found = sum(map(_starts_with_number, rows))
        last = cursor.sections[-1][-1]
        raise cursor.error(last, f"{count} observations declared, {found} found")
    if surplus := sum(map(_starts_with_number, rows[count:])):
        notices.append(f"{count} observations declared, {count + surplus} found: {count} are used")
    return rows[:count]


def usual_width(rows: list[Line]) -> int:
    return Counter(len(row.fields) for row in rows).most_common(1)[0][0]


def read_columns(cursor: Cursor, rows: list[Line], regressors: list[str]) -> list[list[float]]:
    """The series, then one column for each regressor."""
    width = 1 + len(regressors)
    for row in rows:
        if len(row.fields) != width:
            raise cursor.error(row, _wrong_width(row, regressors))
    values = read_numbers(cursor, rows)
    return [values[column::width] for column in range(width)]


def read_numbers(cursor: Cursor, rows: list[Line]) -> list[float]:
    fields = [field for row in rows for field in row.fields]
    return _plain_numbers(fields) or _checked_numbers(cursor, rows, fields)


def check_box_cox(cursor: Cursor, rows: list[Line], data: list[float], power: float) -> None:
    if power == 1 or min(data) > 0:
        return
    for row, value in zip(rows, data, strict=True):
        if (value == 0 and power <= 0) or (value < 0 and not (power and power.is_integer())):
            raise cursor.error(row, f"lambda {power:g} needs positive data, not {value:g}")


def _starts_with_number(row: Line) -> bool:
    return bool(NUMBER.fullmatch(row.fields[0].replace(",", ".", 1)))


def _wrong_width(row: Line, regressors: list[str]) -> str:
    found = len(row.fields)
    if not _starts_with_number(row):
        return f"an observation is not a finite number: {quoted(' '.join(row.fields))}"
    if found > len(regressors):
        return f"{found} values on a row, but {1 + len(regressors)} column(s) declared"
    hint = "; separate columns with spaces, not commas" if "," in "".join(row.fields) else ""
    return f"the regressor {quoted(regressors[found - 1])} has no value on this row{hint}"


def _plain_numbers(fields: list[str]) -> list[float] | None:
    """The fast path. float() also takes nan, 1_000 and other scripts' digits; we do not."""
    joined = "".join(fields)
    try:
        values = list(map(float, fields))
    except ValueError:
        return None
    return values if joined.isascii() and "_" not in joined and math.isfinite(sum(values)) else None


def _checked_numbers(cursor: Cursor, rows: list[Line], fields: list[str]) -> list[float]:
    commas = [field for field in fields if COMMA_DECIMAL.fullmatch(field)]
    points = any("." in field for field in fields)
    # One field such as 12,5 shows that the comma in 1,234 is a decimal comma too.
    decimal = not points and not all(map(THOUSANDS.fullmatch, commas))
    values = []
    for row in rows:
        for field in row.fields:
            comma = COMMA_DECIMAL.fullmatch(field)
            if comma and points:
                raise cursor.error(row, f"{quoted(field)} has a comma, but other rows use points")
            written = field.replace(",", ".") if comma and decimal else field
            values.append(cursor.number(row, written, "an observation"))
    return values
