"""What a script case returns, and how that is compared."""

import pytest

from harness.bank.cases import load_file
from harness.check.diff import diff
from harness.oracle.all_checks import ask_oracle
from harness.values.fit import Fit


@pytest.fixture
def run(fit_on, tmp_path):
    """run(*bodies of observe()) gives each request with its fit."""

    def run_scripts(*bodies, build="wheel"):
        for number, body in enumerate(bodies):
            indented = "".join(f"    {line}\n" for line in body.split("\n"))
            head = "import os, subprocess, sys, pathlib, fue, numpy as np\n"
            (tmp_path / f"s{number}.py").write_text(f"{head}def observe():\n{indented}")
        requests = [load_file(tmp_path / f"s{n}.py").request() for n in range(len(bodies))]
        return list(zip(requests, fit_on(build, requests), strict=True))

    return run_scripts


def test_each_entry_is_an_output_of_its_own(run):
    returned = (
        "{'a': np.float32(0.5), 'b': {'c': np.eye(2), 'd': [1, 'x', None, np.True_]},"
        " 'e': (), 'f': float('nan'), 'g': 12345678901, 'h[1]': 'θ'}"
    )
    ((_, fit),) = run(f"return {returned}")
    assert fit.outputs == {
        "package.script": "none",
        "script.a": (0.5,),
        "script.b.c.1": (1.0, 0.0),
        "script.b.c.2": (0.0, 1.0),
        "script.b.d": (1.0, "x", "None", "True"),
        "script.e": "[]",
        "script.f": "nan",
        "script.g": "12345678901",
        "script.h(1)": "θ",
    }


def test_whatever_ends_a_script_is_a_failed_check(run):
    marks = {
        "assert (1 ==\n        2), 7  # why": "AssertionError at `assert 1 == 2, 7`",
        "fue.Model([])": "TypeError",
        "sys.exit(0)": "SystemExit at `sys.exit(0)`",
        "pass": "TypeError",
        "return {'a': object()}": "TypeError",
        "return {'a.b': 1, 'a': {'b': 2}}": "ValueError",
        "os._exit(0)": "exit(0)",
        "os.abort()": "Aborted",
    }
    objections = [ask_oracle(*pair).objections for pair in run(*marks)]
    assert [found.mark for (found,) in objections] == list(marks.values())


def test_a_failing_statement_reads_the_same_on_every_python(run):
    bodies = (
        "a, b = 1 / 0, 2",
        "for a, b in 1 / 0:\n    pass",
        "assert not [a for a, b in [(1, 2)]]",
    )
    usual, oldest = (
        [fit.outputs["package.script"] for _, fit in run(*bodies, build=build)]
        for build in ("wheel", "wheel-oldest")
    )
    assert usual == oldest
    assert usual[0] == "ZeroDivisionError at `a, b = (1 / 0, 2)`"


def test_it_starts_in_an_empty_folder_and_finds_the_files_beside_it(run, tmp_path):
    (tmp_path / "data.bin").write_bytes(b"\xff\r\n")
    (tmp_path / "job.py").write_text("VALUE = 3")  # the driver has a module of this name
    data = "pathlib.Path(__file__).with_name('data.bin').read_bytes()"
    ((_, fit),) = run(f"import job\nreturn {{'all': [job.VALUE, *{data}, *os.listdir()]}}")
    assert fit.outputs["script.all"] == (3, 255, 13, 10)


@pytest.mark.parametrize(("build", "engine"), [("wheel", "c"), ("python", "python")])
def test_a_child_process_runs_the_engine_of_the_build(run, build, engine):
    command = "[sys.executable, '-c', 'import fue; print(fue.engine_backend())']"
    ((_, fit),) = run(f"return {{'a': subprocess.check_output({command}, text=True)}}", build=build)
    assert fit.outputs["script.a"] == f"{engine}\n"


def test_only_a_script_that_asks_for_a_library_has_it(fit_on, tmp_path):
    body = "def observe():\n    import pandas\n    return {}\n"
    header = '# /// script\n# dependencies = ["pandas>=2.0", "fue", "jinja2>=3.0"]\n# ///\n'
    (tmp_path / "with.py").write_text(header + body)
    (tmp_path / "without.py").write_text(body)
    requests = [load_file(tmp_path / name).request() for name in ("with.py", "without.py")]
    assert [fit.status for fit in fit_on("wheel", requests)] == ["observed", "raised"]


def compared(before, now):
    fits = (
        Fit("observed", outputs={"package.script": "none", **outputs}) for outputs in (before, now)
    )
    return diff(*fits)


def test_a_large_value_hides_no_change_in_a_small_one():
    (found,) = compared({"script.a": (1e12, 1e-3)}, {"script.a": (1e12, 1.001e-3)})
    assert found.quantity == "script.a[2]"
    assert not compared({"script.a": (1.0, 2.0)}, {"script.a": (1.0, 2.0 + 1e-12)})


