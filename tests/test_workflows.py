"""What the steps of the GitHub workflows do, in a real repository."""

import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
import yaml
from installer.sources import WheelFile

from tests.support import BIN, LOWER, ROOT, cli, commit, git, needs_git, series, snapshot

SCRIPT = [ROOT / ".github/history.sh"]
WORKFLOW = ".github/workflows/fue-harness.yml"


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
        "harness/drivers/driver.c",
    )
    for name in names:
        (tmp_path / "ours" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "ours" / name).write_bytes((ROOT / name).read_bytes())
    commit(tmp_path / "ours", "ours")
    git(tmp_path, "clone", "-q", "-c", "core.autocrlf=true", "ours", "theirs")
    for name in names:
        assert (tmp_path / "theirs" / name).read_bytes() == (ROOT / name).read_bytes()


def run_step(repository, name, tools=BIN, **variables):
    """As a runner would. Returns what the step adds to the job summary."""
    job = yaml.safe_load((repository / WORKFLOW).read_text())["jobs"]["compare"]
    (step,) = (step for step in job["steps"] if step.get("name") == name)
    (summary := repository.parent / "summary.md").write_text("")
    (repository / "changes.md").unlink(missing_ok=True)
    given = {"PATH": f"{tools}:{os.environ['PATH']}", "GITHUB_STEP_SUMMARY": summary}
    settings = job["env"] | step.get("env", {}) | given | variables
    cli("-ec", step["run"], program=["bash"], cwd=repository, **settings)
    return summary.read_text()


def files_in(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist() if "dist-info" not in name}


@needs_git
def test_a_clone_installs_the_harness_that_wrote_the_workflow(engine, installed, tmp_path):
    (repository := engine()).joinpath(".gitignore").write_text("*.whl\n")
    cli("init", "cases", "--github", program=installed, cwd=repository, PYTHONPATH=None)
    commit(repository, "Adopt the harness")
    git(tmp_path, "clone", "-q", repository, fork := tmp_path / "fork")
    text = (fork / WORKFLOW).read_text()
    assert "vars." not in text and "secrets." not in text
    if shutil.which("actionlint"):
        cli(WORKFLOW, program=["actionlint"], cwd=fork)

    (wheel,) = fork.glob(".github/fue-harness/*.whl")
    (built,) = installed[0].parents[2].glob("*.whl")
    assert files_in(wheel) == files_in(built)
    with WheelFile.open(wheel) as opened:
        opened.validate_record()

    cli("-m", "venv", "--without-pip", venv := tmp_path / "venv", program=[sys.executable])
    into_venv = {"PIP_PYTHON": venv / "bin/python", "PIP_NO_DEPS": 1, "PIP_COMPILE": 0}
    run_step(fork, "Install the harness", PYTHONPATH=None, **into_venv)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(str(Path(pytest.__file__).parent.parent))
    harness = [venv / "bin/fue-harness"]
    cli("init", "cases", "--github", program=harness, cwd=fork, PYTHONPATH=None)
    assert git(fork, "status", "--porcelain") == ""


def test_init_renews_the_wheel_and_keeps_the_workflow(engine):
    cli("init", ".", "--github", cwd=(repository := engine()))
    (wheel,) = repository.glob(".github/fue-harness/*.whl")
    assert "harness/shipped/series/.gitattributes" in files_in(wheel)
    wheel.rename(wheel.with_name("fue_harness-0.0.1-py3-none-any.whl"))
    edited = (repository / WORKFLOW).read_text() + "# mine\n"
    (repository / WORKFLOW).write_text(edited)
    assert "Renewed" in cli("init", ".", "--github", cwd=repository).out
    assert list(wheel.parent.glob("*.whl")) == [wheel]
    assert (repository / WORKFLOW).read_text() == edited


def test_a_workflow_that_installs_from_elsewhere_is_left_alone(engine):
    (path := (repository := engine()) / WORKFLOW).parent.mkdir(parents=True)
    path.write_text('run: pip install "$SOURCE"\n')
    before = snapshot(repository)
    assert "delete it" in cli("init", "cases", "--github", cwd=repository, code=2).err
    assert snapshot(repository) == before


@needs_git
def test_the_job_summary_has_the_diff_or_says_why_not(engine):
    cli("init", "cases", "--github", cwd=(repository := engine()))
    cli("add", series("f"), cwd=repository)
    before = commit(repository, "Adopt the harness")
    name, no_commit = "Show which results change", "0" * 40
    assert "NOT compared" in run_step(repository, name, BASE=no_commit)

    commit(engine(LOWER), "Tidy the constants")
    whole = run_step(repository, name, BASE=before)
    assert whole == (repository / "changes.md").read_text()
    assert f"## Results that change from {before[:12]}" in whole and "1 of 1" in whole

    notice, _, start = run_step(repository, name, BASE=no_commit, MAX_BYTES=200).partition("\n\n")
    assert "cut short" in notice
    assert whole.startswith(start) and 0 < len(start.encode()) <= 200
