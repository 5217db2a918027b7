"""A maintainer's day, inside the engine's repository."""

import re
import shutil
import subprocess

import pytest
import yaml

from tests.support import (
    BIN,
    COMMENT,
    LOOSER_STEPTOL,
    LOWER,
    ROOT,
    SSE2_AND_X87,
    WIDER_UNCERTAINTY,
    baseline_files,
    cli,
    commit,
    environment,
    git,
    needs_git,
    on_another_cpu,
    records,
    snapshot,
)

pytestmark = needs_git
UPSTREAM = """---
id: BUG-0001
title: Theirs
status: open
severity: low
component: estimation
reported: 2026-01-01
---
"""
LIFTED = ("fue_api.c", "Tm.Nomega[j] : 40;", "Tm.Nomega[j] : Ts.nobs;")


@pytest.fixture
def checkout(engine, workspace):
    shutil.move(workspace, (folder := engine()) / "cases")
    commit(folder, "the start")
    return folder


def test_the_checkout_is_the_engine_and_its_commit_is_named(checkout, engine):
    start = git(checkout, "rev-parse", "HEAD")[:12]
    engine(LOWER)
    for folder in (checkout / "cases", checkout / "csrc"):
        assert cli("run", "-b", "x87", cwd=folder, code=1).out.endswith(f"[engine {start}+edits]\n")
    assert f'found_in: "{start}+edits"' in records(checkout / "cases")[0].read_text()
    bad = commit(checkout, "a slip")[:12]
    assert f"[engine {bad}]" in cli("run", "-b", "x87", "--no-file", cwd=checkout, code=1).out
    assert f"[engine {start}]" in cli("run", "-b", "x87", "--engine", "HEAD~", cwd=checkout).out
    cli(
        "run",
        "--engine",
        "no-such-branch",
        cwd=checkout,
        code=2,
        says="the engine no-such-branch is neither a version",
    )


def test_the_control_is_the_commit_that_stored_the_baselines(checkout, engine):
    engine(WIDER_UNCERTAINTY)
    cli("accept", "-b", "x87", "--reason", "a small-sample factor", cwd=checkout)
    commit(checkout, "wider errors")
    on_another_cpu(checkout / "cases")
    for path in baseline_files(checkout / "cases", "x87"):
        path.write_text(
            re.sub(r'("gradient_norm": )[^,]*', r"\g<1>1e-7", path.read_text(), count=1)
        )
    engine(WIDER_UNCERTAINTY, COMMENT)
    done = cli("run", "-b", "x87", "--json", cwd=checkout).json
    assert done["changed"] == ["csrc/internal/qnewtopt.c"]
    assert [result["within_band"] for result in done["results"]] == [True] * 3
    since_then = cli("run", "-b", "x87", "--against", "HEAD", "--json", cwd=checkout).json
    assert since_then["changed"] == ["csrc/internal/qnewtopt.c"]
    assert [gap["reason"] for gap in since_then["gaps"]] == ["there is no series/sequences/"]


def test_init_leaves_their_tracker_alone_and_writes_a_workflow(engine):
    (folder := engine()).joinpath("bugs").mkdir()
    (folder / "bugs/BUG-0001-theirs.md").write_text(UPSTREAM)
    theirs = snapshot(folder / "bugs")
    cli("init", ".", "--with-bank", "--github", cwd=folder)
    result = cli("run", "a1", "-b", "sse2", "--json", cwd=folder).results()["a1", "sse2"]
    assert result["bug"] == "BUG-8001"
    assert snapshot(folder / "bugs") == theirs
    workflow = folder / ".github/workflows/fue-harness.yml"
    assert (
        yaml.safe_load(workflow.read_text())["jobs"]["compare"]["env"]["FUE_HARNESS_WORKSPACE"]
        == "."
    )
    if shutil.which("actionlint"):
        cli(workflow, program=["actionlint"], cwd=folder)


def test_two_branches_that_each_filed_a_record_are_renumbered(workspace, engine):
    cli(
        "run", "-b", "x87", "--engine", engine(LOWER), cwd=workspace, code=1, says="A lower optimum"
    )
    (workspace / "bugs/BUG-9001-merged.md").write_text(UPSTREAM.replace("0001", "9001"))
    assert "bugs renumber" in cli("bugs", "check", cwd=workspace, code=1).out
    assert "is now BUG-9002" in cli("bugs", "renumber", cwd=workspace).out
    assert "all valid" in cli("check", program=[BIN / "fue-bug"], cwd=workspace).out


