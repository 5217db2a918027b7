import random
from datetime import datetime, timedelta

import pytest

from harness.drift.baseline import outliers
from harness.drift.series import Design, watch_file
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
        header = "when;" * (1 + rows[0][0].count(";")) + "x\n"
        (file := tmp_path / "x.csv").write_text(header + "".join(f"{a};{b}\n" for a, b in rows))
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
    start = datetime(2023, 12, 29, 10) if "%y" in form.lower() else datetime(2024, 2, 27, 10)
    rows = [(f"{start + timedelta(hours=hours * n):{form}}", x) for n, x in enumerate(VALUES)]
    assert charted(rows) == charted(rows[::-1]) == VALUES


@pytest.mark.parametrize(
    ("name", "column", "cause"),
    [
        ("repeated_dates.csv", "rate", ":3: the dates repeat: '2010-01-01' is on line 2 too"),
        ("newest_first_decimal_years.csv", "value", ":3: 2024.50 follows 2024.75, so the rows"),
    ],
)
def test_tables_that_were_misread_in_silence(name, column, cause):
    assert cause in cli("drift", REPORTED / name, "--column", column, *CHART, code=2).err


@pytest.mark.parametrize(
    "labels",
    [
        ["2023;11", "2023;12", "2024;1", "2024;2"],
        ["2023;Dec", "2024;Jan", "2024;Feb"],
        ["2024-03-01;09:00", "2024-03-01;10:00", "2024-03-02;09:00"],
        ["2024-10-27T02:30+02:00", "2024-10-27T02:15+01:00", "2024-10-27T03:00+01:00"],
        ["north;2024-03-01", "north;2024-03-02", "south;2024-03-03"],
    ],
    ids=["year and month", "named month", "date and hour", "clock change", "second column"],
)
def test_a_time_may_take_several_columns(charted, labels):
    rows = list(zip(labels, VALUES, strict=False))
    assert charted(rows) == charted(rows[::-1]) == VALUES[: len(rows)]


@pytest.mark.parametrize(
    "labels",
    [
        ["2023.75", "2024.00", "2024.25"],
        ["3.2", "1.7", "3.2", "9.1"],
        ["Marta", "Julia", "Marta"],
    ],
    ids=["decimal years", "a second measurement", "names"],
)
def test_other_columns_leave_the_order_alone(charted, labels):
    assert charted(list(zip(labels, VALUES, strict=False))) == VALUES[: len(labels)]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["2024-03-01", "2024-03-03", "2024-03-02"], "unsorted"),
        (["30 Dec", "31 Dec", "1 Jan"], "unsorted"),
        (["01/02/2024", "02/01/2024"], "either way"),
        (["2024", "2023", "2022"], "newest first"),
        (["45361", "45360", "45359"], "newest first"),
        (["2024-03-03", "n/a", "2024-03-01"], ":3: 'n/a' stands where a date is expected"),
        (["2024-03-03", "", "2024-03-01"], ":3: '' stands where"),
        (["2024,75", "n/a", "2024,25", "2024"], ":3: 'n/a' stands where"),
        (["1 Mar 2024", "29 Feb", "28 Feb 2024"], "cannot all be read"),
        (["feb 2024", "ene 2024", "dic 2023"], "cannot all be read"),
        (["2023;north", "2023;south", "2024;north", "2024;south"], "repeat"),
        (["1;north", "2;north", "3;north", "1;south", "2;south", "3;south"], "repeat"),
    ],
)
def test_an_unclear_order_is_refused(charted, labels, cause):
    with pytest.raises(FileError, match=cause):
        charted(list(zip(labels, VALUES, strict=False)))


def test_one_repeated_date_in_a_long_table(charted):
    days = [f"{datetime(2000, 1, 1) + timedelta(days=n):%F}" for n in range(3000)]
    with pytest.raises(FileError, match=":2503: the dates repeat"):
        charted([(day, 1.5) for day in [*days[:2501], *days[2500:]]])


def test_an_outlier_in_the_baseline_hides_no_shift():
    options = ("--column", "seconds", "--baseline", 50, "--shift", 0.5, "--json")
    done = cli("drift", REPORTED / "spike.csv", *options, code=1).json
    assert 121 < done["alarm_at"] < 140  # the shift is at 121
    assert "1 outlier(s) are left out of the baseline: 18 (50)" in done["warnings"][-1]


@pytest.mark.parametrize("digits", [1, 9])
def test_wild_values_are_outliers_and_noise_is_not(digits):
    draw = random.Random(digits)
    for _ in range(200):
        values = [round(draw.gauss(20, 0.1), digits) for _ in range(50)]
        assert outliers(values) == []
        wild = sorted(draw.sample(range(50), draw.randint(1, 5)))
        for place in wild:
            values[place] += draw.choice([-1, 1]) * 10 ** draw.uniform(0.5, 6)
        assert outliers(values) == wild
