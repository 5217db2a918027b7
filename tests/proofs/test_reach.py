"""Which of upstream's tests a patch can leave out."""

import pytest

from proofs.reach import changed_functions
from proofs.upstream_tests import Report

FILE = "src/fue/model.py"
MODULE = """\
import math
LIMIT = 1
def helper(x=1):
    return abs(x)
class Model:
    def fit(self):
        return helper()
"""


def changed(old, new, file=FILE):
    return changed_functions({file: MODULE.encode()}, {file: MODULE.replace(old, new).encode()})


@pytest.mark.parametrize(
    ("old", "new", "functions"),
    [
        ("return helper()", "return 2", {"fue/model.py:Model.fit"}),
        ("abs(x)", "-x", {"fue/model.py:helper"}),
        ("LIMIT = 1", "LIMIT = 1  # a comment", set()),
        ("LIMIT", "import os\ndef other(): pass\nLIMIT", set()),
    ],
)
def test_an_edit_inside_a_function_changes_that_alone(old, new, functions):
    assert changed(old, new) == functions


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("LIMIT = 1", "LIMIT = 2"),
        ("x=1", "x=2"),
        ("import math", "import cmath as math"),
        ("LIMIT", "def abs(x): return x\nLIMIT"),
        ("LIMIT", "from os import *\nLIMIT"),
        ("    def fit", "    def __setattr__(self, *_): pass\n    def fit"),
    ],
)
def test_any_other_edit_may_change_everything(old, new):
    assert changed(old, new) is None


@pytest.mark.parametrize("file", ["csrc/fue_api.c", "README.md", "src/fue/_build_cffi.py"])
def test_so_may_an_edit_of_any_other_file(file):
    assert changed("abs(x)", "-x", file) is None


def test_only_slow_tests_that_reach_no_change_are_left_out():
    reached = {
        "a::other": {"g"},
        "a::calls_it": {"f"},
        "a::starts_a_process": {"*"},
        "a::quick": set(),
        "b::by_a_fixture": set(),
    }
    seconds = dict.fromkeys(reached, 5.0) | {"a::quick": 0.001}
    report = Report({}, seconds, reached | {"a": set(), "b": {"f"}}, shared={"at_import"})
    assert report.unaffected_by({"f"}) == ["a::other"]
    assert report.unaffected_by({"at_import"}) == report.unaffected_by(None) == []
