"""Which commit is blamed, in the histories that git and CI services make. Nothing is compiled."""

import pytest

from harness.commands.bisect.commits import CommitSearch
from harness.errors import UsageError
from harness.toolchain.checkout import Checkout
from tests.support import commit, git, needs_git

pytestmark = needs_git


def add(folder, *names):
    """One commit for each new file."""
    for name in names:
        (folder / f"csrc/{name}.h").write_text(name)
        last = commit(folder, name)
    return last


def blame(folder, base, faulty=("bad",)):
    def is_bad(source):
        return None if "broken.h" in source.files else all(f"{n}.h" in source.files for n in faulty)

    return CommitSearch(Checkout(folder), base, is_bad).blame("HEAD")


@pytest.fixture
def repository(tmp_path):
    (tmp_path / "engine/csrc").mkdir(parents=True)
    (tmp_path / "engine/csrc/fue_api.c").touch()
    add(tmp_path / "engine", "fue_api")
    return tmp_path / "engine"


@pytest.fixture
def base(repository):
    return Checkout(repository).source()


@pytest.fixture
def pull_request(repository, base):
    """A branch with a bad commit, merged into a main line that has moved on."""
    git(repository, "checkout", "-qb", "branch")
    add(repository, "before", "bad", "after")
    git(repository, "checkout", "-q", "-")
    add(repository, "meanwhile")
    git(repository, "merge", "-qm", "merge", "branch")
    return repository


def test_the_commit_inside_a_merged_branch_is_named(pull_request, base):
    assert blame(pull_request, base) == (git(pull_request, "rev-parse", "branch~"), "bad")


def test_a_fault_of_two_branches_together_is_the_merges(pull_request, base):
    found = blame(pull_request, base, faulty=("bad", "meanwhile"))
    assert found.title == "merge (a merge; no parent shows the fault alone)"


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_a_shallow_clone_is_given_as_the_reason(pull_request, base, tmp_path, depth):
    git(tmp_path, "clone", "-q", f"--depth={depth}", pull_request.as_uri(), "clone")
    assert "git fetch --unshallow" in blame(tmp_path / "clone", base).title


def test_commits_that_do_not_compile_are_counted(repository, base):
    add(repository, "broken")
    (repository / "csrc/broken.h").unlink()
    add(repository, "bad")
    assert blame(repository, base).title == "bad (or one of the 1 before, which do not compile)"


def test_the_users_settings_do_not_garble_the_title(repository):
    text = git(repository, "cat-file", "commit", "HEAD").partition("\n\n")[0]
    signature = "gpgsig -----BEGIN SSH SIGNATURE-----\n x\n -----END SSH SIGNATURE-----"
    (repository / "signed").write_text(f"{text}\n{signature}\n\nAño\n")
    signed = git(repository, "hash-object", "-w", "-t", "commit", "signed")
    git(repository, "config", "log.showSignature", "true")
    git(repository, "config", "i18n.logOutputEncoding", "latin1")
    assert Checkout(repository).title(signed) == "Año"


def test_a_repository_of_another_user_is_given_as_the_reason(repository, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for ask in (Checkout.source, lambda checkout: checkout.commit("HEAD")):
        with pytest.raises(UsageError, match=r"git config --global --add safe\.directory"):
            ask(Checkout(repository))
