"""The lines of an .inp file that name its deterministic inputs."""

from typing import cast

from msgspec.structs import replace

from harness.formats.sections import Cursor, InputLine, quoted
from harness.values.model import (
    DATED_INPUTS,
    HARMONIC_INPUTS,
    PLAIN_INPUTS,
    Input,
    InputKind,
    Model,
)

MAX_YEAR = 999_999_999


def keyword(line: InputLine) -> InputKind:
    word = line.fields[0].lower()
    word = "impulse" if word == "pulse" else word
    known = word in DATED_INPUTS + HARMONIC_INPUTS + PLAIN_INPUTS
    return cast(InputKind, word) if known else "regressor"


def _may_be_a_name(line: InputLine) -> bool:
    """A keyword in lower case is a keyword, and so is one that has a date or a number after it."""
    first, *rest = line.fields
    return not first.islower() and not any(field[0].isdigit() for field in rest)


def find_regressors(cursor: Cursor, lines: list[InputLine], columns: int) -> list[InputLine]:
    """The inputs that have a data column.

    Keywords are read in any case, so only a column can show that `Trend` is a regressor.
    """
    named = [line for line in lines if keyword(line) == "regressor"]
    spare = columns - 1 - len(named)
    lookalikes = [line for line in lines if line not in named and _may_be_a_name(line)]
    if 0 < spare < len(lookalikes):
        names = ", ".join(quoted(line.fields[0]) for line in lookalikes)
        raise cursor.error(
            lookalikes[0],
            f"only {spare} of {names} can have a data column; write the keywords in lower case",
        )
    return sorted(named + lookalikes) if spare == len(lookalikes) else named


def read_input(cursor: Cursor, line: InputLine, filtered: Input, model: Model) -> Input:
    """Complete an input that has no data column."""
    kind = keyword(line)
    entry = replace(filtered, kind=kind)
    if kind in DATED_INPUTS:
        return replace(entry, at=_observation(cursor, line, entry, model))
    if kind in HARMONIC_INPUTS:
        cursor.expect_fields(line, 2, f"fields in `{kind} k`")
        return replace(entry, harmonic=cursor.number(line, line.fields[1], "the harmonic"))
    cursor.expect_fields(line, 1, f"fields in `{kind}`")
    if kind == "easter" and model.period != 12:
        raise cursor.error(line, "easter needs monthly data")
    return entry


def read_period(cursor: Cursor, line: InputLine, field: str, periods: int) -> int:
    period = cursor.integer(line, field, "the period", -MAX_YEAR, MAX_YEAR)
    if not 1 <= period <= periods:
        kind = {1: "annual", 4: "quarterly", 12: "monthly"}.get(periods, f"{periods}-period")
        raise cursor.error(line, f"{kind} data has no period {period}")
    return period


def read_year(cursor: Cursor, line: InputLine, field: str) -> int:
    return cursor.integer(line, field, "the year", -MAX_YEAR, MAX_YEAR)


def _observation(cursor: Cursor, line: InputLine, entry: Input, model: Model) -> int:
    date = line.fields[1:]
    if model.period == 1 and len(date) == 1:
        date = ["1", *date]
    if len(date) != 2:
        form = "year" if model.period == 1 else "period year"
        raise cursor.error(line, f"a date is expected: `{keyword(line)} {form}`")
    period = read_period(cursor, line, date[0], model.period)
    years = read_year(cursor, line, date[1]) - model.first_year
    at = years * model.period + period - model.first_period
    # A held effect may lie in the future, as that of an announced tax rise does.
    is_estimated = any(coefficient.free for coefficient in (*entry.omega, *entry.delta))
    if at < 0 or (is_estimated and at >= len(model.data)):
        raise cursor.error(line, f"the date {' '.join(line.fields[1:])} is outside the sample")
    return at
