import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from harness.errors import FileError
from harness.formats.inp import read_inp
from harness.formats.inp_writer import write_inp
from harness.values.model import DATED_INPUTS, OPERATORS, Coefficient, Factor, Input, Model
from tests.support import DATA, SERIES, cli, model, table

CLEAN = (SERIES / "ordinary/clean.inp").read_text()
ANNUAL = (SERIES / "ordinary/annual.inp").read_text()
REGRESSOR = (SERIES / "ordinary/regressor.inp").read_text()


def read(text, encoding="utf-8"):
    return read_inp(text.encode(encoding), "x.inp").model


@pytest.mark.parametrize("row", table("refused/expected.tsv"), ids=lambda row: row["file"])
def test_refused_files_name_their_line(row):
    path = SERIES / "refused" / row["file"]
    assert f"{path}:{row['line']}" in cli("fit", path, code=2).err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252", "cp850"])
def test_encodings(encoding):
    assert read(CLEAN.replace("program", "año"), encoding) == read(CLEAN)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r"),
        ("\n", ";;\n"),
        ("\n", "\t\t\n"),
        ("0.30 1", "0,30 1"),
        ("0.30 1", "+3e-1\u00a01"),
        ("\n112\n", '\n"112"\n'),
        ("\n112\n", "\n112,0\n"),
        ("\n112\n", "\n* a remark\n112\n"),
        ("\n118\n", "\n118\n** more\n"),
        ("** Mean:", "** Mean:\n** and a second title"),
        ("** Frequency of the series:", "** Notes\n2019 revision\n** Periodicidad"),
        ("* Input file for program FUE", "1949"),
        ("0 0 0 0 0 0 0", "0 0 0 0\n0 0 0"),
    ],
)
def test_other_spellings_give_the_same_model(old, new):
    assert old in CLEAN
    assert read(CLEAN.replace(old, new)) == read(CLEAN)


def test_retired_sections_are_skipped():
    text = CLEAN
    for title in ("** Yearly AR", "** Yearly MA", "** Fixed-frequency MA", "** Mean"):
        text = text.replace(title, f"** retired\n0\n{title}")
    assert read(text) == read(CLEAN)


def test_annual_data_keeps_its_factor_without_the_ignored_line():
    text = write_inp(replace(model("e1"), scale=100.0))
    blank = text.replace("yearly difference:\n0\n", "yearly difference:\n")
    assert blank != text
    assert read(blank).scale == 100


