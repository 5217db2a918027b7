from harness.suite.coverage import Coverage
from harness.suite.untested_c import c_layouts
from harness.toolchain import gcov
from harness.toolchain.source import Source
from harness.values.run import Place

FILE = "csrc/a.c"
PROGRAM = """\
#include <assert.h>
#include <stdio.h>
#define CAPPED(n) ((n) == 260 ? 12 : (n))
#define SAME(n) (n)
static const int table[] = {1, 2};
static int f(int n) {
    int i;
NEW
    return n;
}
int main(void) { printf("%d %d\\n", f(1), f(9)); return 0; }
"""
# Each is a line of `f`, which is called with 1 and with 9.
LISTED = {
    "if (n == 260) n = 12;": ["", "`n == 260` was never true"],
    "if (n != 260) n += 0;": ["`n != 260` was never false"],
    "n = n > 260 ? 260 : n;": ["`n > 260` was never true"],
    "if (!(n > 5 && n != 261)) n += 0;": ["`n != 261` was never false"],
    "if (n == 1 || n == 2) n += 0;": ["`n == 2` was never true"],
    "i = SAME(n) + (n > 5 && n < 260);": ["`n < 260` was never false"],
    "n = CAPPED(n);": ["a branch of its macro or switch was never taken"],
    "i = SAME(n == 260 ? 12 : n);": ["a branch of its macro or switch was never taken"],
    "for (i = 0; i < 2 && n != 260; i++) n += 0;": ["`n != 260` was never false"],
    "switch (n) {": ["a branch of its macro or switch was never taken"],
    "case 1:": [],
    "case 260:": [""],
    "case 9: i = 0; }": [],
    "for (i = 0; i < 2; i++) if (n > 99) continue; else i += 0;": ["", "`n > 99` was never true"],
    "if (n > 5) { double x; x = n; } else i = n > 0 ? 1 : 2;": ["`n > 0` was never false"],
    "#ifdef ABSENT": [],
    "int absent = 1;": [""],
    "#endif": [],
    "int unset;": [],
    "do { i = n < 5 ? n : 5; } while (0);": [],
    "while (1) { static int s = 1 ? 2 : 3; break; }": [],
    "assert(n > 0 && n < 99);": [],
    'if (n > 5) /* a ? b */ puts("c && d"); else goto end; end: ;': [],
}


def layouts(old, new):
    sources = (Source("toy", {"a.c": text.encode()}) for text in (old, new))
    (pair,) = c_layouts(*sources, [FILE])
    return pair


def laid_out(old, new):
    return layouts(PROGRAM.replace("NEW", old), PROGRAM.replace("NEW", new))


def test_each_branch_that_was_not_taken_is_named(session):
    body = "\n".join(LISTED)
    _, layout = laid_out("", body)
    sandbox = session.factory.sandbox(session.workspace.build("sse2"))
    sandbox.put({"toy/a.c": layout.texts[FILE], "toy/b.c": PROGRAM.replace("NEW", body).encode()})
    printed = []
    for name in "ab":
        gcc = ["env", "--chdir", "toy", *sandbox.toolchain.compiler, "--coverage", "-std=c99"]
        assert sandbox.call([*gcc, "-c", f"{name}.c"]).exit_code == 0
        assert sandbox.call([*gcc, "-static", f"{name}.o", "-o", name]).exit_code == 0
        sandbox.call([f"toy/{name}"], printed.append)
    assert printed == [b"c && d\n", b"1 9\n"] * 2

    coverage = Coverage()
    coverage.add_counts(gcov.read_counts(sandbox, "toy", ["a.gcno"]), layout.texts)
    places, first = layout.untested(coverage), PROGRAM.split("\n").index("NEW") + 1
    found = {
        code: sorted(place.branch for place in places if place.line == line)
        for line, code in enumerate(LISTED, first)
    }
    assert found == LISTED


def test_layout_and_comments_are_no_change():
    old = 'if (n == 260) n = 12; puts("a b");'
    new = 'if(n==260) // why\n{\n  n = \\\n 12;\n}\nputs("a "\n "b");'
    assert [layout.untested(Coverage()) for layout in laid_out(old, new)] == [[], []]


def test_only_code_in_a_function_has_to_run():
    _, added = layouts(PROGRAM, PROGRAM.replace("{1, 2}", "{1, 3}").replace("int n", "long n"))
    assert [place.line for place in added.untested(Coverage())] == [6]


def test_the_code_of_a_macro_changes_wherever_it_is_used():
    user = b"#define TWICE(n) 2 * LIMITED(n)\nint f(int n) {\nn++;\nreturn TWICE(n);\n}"
    headers = (b"#define LIMITED(n) (n)", b"#define LIMITED(n) \\\n ((n) == 260 ? 12 : (n))")
    sources = (Source("toy", {"a.c": user, "a.h": header}) for header in headers)
    pairs = c_layouts(*sources, ["csrc/a.h"])
    assert [added.untested(Coverage()) for _, added in pairs] == [[Place(FILE, 4)], []]
