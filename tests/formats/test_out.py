import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.errors import FileError
from harness.formats.out import read_out

REPORT = """Parameters  :  2.
**** PARAMETER STOPPING CRITERIUM
**** CONVERGENCE OBTAINED AFTER 22 ITERATIONS [GRADIENT NORM = 116330.0394]
      0.892751  (0.049290) [ 1]
      0.000000
  -1234.500000(12.970551) [ 2]
sigma2:   0.0000945335 (   0.0000162124)
logelf: -211.2147955479
x[ 1] -> 14.452543848-1.112609293
"""


@pytest.mark.parametrize("text", [REPORT, REPORT.replace("\n", "\r\n")])
def test_the_figures_keep_their_precision(text):
    report = read_out(text.encode(), "x.out")
    assert (report.termcode, report.iterations) == (2, 22)
    assert report.loglik == (-211.2147955479, 10)
    assert report.gradient_norm == (116330.0394, 4)
    assert report.estimates == ((0.892751, 6), (-1234.5, 6))
    assert report.std_errors == ((0.04929, 6), (12.970551, 6))


@pytest.mark.parametrize(
    ("words", "termcode"),
    [("GRADIENT STOPPING", 1), ("STEP STOPPING", 2), ("RELATIVE GRADIENT SMALL", 3)],
)
def test_the_word_convergence_does_not_decide_the_termcode(words, termcode):
    assert read_out(REPORT.replace("PARAMETER STOPPING", words).encode(), "").termcode == termcode


@pytest.mark.parametrize(
    "text",
    [REPORT[: REPORT.index("7955479")], REPORT.replace("[ 2]", ""), REPORT.replace("STOPPING", "")],
)
def test_a_partial_report_is_refused(text):
    with pytest.raises(FileError):
        read_out(text.encode(), "x.out")


@given(st.integers(0, len(REPORT)), st.integers(0, 30), st.binary(max_size=12))
def test_any_damage_gives_a_report_or_a_message(start, length, junk):
    content = REPORT.encode()
    with contextlib.suppress(FileError):
        report = read_out(content[:start] + junk + content[start + length :], "x.out")
        assert len(report.estimates) == len(report.std_errors)