def test_an_entry_that_comes_or_goes_is_a_difference():
    found = compared({"script.a": (1.0,)}, {"script.b": "text"})
    assert list(map(str, found)) == [
        "script.a: 1 (gone in this engine)",
        "script.b: text (new in this engine)",
    ]


def test_a_text_that_differs_is_shown_as_a_diff():
    (found,) = compared({"script.printed": "a\nb\nc"}, {"script.printed": "a\nB\nc"})
    assert found.quantity == "script.printed[line 2]"
    assert found.diff[3:] == ("-b", "+B")


def test_a_small_value_among_large_ones_may_not_double():
    criteria = (1273.3, -2514.6, -2455.8)
    (found,) = compared({"script.a": (*criteria, 4.6e-8)}, {"script.a": (*criteria, 9.2e-8)})
    assert found.quantity == "script.a[4]"


def test_the_dates_of_a_pandas_series_are_compared(fit_on, tmp_path):
    for month in (1, 2):
        (tmp_path / f"m{month}.py").write_text(
            '# /// script\n# dependencies = ["pandas>=2.0", "jinja2>=3.0"]\n# ///\n'
            "import pandas\n"
            "def observe():\n"
            f"    dates = pandas.period_range('2001-{month}', periods=2, freq='M')\n"
            "    return {'a': pandas.Series([1.0, 2.0], dates)}\n"
        )
    requests = [load_file(tmp_path / name).request() for name in ("m1.py", "m2.py")]
    (found,) = diff(*fit_on("wheel", requests))
    assert (found.name, found.expected, found.observed) == (
        "script.a (index)",
        "2001-01",
        "2001-02",
    )


def test_a_failed_assert_keeps_what_it_compared(run):
    bodies = {
        "assert not np.allclose([1, 2], np.array([1.0, 2.0]))": [(1.0, 2.0), (1.0, 2.0)],
        "steps = iter([3, 4])\nassert next(steps) > next(steps) or None": [(3.0,), (4.0,)],
        "for n in (1, 2):\n    assert n < 2 < [].pop() if n == 2 else True": [],
        "assert object() is None": ["None"],
        "assert os.getcwd() == 'here'": ["here"],
    }
    for (_, fit), operands in zip(run(*bodies), bodies.values(), strict=True):
        assert fit.status == "raised"
        assert [value for name, value in fit.outputs.items() if "operand" in name] == operands


def test_the_warnings_of_the_package_are_part_of_the_result(run):
    ((_, fit),) = run("fue.model.FixedFreqFactor(1, 0.0)\nnp.log(np.zeros(1))\nreturn {}")
    assert fit.outputs["package.warnings"].startswith("RuntimeWarning: phi2 = 0")
    assert "divide by zero" in fit.outputs["package.library_warnings"]


NAMED_CHECKS = """\
import unittest, fue
def fail(message):
    assert False, message
def skip():
    raise unittest.SkipTest("no sample")
def checks():
    yield "first: [1]", lambda: fail("off by 2.5")
    yield "second", lambda: None
    yield "third", skip
    yield "fourth", lambda: fue.Model([])
"""


@pytest.fixture
def run_file(fit_on, tmp_path):
    def run_one(text):
        (tmp_path / "named.py").write_text(text)
        request = load_file(tmp_path / "named.py").request()
        return request, fit_on("wheel", [request])[0]

    return run_one


def test_each_named_check_ends_in_its_own_way(run_file):
    review = ask_oracle(*run_file(NAMED_CHECKS))
    assert [(found.check, found.mark) for found in review.objections] == [
        ("script.check first, (1)", "AssertionError"),
        ("script.check fourth", "TypeError"),
    ]
    assert str(review.objections[0]) == "first, (1): AssertionError: off by 2.5"
    assert review.passed == ("fit.status", "script.passes", "script.check second")
    assert review.skipped() == {"script.check third": "no sample"}


def test_another_wrong_value_or_a_lost_check_is_a_change(run_file):
    _, before = run_file(NAMED_CHECKS)
    _, now = run_file(NAMED_CHECKS.replace("2.5", "3.5").replace('yield "second",', "_ ="))
    assert list(map(str, diff(before, now))) == [
        "the check `first, (1)`: AssertionError: off by 2.5 → AssertionError: off by 3.5",
        "the check `second`: passed (gone in this engine)",
    ]


@pytest.mark.parametrize(
    ("body", "words"),
    [("return []", "yields no check"), ("return [('a', int)] * 2", "two checks called a")],
)
def test_checks_must_be_there_and_have_names_of_their_own(run_file, body, words):
    _, fit = run_file(f"def checks():\n    {body}\n")
    assert (fit.status, words in fit.message) == ("raised", True)


def test_a_helper_that_is_called_checks_is_not_run(run_file):
    _, fit = run_file("def checks(model):\n    pass\ndef observe():\n    return {}\n")
    assert fit.status == "observed"
