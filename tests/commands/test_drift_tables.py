from datetime import datetime, timedelta

import pytest

from harness.commands.drift.series import Design, watch_file
from harness.errors import FileError
from tests.support import DATA, cli

REPORTED = DATA / "reported"
CHART = ("--mean", 10, "--k", 0.25, "--h", 2)
VALUES = [0.5 + number for number in range(6)]


def alarm(file, *options):
    done = cli("drift", file, *options, "--json", code=1).json
    return done["alarm_at"], done["shift_start"]


@pytest.fixture
def charted(tmp_path):
    def values(rows):
        (file := tmp_path / "x.csv").write_text("when;x\n" + "".join(f"{a};{b}\n" for a, b in rows))
        return watch_file(str(file), "x", Design(0, 1, 1, None, None, None, 0.01))[0][0].values

    return values


def test_a_year_is_a_header_only_when_it_is_named():
    file = REPORTED / "year_header.csv"
    assert ":1: this row may be a header" in cli("drift", file, *CHART, code=2).err
    assert alarm(file, *CHART, "--column", 2024) == (9, 7)


def test_the_newest_row_is_charted_last():
    assert alarm(REPORTED / "newest_first.csv", *CHART) == (9, 7)


def test_commas_between_spaces_need_a_header(tmp_path):
    file = REPORTED / "comma_or_space.txt"
    assert "commas in '10,1 20,7'" in cli("drift", file, *CHART, "--column", 1, code=2).err
    (tmp_path / "x.txt").write_text("a b\n" + file.read_text())
    assert alarm(tmp_path / "x.txt", *CHART, "--column", 1) == (9, 7)


def test_a_flat_baseline_needs_a_sigma():
    file, options = REPORTED / "flat_baseline.txt", ("--baseline", 20, "--shift", 1)
    message = cli("drift", file, *options, code=2).err
    assert "does not vary" in message
    assert "--sigma" in message
    assert alarm(file, *options, "--sigma", 0.5) == (21, 21)


@pytest.mark.parametrize(
    ("form", "hours"),
    [
        *((form, 24) for form in ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y")),
        *((form, 24) for form in ("%B %d, %Y", "%A, %d %B %Y", "%d-%b")),
        *((form, 24 * 31) for form in ("%Y-%m", "%m/%Y", "%b-%y", "%B", "%YM%m")),
        *((form, 1) for form in ("%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%H:%M")),
    ],
)
def test_dates_give_the_order(charted, form, hours):
    start = datetime(2023, 12, 29, 10)
    rows = [(f"{start + timedelta(hours=hours * n):{form}}", x) for n, x in enumerate(VALUES)]
    assert charted(rows) == charted(rows[::-1]) == VALUES


def test_a_row_without_a_date_does_not_hide_the_order(charted):
    assert charted([("2024-03-03", 3.5), ("", 2.5), ("2024-03-01", 1.5)]) == [1.5, 2.5, 3.5]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["2024-03-01", "2024-03-03", "2024-03-02"], "unsorted"),
        (["01/02/2024", "02/01/2024"], "either way"),
        (["2024", "2023", "2022"], "newest first"),
        (["45361", "45360", "45359"], "newest first"),
    ],
)
def test_an_unclear_order_is_refused(charted, labels, cause):
    with pytest.raises(FileError, match=cause):
        charted(zip(labels, VALUES, strict=False))
