"""A change that breaks a package which depends on the engine."""

import zipfile
from types import ModuleType

import pytest

from tests.support import (
    CLOSED_PORT,
    SERIES,
    cli,
    keep_only,
    records,
    replace_in,
    write_wheel,
)

CASE = "scripts/dependents"
RUN = ("run", CASE, "-b", "wheel")
RENAMED = ("fue/plots.py", "def _tj_spines(", "def _spines(")


@pytest.fixture
def workspace(bank):
    keep_only(bank, [CASE], ["wheel"])
    for record in records(bank):
        record.unlink()
    return bank


def test_renaming_a_private_function_names_the_package_that_it_breaks(workspace, tmp_path):
    cli(*RUN, cwd=workspace)
    said = cli(*RUN, "--engine", write_wheel(tmp_path, RENAMED), cwd=workspace, code=1).out
    assert "art-tseries 0.2.2 would break: fue.plots._tj_spines is missing" in said
    assert "drtran" not in said and said.splitlines()[-1].startswith("FAILED")


def test_parameters_that_change_places_are_a_change(workspace, tmp_path):
    swapped = ("fue/forecast.py", "def _inv_boxcox(z, lam,", "def _inv_boxcox(lam, z,")
    said = cli(*RUN, "--engine", write_wheel(tmp_path, swapped), cwd=workspace, code=1).out
    assert "drtran 0.2.6" in said and "_inv_boxcox(lam, z, refactor)" in said


def test_an_accepted_break_hides_no_other(workspace, tmp_path):
    engine = ("--engine", write_wheel(tmp_path, RENAMED))
    cli(*RUN, *engine, cwd=workspace, code=1, says="A script case that fails")
    (record,) = records(workspace)
    cli("bugs", "accept", record.name[:8], *engine, "--reason", "They agreed", cwd=workspace)
    assert cli(*RUN, *engine, "--json", cwd=workspace).verdicts() == {"known"}
    write_wheel(tmp_path, RENAMED, ("fue/forecast.py", "def _build_xi(", "def _xi("))
    assert "drtran" in cli(*RUN, *engine, cwd=workspace, code=1).out


def test_a_wheel_that_cannot_be_had_is_no_pass(workspace):
    replace_in(workspace / f"series/{CASE}.py", 'sha256 = "d7a6', 'sha256 = "0000')
    assert "hash of drtran-0.2.6" in cli(*RUN, cwd=workspace, code=3).text
    offline = {"PIP_INDEX_URL": CLOSED_PORT, "PIP_RETRIES": 0}
    assert "pip cannot get drtran-0.2.6" in cli(*RUN, cwd=workspace, code=3, **offline).text


@pytest.fixture
def read(tmp_path):
    """read(code) gives what a package of that code takes from the pinned engine."""
    reader = ModuleType("uses")
    exec((SERIES / "scripts/_uses.py").read_text(), vars(reader))

    def read_code(code):
        with zipfile.ZipFile(path := tmp_path / "a_b-1-py3-none-any.whl", "w") as wheel:
            wheel.writestr("a/b.py", code)
        return reader.uses_in(path)

    return read_code


def trying(body, error, handler="pass"):
    return f"import fue\ntry:\n  {body}\nexcept {error}:\n  {handler}\n"


GONE = "fue.gone is missing"
MISFIT = "the call fue.acf(_, gone=) does not fit"
FAULTS = {
    "from fue import gone\ngone(1).more": GONE,
    "from fue.gone import a": GONE,
    "import os, fue.gone": GONE,
    "class A:\n  def f(self):\n    from fue import acf, gone as g": GONE,
    "def f():\n  return lambda: engine.gone\nimport fue as engine": GONE,
    "import fue\ndef f(a=fue.gone): pass": GONE,
    "import fue.plots as p\np._gone": "fue.plots._gone is missing",
    "from fue import TimeSeries as T\nT.gone()": "fue.TimeSeries.gone is missing",
    "from fue import acf as a\nprint(a(1, gone=2))": MISFIT,
    "from fue import *\nacf(1, gone=2, **more)": MISFIT,
    "import fue\nfue.Model().fit()": "the call fue.Model() does not fit",
    "import fue\nfue.load(1, 2)": "the call fue.load(_, _) does not fit",
    trying("from fue import gone", "Exception"): GONE,
    trying("from fue import gone", "ModuleNotFoundError"): GONE,
    trying("from fue import gone", "ImportError", "raise SystemExit"): GONE,
    trying("fue.gone", "ImportError"): GONE,
    trying("def f(): from fue import gone", "ImportError"): GONE,
    trying("from fue import newer", "ImportError", "from fue import gone"): GONE,
    trying("import pyfug", "ImportError", "from fue import gone"): GONE,
    trying("from fue import acf", "ImportError", "acf = None") + "acf(1, gone=2)": MISFIT,
    trying("from fue import newer", "ImportError") + "from fue import gone": GONE,
}
HARMLESS = [
    trying("from fue import gone", "ImportError", "gone = None") + "gone(1)",
    trying("import fue.gone; fue.gone.f()", "(OSError, ImportError)"),
    trying("from fue import acf", "ImportError", "from fue import gone") + "acf(1)",
    trying("from fue import gone", "ImportError") + "else:\n  fue.gone()",
    trying("fue.gone", "AttributeError"),
    trying("fue.acf(1, gone=2)", "TypeError", "fue.acf(1)"),
    "import fue\nfue.gone() if hasattr(fue, 'gone') else 0",
    "import fue\nif typing.TYPE_CHECKING:\n  from fue import gone",
    "import fue\ndef f(fue):\n  fue.gone",
    "import fue\ndef f():\n  fue = 1\n  fue.gone",
    "import fue\nfrom .fue import gone\nimport fuel\n'fue.gone'  # fue.gone",
    "import fue\nfue.mine = 1",
]


@pytest.mark.parametrize("code", FAULTS)
def test_a_use_that_would_fail_is_found(read, code):
    assert read(code).faults == {FAULTS[code]}


@pytest.mark.parametrize("code", HARMLESS)
def test_what_a_package_can_do_without_is_neither_a_fault_nor_in_the_baseline(read, code):
    assert read(code) == ("a-b 1", {"fue"}, set())


def test_a_call_with_unpacked_arguments_need_not_be_whole(read):
    assert read("import fue\nfue.Model(*given)\nfue.Model(**given)").faults == set()


def test_a_package_that_does_not_import_the_engine_is_refused(read):
    with pytest.raises(ValueError, match="does not import fue"):
        read("import numpy")