@pytest.mark.parametrize(
    ("text", "old", "new", "line", "cause"),
    [
        (CLEAN, " 12\n", " monthly\n", 6, "frequency"),
        (CLEAN, " 12\n", " 0\n", 6, "at least 1"),
        (CLEAN, "60 1 1949", "sixty 1 1949", 8, "number of observations"),
        (CLEAN, "60 1 1949", "60 13 1949", 8, "no period 13"),
        (CLEAN, "60 1 1949", "9999999 1 1949", 8, "limit"),
        (CLEAN, "step 6 1951", "step 1951", 12, "date"),
        (CLEAN, "step 6 1951", "step 12 1948", 12, "outside"),
        (CLEAN, "step 6 1951", "stpe 6 1951", 47, "stpe"),
        (CLEAN, "step 6 1951", "cos", 12, "cos k"),
        (CLEAN, "step 6 1951\n", "", 12, "2 inputs declared"),
        (CLEAN, "0.30 1", "0,1", 29, "decimal comma or precede a flag"),
        (CLEAN, "0.30 1", "inf 1", 29, "finite"),
        (CLEAN, "0.00 1 1", "0.00 1.5 1", 41, "whole number"),
        (CLEAN, "0.00 1 1", "0.00 1 5", 41, "leaves none"),
        (CLEAN, "0 100", "0 -100", 45, "negative"),
        (CLEAN, "\n112\n", "\n1,120\n", 47, "thousands"),
        (CLEAN, "\n112\n", "\n1_12\n", 47, "finite"),
        (CLEAN, "\n112\n", "\n1e999\n", 47, "finite"),
        (CLEAN, "\n112\n", "\n0\n", 47, "positive"),
        (CLEAN, "** Mean:\n", "", 37, "expected"),
        (ANNUAL, "100 1 1770 SUN", "100 1770 2020", 8, "year"),
        (REGRESSOR, "price", "trend", 44, "2 values"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_mistakes_are_named(text, old, new, line, cause):
    with pytest.raises(FileError, match=cause) as caught:
        read(text.replace(old, new, 1))
    assert caught.value.line == line


def test_a_file_for_fug_is_named():
    assert (
        ":8: this is a file for FUG"
        in cli("fit", DATA / "reported/sibling_program.inp", code=2).err
    )


def test_limits(tmp_path):
    with (tmp_path / "big.inp").open("wb") as file:
        file.truncate(33 * 2**20)
    assert "32 MiB" in cli("fit", tmp_path / "big.inp", code=2).err
    crowded = replace(model("a1"), ar=(Factor((Coefficient(0.0),) * 600),))
    with pytest.raises(FileError, match="limit of 500"):
        read(write_inp(crowded))


def test_the_digest_that_baselines_store_does_not_change():
    assert (
        read(CLEAN).digest() == "12407e79e6b98bc48f60587396e296753a728a50912e5c96cfa6cb523303f729"
    )


numbers = st.floats(-1e9, 1e9)
coefficients = st.builds(Coefficient, numbers, st.booleans())


def some(elements, least=0, most=3):
    return st.lists(elements, min_size=least, max_size=most).map(tuple)


@st.composite
def models(draw):
    period, count = draw(st.sampled_from([1, 4, 7, 12])), draw(st.integers(28, 32))
    column = some(st.floats(0.001, 1e12), count, count)
    filters = {"omega": some(coefficients, 1), "delta": some(coefficients)}
    inputs = st.one_of(
        st.builds(Input, st.sampled_from(DATED_INPUTS), at=st.integers(0, count - 1), **filters),
        st.builds(Input, st.sampled_from(["cos", "sin"]), harmonic=numbers, **filters),
        st.builds(Input, st.sampled_from(["alter", "trend"] + ["easter"] * (period == 12))),
        st.builds(Input, st.just("regressor"), name=st.just("oil price"), values=column),
    )
    regular = st.builds(Factor, some(coefficients, 1))
    fixed = st.builds(Factor, some(coefficients, 1, 1), numbers)
    frequencies = st.sets(st.integers(0, period // 2), max_size=0 if period == 1 else 7)
    return Model(
        data=draw(column),
        period=period,
        dated=period > 1 or draw(st.booleans()),
        first_period=draw(st.integers(1, period)),
        first_year=draw(st.integers(0, 2100)),
        name=draw(st.sampled_from(["A", "2020", "two words"])),
        inputs=draw(some(inputs)),
        mean=draw(coefficients),
        box_cox=draw(numbers),
        differences=draw(st.integers(0, 2)),
        yearly_differences=draw(st.integers(0, 1)),
        yearly_factors=tuple(sorted(draw(frequencies))),
        scale=draw(st.floats(0.001, 1000)),
        forecast=draw(st.none() | st.tuples(st.integers(0, 99), numbers)),
        **{name: draw(some(fixed if "fixed" in name else regular)) for name in OPERATORS},
    )


@given(models())
def test_write_then_read_is_the_identity(original):
    assert read(write_inp(original)) == original


@given(st.lists(st.tuples(st.integers(0, 55), st.text("019 .,-e*\nstep\x00é", max_size=8))))
def test_any_damage_gives_a_model_or_a_message(edits):
    lines = CLEAN.split("\n")
    for index, text in edits:
        lines[index] = text
    with contextlib.suppress(FileError):
        assert read("\n".join(lines)).observations_used() > 0


@given(st.binary(max_size=200))
def test_foreign_bytes_are_refused(content):
    with pytest.raises(FileError):
        read_inp(content, "x.inp")
