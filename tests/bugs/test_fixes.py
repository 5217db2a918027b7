"""The fixes in the records, as patches. proofs/fixes.py shows what they do to the engine."""

import subprocess
from itertools import permutations

import pytest

from harness.bank.workspace import Workspace
from harness.bugs.fix import Fix, FixEdit, fix_of, mended, patch, with_needed_fixes
from harness.bugs.record import ID
from harness.bugs.store import Store
from harness.errors import UsageError
from harness.toolchain.sdist_contents import in_its_sdist
from tests.support import (
    CHECKOUT,
    HARNESS,
    cli,
    commit,
    environment,
    needs_git,
    replace_in,
    write_engine,
)

RECORDS = Store(CHECKOUT).records()
FIXES = {record.id: fix for record in RECORDS if (fix := fix_of(record))}


def git_apply(folder, content):
    subprocess.run(["git", "apply", "--whitespace=error"], input=content, cwd=folder, check=True)


def printed_patch(folder, bug):
    command = [*HARNESS, "bugs", "show", bug, "--patch"]
    return subprocess.check_output(command, cwd=folder, env=environment())


def test_every_fix_fits_the_release_alone_and_after_all_others(session):
    release = session.source.tree()
    with_all = mended(release, FIXES)
    for bug, fix in FIXES.items():
        assert not fix.is_in(release), bug
        assert fix.is_in(mended(release, with_needed_fixes(bug, RECORDS))), bug
        others = {other: FIXES[other] for other in FIXES if other != bug}
        assert fix.is_in(mended(mended(release, others), {bug: fix})), bug
        assert fix.is_in(with_all), bug


def collision(release, fixes):
    """What goes wrong when these fixes meet, in this order."""
    try:
        both = mended(release, fixes)
    except UsageError as error:
        return error.cause
    hidden = [bug for bug, fix in fixes.items() if not fix.is_in(both)]
    return f"the text that {hidden[0]} writes is edited or split by the other" if hidden else ""


def collisions(release, fixes):
    for first, second in permutations(fixes, 2):
        pair = {first: fixes[first], second: fixes[second]}
        cause = collision(release, pair)
        if cause:
            yield f"{first} collides with {second}: {cause}. Give one of them another `find`."


def test_no_two_fixes_collide(session):
    release = session.source.tree()
    edited = {edit.file for fix in FIXES.values() for edit in fix.edits}
    release = {name: release.get(name, b"") for name in edited}
    for bug, fix in FIXES.items():
        mended(release, {bug: fix})  # one that fits nowhere is no collision
    found = list(collisions(release, FIXES))
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("other", "cause"), [("new", "does not fit"), ("early old", "is edited or split")]
)
def test_a_collision_names_both_fixes(other, cause):
    fixes = {"A": Fix((FixEdit("a.c", "old", other),)), "B": Fix((FixEdit("a.c", "old", "b old"),))}
    first, *_ = collisions({"a.c": b"old"}, fixes)
    assert first.startswith("A collides with B")
    assert cause in first


def test_no_edit_names_a_record():
    """The engine's comments have upstream's ids, which ours would be taken for."""
    edits = [edit for fix in FIXES.values() for edit in fix.edits]
    assert not [edit for edit in edits if ID.search(edit.find + edit.replace)]


@needs_git
def test_patches_apply_one_after_another(tmp_path, session):
    commit(folder := write_engine(tmp_path / "fue", whole=True), "the release")
    git_apply(folder, printed_patch(folder, "12"))
    second = printed_patch(folder, "21")
    assert ID.findall(second.decode().partition("\n\n")[0]) == ["BUG-8019", "BUG-8021"]
    git_apply(folder, second)
    wanted = mended(session.source.tree(), with_needed_fixes("BUG-8021", RECORDS))
    for name in in_its_sdist(session.source):
        assert (folder / name).read_bytes() == wanted[name]
    done = cli("bugs", "show", "11", "--patch", cwd=folder, code=2)
    assert "has the fix of BUG-8011 already" in done.err


@needs_git
def test_a_patch_keeps_latin_1_form_feeds_and_an_unended_line(tmp_path):
    before = {"a.c": b"/* Jos\xe9 */\n\x0c\nint a;\nint b;"}
    after = mended(before, {"BUG-0001": Fix((FixEdit("a.c", "int", "long", times=2),))})
    (tmp_path / "a.c").write_bytes(before["a.c"])
    git_apply(tmp_path, patch(before, after))
    assert (tmp_path / "a.c").read_bytes() == b"/* Jos\xe9 */\n\x0c\nlong a;\nlong b;"


@pytest.mark.parametrize("tree", [{}, {"a.c": b"other"}, {"a.c": b"old old"}])
def test_a_fix_that_does_not_fit_is_refused(tree):
    with pytest.raises(UsageError, match="the fix of BUG-0001 does not fit"):
        mended(tree, {"BUG-0001": Fix((FixEdit("a.c", "old", "new"),))})


@pytest.mark.parametrize(
    ("text", "replace"),
    [
        (b"f(a, b);", "a"),
        (b"f(a, b);", ""),
        (b"f(a, b); g(a, c);", "a, c"),
        (b"f(a, b); g(b);", "b)"),
        (b"f(a,b);", "a"),
        (b"f(a,b);", ""),
    ],
)
def test_a_fix_that_would_leave_no_trace_is_refused_and_not_skipped(text, replace):
    fix = Fix((FixEdit("a.c", "a, b", replace),))
    assert not fix.is_in({"a.c": text})
    with pytest.raises(UsageError, match="the fix of BUG-0001 writes no text that this engine"):
        mended({"a.c": text}, {"BUG-0001": fix})


@pytest.mark.parametrize("replace", ["a", "", "b)", "z, a, b", "a, b, a, b"])
def test_a_fix_is_applied_once_and_wholly(replace):
    fixes = {"BUG-0001": Fix((FixEdit("a.c", "a, b", replace), FixEdit("a.c", "old", "new")))}
    for text in (b"f(a, b); old", b"f(a, b); new"):
        assert not fixes["BUG-0001"].is_in({"a.c": text})
    after = mended({"a.c": b"f(a, b); old"}, fixes)
    assert after == {"a.c": f"f({replace}); new".encode()}
    assert mended(after, fixes) == after


def test_a_record_without_a_fix_has_no_patch():
    done = cli("bugs", "show", "3", "--patch", code=2)
    assert (done.out, "there is no patch for BUG-8003" in done.err) == ("", True)


def test_a_fix_without_edits_is_the_fix_that_it_needs():
    assert with_needed_fixes("BUG-8026", RECORDS) == with_needed_fixes("BUG-8025", RECORDS)
    assert "BUG-8025" in cli("bugs", "show", "26", "--patch", "--json").json["includes"]


def test_a_shipped_patch_is_at_hand_in_a_workspace_without_its_record(tmp_path):
    cli("init", tmp_path)
    shown = cli("bugs", "show", "BUG-8032", "--patch", "--json", cwd=tmp_path).json
    assert sorted(shown["includes"]) == ["BUG-8032", "BUG-8034"]


def test_a_malformed_fix_is_a_problem_of_its_record(bank):
    replace_in(next((bank / "bugs").glob("BUG-8015-*.md")), " find:", " fnid:")
    (problem,) = Store(Workspace(bank)).problems()
    assert "BUG-8015" in problem
    assert "fnid" in problem
