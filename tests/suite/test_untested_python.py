import ast
import io
from contextlib import redirect_stdout

import pytest
from coverage import Coverage as CoveragePy

from harness.suite.coverage import Coverage
from harness.suite.untested_python import python_layouts
from harness.toolchain.source import Source
from harness.values.run import WHOLE_FILE, Place, spans

FILE = "src/fue/a.py"
MODULE = '''\
"""A module."""
LIMIT = 3
RARE = 4
def f(items, n=1):
    for item in items:
        n += item
    try:
        n = abs(n)
    except KeyError:
        n = 0
    if n < 0 or n > 5: n = LIMIT
    return RARE if n == 260 else n
def g(x): return x
print(f([1]), f([9]))
'''


@pytest.fixture
def untested(tmp_path):
    """What is listed after an edit, once the module was run: of the deleted, and of the added."""

    def run(text, layout):
        path = tmp_path / "a.py"
        path.write_bytes(layout.texts.get(FILE, text.encode()))
        meter = CoveragePy(data_file=None, config_file=False, include=[str(path)])
        with redirect_stdout(io.StringIO()) as printed:
            meter.start()
            exec(compile(path.read_bytes(), str(path), "exec"), {})
            meter.stop()
        with redirect_stdout(io.StringIO()) as expected:
            exec(text, {})
        assert printed.getvalue() == expected.getvalue()
        executed = {(FILE, line) for line in meter.get_data().lines(str(path))}
        return sorted(f"{p.line} {p.branch}".strip() for p in layout.untested(Coverage(executed)))

    def after(old, new):
        assert old in MODULE
        texts = (MODULE, MODULE.replace(old, new))
        return tuple(map(run, texts, python_layouts(*map(toy, texts), [FILE])))

    return after


def toy(text):
    return Source("toy", {}, {FILE: text.encode()})


@pytest.mark.parametrize(
    ("old", "new", "deleted", "added"),
    [
        ("A module.", "Other words.", [], []),
        ("if n == 260", "if (\n        n  # why\n        == 260)", [], []),
        ("    except KeyError:\n        n = 0\n", "    finally: pass\n", ["10", "9"], []),
        ("    for item in items:\n        n += item\n", "", [], []),
        ("n=1", "n=2", [], []),
        ("g(x)", "g(x=1)", [], ["13"]),
        ("KeyError", "ValueError", [], ["9"]),
        ("        n = 0\n", "        n = 0\n        n = 1\n", [], ["11"]),
        ("LIMIT = 3", "LIMIT = 4", [], []),
        ("RARE = 4", "RARE = 5", [], ["3"]),
        ("n = LIMIT", "n = LIMIT + 1", [], []),
        ("n > 5", "n > 6", [], ["11 `n < 0` was never true"]),
        ("return RARE if n == 260 else n", "return 1 * (RARE if n == 260 else n)", [], []),
        ("return RARE if", "return -RARE if", [], ["12 `n == 260` was never true"]),
    ],
)
def test_what_counts_as_a_change_and_what_shows_that_it_ran(untested, old, new, deleted, added):
    assert untested(old, new) == (deleted, added)


@pytest.mark.parametrize(
    ("statement", "listed"),
    [
        ("if n == 260: n = 12", ["8", "8 `n == 260` was never true"]),
        ("if n != 260: n += 0", ["8 `n != 260` was never false"]),
        ("n = 12 if n == 260 else n", ["8 `n == 260` was never true"]),
        ("n == 260 and items.clear()", ["8 `n == 260` was never true"]),
        ("n = n or 12", ["8 `n` was never false"]),
        ("if not (n > 5 and n != 260): n += 0", ["8 `n != 260` was never false"]),
        ("print(n > 5 and n != 260)", ["8 `n != 260` was never false"]),
        ("print(f'{{{n!r:>{3 if n else 9}}}}')", ["8 `n` was never false"]),
        ("items = [i for i in items if i != 260]", ["8 `i != 260` was never false"]),
        ("print({i: -i for i in items[1:]})", ["8 `-i` was never evaluated"]),
        ("items.sort(key=None); h = lambda: n + 1", ["8 `n + 1` was never evaluated"]),
        ("for i in items[1:]: n += i", ["8", "8"]),
        ("while n == 260: break", ["8", "8 `n == 260` was never true"]),
        ("n = 1 + n if n > 5 else n - 1", []),
        ("assert n and n != 260", []),
        ("while True: break", []),
    ],
)
def test_a_branch_within_one_line(untested, statement, listed):
    assert untested("n = abs(n)", f"{statement}\n        n = abs(n)") == ([], listed)


def test_a_new_elif_moves_no_other():
    old = "if a: a()\nelif b: b()\nelse: c()\n"
    _, added = python_layouts(toy(old), toy(old.replace("elif", "elif d: d()\nelif")), [FILE])
    assert {place.line for place in added.untested(Coverage())} == {2}


def test_a_module_that_does_not_parse_is_untested_as_a_whole():
    _, added = python_layouts(toy(MODULE), toy("return ("), [FILE])
    assert added.untested(Coverage()) == [Place(FILE, WHOLE_FILE)]


def test_the_modules_of_the_reports_can_be_laid_out_whole(session):
    modules = [file for file in session.source.package if file.startswith("src/fue/report")]
    _, added = python_layouts(toy(""), session.source, modules)
    for text in added.texts.values():
        compile(ast.parse(text, feature_version=(3, 10)), "laid out", "exec")
    assert sum(bool(goal.place.branch) for goal in added.goals) > 100


def test_places_in_words():
    lines = [Place("a.c", line) for line in (3, 4, 9)]
    others = [
        Place("a.c", 10, branch="`x` was never true"),
        Place("a.c", 7, deleted=True),
        Place("b.py", WHOLE_FILE, True),
        Place("c", WHOLE_FILE),
    ]
    assert spans([*lines, *others]) == (
        "a.c:3-4, 9, 10 (`x` was never true), lines deleted from a.c:7, b.py was removed, "
        "the whole of c"
    )
