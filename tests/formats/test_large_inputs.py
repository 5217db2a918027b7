import tracemalloc

import pytest
from msgspec.structs import replace

from harness.errors import FileError
from harness.formats import sections
from harness.formats.columns import read_series
from harness.formats.inp import read_inp
from harness.formats.inp_writer import write_inp
from harness.values.model import Input
from tests.support import SERIES, model

CLEAN = (SERIES / "ordinary/clean.inp").read_text()
SIZE = 28 * 2**20


def outcome_in_little_memory(read, head, unit):
    content = head.encode() + unit.encode() * (SIZE // len(unit))
    tracemalloc.start()
    try:
        return str(read(content))
    except FileError as error:
        return error.cause
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 5 * SIZE


@pytest.mark.parametrize(
    ("head", "unit", "expected"),
    [
        (CLEAN, "112.25\n", "or more found: 60 are used"),
        (CLEAN, "1 ", "line is over the limit"),
        ("", "** title\n1\n", "holds the frequency"),
        (CLEAN.partition("** Mean")[0] + "** Mean\n", "0 0 0 0\n", "too many coefficients"),
    ],
    ids=["surplus rows", "one line", "many sections", "long model"],
)
def test_a_large_inp(head, unit, expected):
    assert expected in outcome_in_little_memory(lambda c: read_inp(c, "x").notices, head, unit)


@pytest.mark.parametrize(
    ("unit", "expected"),
    [("1\n", "limit of 3,000,000 lines"), ("11;", "line is over"), ('"a\nbcdefgh";', "quoted row")],
)
def test_a_large_table(unit, expected):
    assert expected in outcome_in_little_memory(lambda c: read_series(c, "x", "1"), "1\n", unit)


def test_too_many_numbers_are_refused_before_they_are_read():
    base = model("a1")
    inputs = tuple(Input("regressor", name=name, values=base.data) for name in "abcd")
    text = write_inp(replace(base, inputs=inputs)).replace(f"\n{len(base.data)} ", "\n1000000 ", 1)
    with pytest.raises(FileError, match="limit of 4,000,000 numbers"):
        read_inp(text.encode(), "x")


@pytest.mark.parametrize("name", ["clean", "annual", "no_bands", "regressor"])
def test_where_a_file_is_cut_never_changes_the_model(name, monkeypatch):
    content = (SERIES / f"ordinary/{name}.inp").read_bytes()
    whole, readings = read_inp(content, "x"), []
    for size in range(100, len(content), 2):
        monkeypatch.setattr(sections, "PIECE", size)
        try:
            readings.append(read_inp(content, "x"))
        except FileError:
            assert not readings  # only a piece that is too short for the model is refused
    assert set(readings) == {whole}


def test_later_pieces_keep_their_line_numbers_and_their_commas(monkeypatch):
    monkeypatch.setattr(sections, "PIECE", 20)
    text = "x\n" + "1,250\n" * 30
    assert read_series(f"{text}0,5\n".encode(), "x", "x").values == [1.25] * 30 + [0.5]
    with pytest.raises(FileError, match="x:32: an observation"):
        read_series(f"{text}oops\n".encode(), "x", "x")
