"""The source of a checkout is what git lists. Nothing here is compiled."""

import pytest

from harness.errors import UsageError
from harness.suite.changes import changed_files
from harness.toolchain.checkout import Checkout
from tests.support import commit, git, needs_git, replace_in

pytestmark = needs_git


@pytest.fixture
def folder(engine):
    (folder := engine(whole=True)).joinpath(".gitignore").write_text("secret*\n")
    commit(folder, "the start")
    return folder


def test_ignored_files_are_left_out_and_new_ones_are_not(folder, session):
    for name in ("src/fue/secret.py", "csrc/internal/secret_main.c"):
        (folder / name).write_text("int main(void) { return 0; }")
    with (folder / "src/secret.bin").open("wb") as large:
        large.truncate(300 * 2**20)
    source = Checkout(folder).source()
    assert not [name for name in source.tree() if "secret" in name]
    assert (changed_files(session.source, source), "+" in source.label) == ([], False)
    (folder / "src/fue/new.py").touch()
    source = Checkout(folder).source()
    assert (changed_files(session.source, source), source.label[12:]) == (
        ["src/fue/new.py"],
        "+edits",
    )


def test_the_core_has_the_files_that_the_build_script_names(folder, session):
    for name in ("internal/qnewtopt_old.c", "old/qnewtopt.c", "compat/eps.c"):
        (folder / "csrc" / name).parent.mkdir(exist_ok=True)
        (folder / "csrc" / name).touch()
    assert Checkout(folder).source().units() == session.source.units()
    replace_in(folder / "src/fue/_build_cffi.py", "_SOURCES = [", '_SOURCES = ["compat/eps.c",')
    assert Checkout(folder).source().units() == ["compat/eps.c", *session.source.units()]


def test_a_tracked_link_has_the_content_that_it_leads_to(folder, session):
    (folder / "vendor").mkdir()
    (link := folder / "csrc/internal/usmelard.c").rename(folder / "vendor/usmelard.c")
    link.symlink_to("../../vendor/usmelard.c")
    checkout = Checkout(folder)
    at_head = checkout.source_at(commit(folder, "a link"))
    assert at_head.files == checkout.source().files == session.source.files


def test_a_clone_with_the_line_ends_of_windows_is_unchanged(folder, tmp_path, session):
    git(tmp_path, "clone", "-q", "-c", "core.autocrlf=true", folder, "clone")
    assert b"\r\n" in (tmp_path / "clone/setup.py").read_bytes()
    source = Checkout(tmp_path / "clone").source()
    assert (changed_files(session.source, source), "+" in source.label) == ([], False)


def test_a_workspace_in_the_checkout_is_not_part_of_the_engine(folder):
    before = Checkout(folder).source().tree()
    for name in ("cases/builds/engines.yaml", "cases/bugs/BUG-0001-a.md"):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).touch()
    assert Checkout(folder).source().tree() == before


def test_a_repository_that_git_cannot_read_is_refused(folder):
    (folder / ".git/HEAD").write_text("damaged")
    with pytest.raises(UsageError, match="git cannot list"):
        Checkout(folder).source()
