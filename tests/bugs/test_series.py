"""`bugs patches`, with the real `git am`."""

import re
from pathlib import Path

import pytest

from harness.bugs.fix import UNCHANGED, fix_of, mended
from harness.bugs.record import Record
from harness.bugs.series import series_for
from harness.bugs.store import Store
from harness.toolchain.sdist_contents import in_its_sdist
from tests.support import CHECKOUT, cli, commit, git, needs_git, replace_in, snapshot, write_engine

FIXES = {record.id: fix for record in Store(CHECKOUT).records() if (fix := fix_of(record))}
OUR_WORDS = re.compile(r"BUG-[089]0?\d\d\d|harness|oracle|baseline|\b(found|scripts|features)/")


@pytest.fixture
def checkout(tmp_path):
    commit(folder := write_engine(tmp_path / "fue", whole=True), "the release")
    return folder


def record(name, *lines):
    """Its fix turns the line `name` of a.c into capitals."""
    edit = f"edits: [{{file: a.c, find: {name}, replace: {name.upper()}}}]"
    block = "\n".join(["```yaml fix", edit, *lines, "```"])
    return Record(Path(name), f"---\nid: {name}\ntitle: Wrong {name}\n---\n{block}\n")


def lines_of(*names):
    return {"a.c": "".join(f"{name}\n" for name in names).encode()}


@pytest.mark.parametrize("bug", FIXES)
def test_a_shipped_fix_speaks_to_upstream(bug):
    fix = FIXES[bug]
    assert fix.message and fix.published, "it needs `message` and `published`: see docs/fixes.md"
    subject, gap, body = fix.message.partition("\n\n")
    assert gap and body and "\n" not in subject, "it needs a subject, a blank line and a body"
    assert not OUR_WORDS.search(fix.message + fix.published)


@needs_git
def test_git_am_takes_the_series_in_two_parts(checkout, tmp_path, session):
    first = cli("bugs", "patches", tmp_path / "all", "--json", cwd=checkout).json["patches"]
    assert sorted(bug for entry in first for bug in entry["bugs"]) == sorted(FIXES)
    keeping = [entry for entry in first if entry["keeps_published"]]
    assert first[: len(keeping)] == keeping
    git(checkout, "am", "--whitespace=error", *(tmp_path / "all" / e["file"] for e in keeping))

    done = cli("bugs", "patches", tmp_path / "rest", cwd=checkout)
    assert done.out.startswith("Stop before 0001 to keep the published figures")
    assert "BUG-8008" in done.out
    git(checkout, "am", "--whitespace=error", *sorted((tmp_path / "rest").iterdir()))

    assert int(git(checkout, "rev-list", "--count", "HEAD")) == 1 + len(first)
    wanted = mended(session.source.tree(), FIXES)
    for name in in_its_sdist(session.source):
        assert (checkout / name).read_bytes() == wanted[name]
    assert cli("bugs", "patches", tmp_path / "none", "--json", cwd=checkout).json["patches"] == []


def test_the_order_follows_needs_and_published_figures():
    none = f"published: {UNCHANGED}"
    records = [
        record("later", none, "needs: [moving]"),
        record("moving", "published: logL of one run."),
        record("unmeasured"),
        record("last", none, "needs: [egg]"),
        record("egg", none, "needs: [hen]"),
        record("hen", none, "needs: [egg]"),
    ]
    commits = series_for(lines_of(*(r.id for r in records)), records).commits
    assert [(c.bugs, c.keeps_published) for c in commits] == [
        (("egg", "hen"), True),
        (("last",), True),
        (("moving",), False),
        (("unmeasured",), False),
        (("later",), False),
    ]
    assert re.findall(rb"^\+(\w+)", commits[1].diff, re.MULTILINE) == [b"LAST"]
    assert commits[2].body.endswith("logL of one run.")
    assert commits[3].body.endswith("not measured.")


def test_a_fix_that_does_not_fit_is_left_out_with_those_that_need_it(checkout, tmp_path):
    replace_in(checkout / "src/fue/diagnostics.py", "(s >= 2 and f == s // 2)", "f == s // 2")
    done = cli("bugs", "patches", tmp_path / "series", "--json", cwd=checkout, code=1).json
    assert "does not fit this engine" in done["left_out"]["BUG-8044"]
    assert done["left_out"]["BUG-8043"] == "it needs the fix of BUG-8044"
    written = [bug for entry in done["patches"] for bug in entry["bugs"]]
    assert sorted([*written, *done["left_out"]]) == sorted(FIXES)


@needs_git
def test_a_message_stays_a_message(tmp_path):
    text = ["Mend δ(B)", "", "From: me", "---", "diff -u a b", "From now on, θ."]
    mine = record("old", "message: |", *(f"  {line}" for line in text))
    (tmp_path / "a.c").write_text("old\n")
    commit(tmp_path, "before")
    (only,) = series_for(lines_of("old"), [mine]).commits
    (tmp_path / "mail").write_bytes(only.mail(1, 1))
    git(tmp_path, "am", "mail")
    kept = git(tmp_path, "log", "-1", "--format=%B").split("\n")
    assert [line.strip() for line in kept[: len(text)]] == text
    assert (tmp_path / "a.c").read_text() == "OLD\n"


def test_a_folder_with_patches_is_left_as_it_is(tmp_path):
    (tmp_path / "0001-mine.patch").write_text("mine")
    before = snapshot(tmp_path)
    assert "holds patches already" in cli("bugs", "patches", tmp_path, code=2).err
    assert snapshot(tmp_path) == before


def test_an_aged_copy_gives_way_to_the_shipped_fix(bank, tmp_path):
    replace_in(next((bank / "bugs").glob("BUG-8046-*.md")), "autoescape=True", "autoescape=1")
    cli("bugs", "patches", tmp_path / "series", cwd=bank)
    (patch,) = (tmp_path / "series").glob("*-escape-the-title-*")
    assert b"autoescape=True" in patch.read_bytes()
