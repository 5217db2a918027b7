import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.errors import FileError
from harness.formats.columns import read_series

VALUES = [0.2, 1250.5, -3.0]


def read(text, column=None, encoding="utf-8"):
    return read_series(text.encode(encoding), "x.csv", column).values


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("0.2\n1250.5\n-3\n", None),
        ("# año 2026\n\n 0,2\n1250,5\n\n-3", None),
        ("Rate\n0,2\n1250,5\n-3,0\n", "rate"),
        ("day,rate\n2026-01-01,0.2\n2026-01-02,1250.5\n2026-01-03,-3\n", None),
        ('Rates, año 2026,\n,\nn,rate\n1,"0,2"\n2,"1.250,5"\n3,"-3"\n,\n', "rate"),
        ('rate\nn,"rate",note\n1,.2,"a, b"\n2,"1,250.5",\n3,-3e0,x\n', " Rate"),
        ("sep=;\nn;rate;\n1;0,2;\n2;1\xa0250,5;\n3;-3;\n", "2"),
        ("n\tVariación\n1\t0.2\n2\t1250.5\n3\t-3\n", "variación"),
        ("n   rate\n1   0.2\n2   1250.5 \n3   -3\n", "rate"),
        ("day;2026\nMon;0,2\nTue;1250,5\nWed;-3\n", "2026"),
        ("n rate\n1 0,2\n2 1250,5\n3 -3\n", "rate"),
        ("day rate\n01.03.2026 0,2\n02.03.2026 1250,5\n03.03.2026 -3\n", "2"),
        ("sep= \n0,2 7,5\n1250,5 7,5\n-3 7,5\n", "1"),
        ("Rate, EUR\n0,2\n1250,5\n-3\n", "Rate, EUR"),
    ],
)
def test_files_as_people_save_them(text, column, end, encoding):
    assert read(text.replace("\n", end), column, encoding) == VALUES


@pytest.mark.parametrize(
    ("text", "column", "line", "cause"),
    [
        ("", None, None, "no number"),
        ("a,b\n1,5\n2,7\n", None, 2, "--column"),
        ("1,5\n2,7\n3,9\n", None, None, "--column"),
        ("10,1\n9,8\n10,4\n", "1", None, "decimal commas"),
        ("Rate, EUR\n10,1\n9,8\n", "rate", None, "decimal commas"),
        ("Week 1,5\nWeek 2,7\n", None, None, "decimal commas"),
        ("rate\n1.250,5\n1.300,5\n", "rate", 2, "more fields"),
        ("n;sales\n1;12.423\n2;980\n", "sales", 2, "thousands"),
        ("n x y\n1 2.5 7\n2 8\n", "x", 3, "spaces"),
        ('x,note\n1.5,"open\n2.5,shut\n', "x", 4, "not a table"),
        ("2024\n10.1\n9.8\n", None, 1, "may be a header"),
        ("Rates\n2024\n10.1\n9.8\n10\n", None, 2, "may be a header"),
        ("2024\n1900.5\n2100.5\n", None, 1, "may be a header"),
        (",0\n0,10.1\n1,9.8\n2,10.2\n", "2", 1, "may be a header"),
        ("day,7\n2026-01-01,6\n2026-01-02,8\n", None, 1, "may be a header"),
        ("day,x\n2026-01-01,pending\n2026-01-02,8.5\n", None, 2, "not a number"),
        ("day,x\nMon,\nTue,8.5\n", None, 2, "no value"),
        ('x\n1.5\n""\n2.5\n', None, 3, "no value"),
        ("1,250\n1,300\n", None, 1, "thousands"),
        ("a;b\n0,5;1.250\n0,7;1.300\n", "b", 2, "thousands"),
        ("a,b\n1,0,5\n2,0,7\n", "b", 2, "more fields"),
        ("a,b\n1,2.5\n2,\n", "b", 3, "no value"),
        ("a,b\nx,2.5\nTotal,2.5\n", "b", 3, "summary"),
        ("a,b\n1,2.5\n", "c", None, "no column"),
        ("b,b\n1,2.5\n", "b", 1, "two columns"),
        ("0.2o\n0.3\n", None, 1, "not a number"),
        ("NaN\n0.3\n", None, 1, "finite"),
        ("rate\n20%\n", None, 2, "finite"),
        ("PK\x03\x04\x00\x00 1", None, None, "not text"),
    ],
)
def test_what_is_ambiguous_is_named(text, column, line, cause):
    with pytest.raises(FileError, match=cause) as caught:
        read(text, column)
    assert caught.value.line == line


@pytest.mark.parametrize(
    ("text", "column", "values"),
    [
        ("10\n9.8\n10.2\n9.9\n", None, [10, 9.8, 10.2, 9.9]),
        ("2024\n2031\n2019\n", None, [2024, 2031, 2019]),
        ("count\n0\n10\n11\n10\n", None, [0, 10, 11, 10]),
        ("1,5\n2,7\n", "2", [5, 7]),
        ("n;x\n1;1.250\n2;0.975\n", "x", [1.25, 0.975]),
    ],
)
def test_what_only_looks_ambiguous_is_read(text, column, values):
    assert read(text, column) == values


@pytest.mark.parametrize("errors", ["replace", "surrogateescape"])
def test_a_code_page_is_read_however_its_bytes_are_decoded(errors, monkeypatch):
    monkeypatch.setattr("harness.storage.decode", lambda content: content.decode(errors=errors))
    assert read("n;Año\n1;0,2\n2;1\xa0250,5\n3;-3\n", "año", "cp1252") == VALUES


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
)
def test_a_written_column_reads_back(values, mark):
    rows = "".join(f"{number}{mark}{value!r}\n" for number, value in enumerate(values))
    assert read(f"n{mark}x\n{rows}", "x") == values


@given(st.text('0123456789.,;\t\n "-ex#', max_size=40), st.sampled_from([None, "x", "2"]))
def test_no_text_gives_a_traceback(text, column):
    with contextlib.suppress(FileError):
        assert read(text, column)
