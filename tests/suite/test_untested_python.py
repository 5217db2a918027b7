import pytest

from harness.suite.untested_python import witnesses_of
from harness.toolchain.source import Source
from harness.values.run import WHOLE_FILE, Place, spans

FILE = "src/fue/a.py"
MODULE = '''\
"""A module."""
LIMIT = 3
def f(items, n=1):
    for item in items:
        n += item
    try:
        n = g(n)
    except KeyError:
        n = LIMIT
    return n
if n == 1: a()
elif n == 2: b()
else: c()
'''


def changes(old, new):
    """The deleted and the added lines, each with the lines that would show it to have run."""
    assert old in MODULE
    texts = (MODULE, MODULE.replace(old, new))
    sources = (Source("toy", {}, {FILE: text.encode()}) for text in texts)
    return tuple(
        {place.line: sorted(line for _, line in lines) for place, lines in side.items()}
        for side in witnesses_of(*sources, [FILE])
    )


@pytest.mark.parametrize(
    ("old", "new", "deleted", "added"),
    [
        ("A module.", "Other words.", {}, {}),
        ("g(n)", "g(\n            n,  # why\n        )", {}, {}),
        ("    return n", "        return n", {}, {10: [10]}),
        ("    for item in items:\n        n += item\n", "", {4: [4, 5], 5: [5]}, {}),
        ("n=1", "n=2", {}, {3: [4, 5, 6, 7, 8, 9, 10]}),
        ("KeyError", "ValueError", {}, {8: [9]}),
        ("LIMIT = 3", "LIMIT = 4", {}, {2: [9]}),
        ("LIMIT = 3", "LIMIT = 3\nimport os", {}, {3: [3]}),
        ("elif n == 2", "elif n == 3: d()\nelif n == 2", {}, {12: [12]}),
        ("return n", "return (", {}, {WHOLE_FILE: []}),
    ],
)
def test_what_counts_as_a_change_and_what_shows_that_it_ran(old, new, deleted, added):
    assert changes(old, new) == (deleted, added)


def test_places_in_words():
    lines = [Place("a.c", line) for line in (3, 4, 9)]
    others = [
        Place("a.c", 7, deleted=True),
        Place("b.py", WHOLE_FILE, True),
        Place("c", WHOLE_FILE),
    ]
    assert spans([*lines, *others]) == (
        "a.c:3-4, 9, lines deleted from a.c:7, b.py was removed, the whole of c"
    )
