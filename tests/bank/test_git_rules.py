"""A workspace can be committed, cloned and merged."""

import pytest
from msgspec.structs import replace

from harness import storage
from harness.bank.baselines import baseline_files
from harness.bank.references import Manifest, PinnedRun, listed_runs
from harness.bank.workspace import Workspace
from harness.commands.init.workspace import init_workspace
from harness.suite.stored import load_baselines
from tests.check.samples import BASELINE
from tests.support import commit, git, needs_git, snapshot, write_engine

pytestmark = needs_git


def accept(workspace, **logliks):
    baselines = {
        case: replace(BASELINE, fit=replace(BASELINE.fit, loglik=loglik))
        for case, loglik in logliks.items()
    }
    workspace.write_together(baseline_files(workspace, {"sse2": baselines}))


def adopt(workspace, case):
    manifest = Manifest(origin="adopted report", runs=(PinnedRun(case=case, loglik="-1.50"),))
    storage.save_yaml(workspace.references / "adopted.yaml", manifest)


@pytest.mark.parametrize("merged_into", ["left", "right"])
def test_two_branches_that_add_and_accept_cases_merge(tmp_path, merged_into):
    init_workspace(tmp_path, with_bank=False)
    accept(workspace := Workspace(tmp_path), a=1.0)
    start = commit(tmp_path, "the start")
    for branch, logliks in (("left", {"a": 1.5, "left": 2.0}), ("right", {"right": 3.0})):
        git(tmp_path, "checkout", "-qb", branch, start)
        accept(workspace, **logliks)
        adopt(workspace, branch)
        commit(tmp_path, branch)
    git(tmp_path, "checkout", "-q", merged_into)
    git(tmp_path, "merge", "--no-edit", "left", "right")
    logliks = {case: row.fit.loglik for case, row in load_baselines(workspace, "sse2").items()}
    assert logliks == {"a": 1.5, "left": 2.0, "right": 3.0}
    assert listed_runs(workspace).keys() == {"left", "right"}


@pytest.mark.parametrize(
    ("place", "ignored"),
    [("tests/bank", "tests/**/forecast_*\n*.inp\n*.txt\nrefused/"), ("[a]/b", "?a?/\nbuilds")],
    ids=["files", "folders"],
)
def test_the_engines_gitignore_hides_nothing_that_init_wrote(tmp_path, place, ignored):
    (write_engine(tmp_path) / ".gitignore").write_text(ignored)
    commit(tmp_path, "the engine")
    init_workspace(tmp_path / place, with_bank=True)
    written = snapshot(tmp_path / place)
    (tmp_path / place / "series/.fue-harness.lock").touch()
    git(tmp_path, "add", "-A")
    tracked = git(tmp_path / place, "ls-files", "-z").split("\0")
    assert set(map(str, written)) <= set(tracked)
    assert "series/.fue-harness.lock" not in tracked
