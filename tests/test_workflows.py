"""What the GitHub workflows do with git, against a real repository."""

import yaml

from tests.support import ROOT, cli, commit, git, needs_git

SCRIPT = [ROOT / ".github/history.sh"]


@needs_git
def test_the_history_outlives_any_cache_and_two_runs_lose_nothing(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "origin")
    for name in ("first", "second", "third"):
        (folder := tmp_path / name).joinpath("reference_runs").mkdir(parents=True)
        (folder / "reference_runs/history.jsonl").write_text(f"{name}\n")
        commit(folder, "a checkout")
        git(folder, "remote", "add", "origin", tmp_path / "origin")
    assert "start here" in cli("read", program=SCRIPT, cwd=tmp_path / "second").out
    for name in ("first", "second"):
        cli("write", program=SCRIPT, cwd=tmp_path / name)
    assert not cli("read", program=SCRIPT, cwd=folder).out
    assert (folder / "reference_runs/history.jsonl").read_text() == "first\nsecond\nthird\n"


def test_one_job_fetches_the_preserved_runs_and_none_is_cancelled():
    text = (ROOT / ".github/workflows/ci.yml").read_text()
    workflow = yaml.safe_load(text)
    assert text.count("fue-harness mirror") == 1
    assert "FUE_HARNESS_ARCHIVE" in workflow["env"]
    assert "concurrency" not in workflow


@needs_git
def test_a_windows_checkout_keeps_the_bytes_that_are_hashed(tmp_path):
    names = (
        ".gitattributes",
        "series/.gitattributes",
        "series/ordinary/crlf.inp",
        "builds/driver.c",
    )
    for name in names:
        (tmp_path / "ours" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "ours" / name).write_bytes((ROOT / name).read_bytes())
    commit(tmp_path / "ours", "ours")
    git(tmp_path, "clone", "-q", "-c", "core.autocrlf=true", "ours", "theirs")
    for name in names:
        assert (tmp_path / "theirs" / name).read_bytes() == (ROOT / name).read_bytes()