def test_a_renamed_case_keeps_its_baselines_reference_and_pins(bank):
    cli("rename", "a1", "mine/series a", cwd=bank)
    done = cli("run", "mine/", "box_jenkins", "-b", "sse2", "--json", cwd=bank)
    result = done.results()["series a", "sse2"]
    assert (result["verdict"], result["differences"][0]["against"]) == ("known", "reference")
    before = snapshot(bank)
    for name, why in (("box_jenkins/a2", "another case is called"), ("../outside", "not a name")):
        cli("rename", "series a", name, cwd=bank, code=2, says=why)
    assert snapshot(bank) == before


def test_the_hook_stops_a_bad_commit(checkout, engine):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    local = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"}]}]}
    (checkout / ".pre-commit-config.yaml").write_text(yaml.safe_dump(local))
    variables = environment(
        PATH=f"{BIN}:{environment()['PATH']}",
        FUE_HARNESS_BUILD="x87",
        PRE_COMMIT_HOME=checkout.parent / "hooks",
    )
    subprocess.run([BIN / "pre-commit", "install"], cwd=checkout, env=variables, check=True)
    command = [
        "git",
        "-c",
        "user.name=t",
        "-c",
        "user.email=t@example.invalid",
        "commit",
        "-m",
        "x",
    ]
    for edit, code in ((COMMENT, 0), (LOWER, 1)):
        git(engine(edit), "add", "-A")
        assert subprocess.run(command, cwd=checkout, env=variables).returncode == code
    git(checkout, "reset", "-q", "--hard")
    git(checkout, "rm", "-q", "cases/series/f.inp")  # a commit that only deletes
    assert subprocess.run(command, cwd=checkout, env=variables).returncode == 1


def test_an_intended_change_takes_one_accept(checkout, engine):
    engine(WIDER_UNCERTAINTY)
    cli("run", cwd=checkout, code=1, says="Only the standard errors or covariances changed")
    before = snapshot(checkout / "cases")
    preview = cli("accept", *SSE2_AND_X87, cwd=checkout, code=2).out
    assert (
        "Changed, only the standard errors or covariances changed: 3 case(s) on sse2, x87"
        in preview
    )
    assert snapshot(checkout / "cases") == before
    cli("accept", *SSE2_AND_X87, "--reason", "a small-sample factor", cwd=checkout)
    cli("run", cwd=checkout)
    assert records(checkout / "cases") == []
    diff = git(checkout, "diff", "cases/reference_runs").splitlines()
    assert sum(line.startswith('+   "mu": 1.10') for line in diff) == 2  # of f, on each build
    assert not any(line.startswith('+  "loglik"') for line in diff)


def test_the_record_of_an_intended_change_is_closed_with_it(checkout, engine):
    engine(LOOSER_STEPTOL)
    assert "BUG-9001 filed" in cli("run", "-b", "x87", cwd=checkout, code=1).out
    preview = cli("accept", "-b", "x87", cwd=checkout, code=2).out
    assert "BUG-9001 would be closed as intended" in preview
    cli("accept", "-b", "x87", "--reason", "shorter searches", cwd=checkout)
    assert "status: wontfix" in records(checkout / "cases")[0].read_text()


@pytest.mark.parametrize(
    ("edit", "case"),
    [
        (("internal/drvmlest.c", "LOG2PI = 1.837877066", "LOG2PI = 1.8378770664093453"), "a2"),
        (
            (
                "fue_api.c",
                "if (npar == 0) {\n        result",
                "if (npar == 0) { result->loglik = -61.0806888; result",
            ),
            "nothing_free",
        ),
    ],
    ids=["log 2 pi", "nothing free"],
)
def test_other_fixes_are_fixed_and_file_nothing(bank, engine, edit, case):
    options = (case, "-b", "x87", "--engine", engine(edit))
    done = cli("run", *options, "--json", cwd=bank, code=1)
    assert (done.verdicts(), done.json["filed"]) == ({"fixed"}, [])
    cli("accept", *options, "--reason", "exact", cwd=bank)
    cli("run", *options, cwd=bank)


def test_a_dropped_shortcut_excuses_no_worse_search(bank, engine):
    short = ("fue_api.c", "spec->maxits      = 500;", "spec->maxits = 2;")
    options = ("delta_cut_at_40_lags", "-b", "x87", "--engine", engine(LIFTED, short))
    cli("accept", *options, "--reason", "exact", cwd=bank, code=1, says="a lower optimum")
