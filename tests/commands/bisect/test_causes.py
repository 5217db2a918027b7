"""From a red run to the commit and the line."""

import shutil

from hypothesis import given
from hypothesis import strategies as st

from harness.commands.bisect.hunks import Patch
from harness.toolchain.source import Source
from tests.support import (
    LOWER,
    WIDER_ERRORS,
    after_fitting,
    cli,
    commit,
    git,
    needs_git,
    records,
    snapshot,
)


def line_of(folder, file, text):
    lines = (folder / file).read_text(errors="replace").split("\n")
    return next(number for number, line in enumerate(lines, 1) if text in line)


def harmless(folder, number):
    """An unused variable, each after another function of a small file."""
    path = folder / "csrc/internal/nlatools.c"
    parts = path.read_bytes().split(b"\n}\n")
    parts[number + 1] = b"int spare_%d = 1;\n" % number + parts[number + 1]
    path.write_bytes(b"\n}\n".join(parts))


@needs_git
def test_one_bad_line_among_12_commits_and_20_harmless_hunks(engine, workspace):
    shutil.move(workspace, (folder := engine()) / "cases")
    commit(folder, "the start")
    source = folder / "csrc" / LOWER[0]
    for number in range(12):
        for hunk in range(2 * number, min(2 * number + 2, 20)):
            harmless(folder, hunk)
        if number == 7:
            source.write_bytes(source.read_bytes().replace(b"1.837877066", b"1.837977066"))
        source.write_bytes(b"/* step %d */\n" % number + source.read_bytes())
        commit(folder, f"step {number}")
    bad = git(folder, "rev-parse", "HEAD~4")
    cli("run", "-b", "x87", cwd=folder, code=1, says="A lower optimum")
    before = snapshot(folder / "csrc")
    done = cli("bisect", "-b", "x87", "--json", cwd=folder).json
    line = line_of(folder, f"csrc/{LOWER[0]}", "1.837977066")
    assert done["commit"] == bad
    assert done["hunks"] == [{"file": f"csrc/{LOWER[0]}", "line": line, "function": "est"}]
    assert snapshot(folder / "csrc") == before
    assert (
        f"{bad[:12]} step 7\ncsrc/{LOWER[0]}:{line}, in est\n-"
        in records(folder / "cases")[0].read_text()
    )


def test_two_faults_and_hunks_that_compile_only_together(engine, workspace):
    declared = (
        "fue_api.c",
        "FueResult *fue_estimate(const FueModelSpec *spec)\n",
        "static double penalty = 2;\nFueResult *fue_estimate(const FueModelSpec *spec)\n",
    )
    used = after_fitting("j = 0;\nresult->aic += penalty;\ni = 0;")
    folder = engine(declared, used, WIDER_ERRORS)
    # A harmless renaming, no part of which compiles alone.
    path = folder / "csrc/internal/drvmlest.c"
    path.write_bytes(path.read_bytes().replace(b"LOG2PI", b"LOG_TWO_PI"))
    done = cli("bisect", "-b", "x87", "--engine", folder, "--json", cwd=workspace).json
    assert done["commit"] is None
    assert [[(h["file"], h["line"]) for h in cause["hunks"]] for cause in done["causes"]] == [
        [
            ("csrc/fue_api.c", line_of(folder, "csrc/fue_api.c", text))
            for text in ("double penalty", "+= penalty")
        ],
        [("csrc/internal/fdhess_se.c", line_of(folder, "csrc/internal/fdhess_se.c", "1.002 *"))],
    ]


def test_what_is_left_of_a_change_is_not_blamed_for_cases_that_pass(engine, workspace):
    """The two edits cancel, except on f. With the first undone, the second spoils the others."""
    raised = ("fue_api.c", "logelf + 2.0 * npar;", "logelf + 2.0 * npar + 2.0;")
    lowered = after_fitting("if (spec->nobs != 70) result->aic -= 2.0;")
    done = cli("bisect", "-b", "x87", "--engine", engine(raised, lowered), "--json", cwd=workspace)
    assert [cause["cases"] for cause in done.json["causes"]] == [["f"]]


def test_a_line_of_the_packages_python_is_named_with_its_function(session):
    tree, file = session.source.tree(), "src/fue/_engine.py"
    edited = tree[file].replace(b"raw.loglik", b"-raw.loglik")
    patch = Patch(session.source, session.source.with_tree(tree | {file: edited}))
    (hunk,) = patch.hunks
    assert (hunk.file, patch.function(hunk)) == (file, "estimate")
    assert b"-raw.loglik" in edited.splitlines()[hunk.new_start]


texts = st.lists(st.sampled_from([b"a;\n", b"b;\n", b"c;\n", b"d;\n"]), min_size=1, max_size=9).map(
    b"".join
)


@given(texts, texts)
def test_all_the_hunks_or_all_their_pieces_give_the_bad_source(old, new):
    good, bad = (Source("x", {"fue_api.h": b"h;\n", "fue_api.c": text}) for text in (old, new))
    patch = Patch(good, bad)
    assert patch.applied(()).files == good.files
    assert patch.applied(patch.hunks).files == bad.files
    assert (
        patch.applied(piece for hunk in patch.hunks for piece in hunk.pieces()).files == bad.files
    )
