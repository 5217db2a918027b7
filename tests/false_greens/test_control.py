"""On another CPU, a band could hide a small fault."""

import shutil

import pytest

from tests.support import (
    CLOSED_PORT,
    COMMENT,
    DATA,
    WIDER_UNCERTAINTY,
    cached_compiles,
    cli,
    copy_of,
    on_another_cpu,
)


@pytest.fixture
def cut_off(without_downloads):
    """Neither the cache nor the index has the baselines' own engine."""
    return {"FUE_HARNESS_CACHE": without_downloads, "PIP_INDEX_URL": CLOSED_PORT, "PIP_RETRIES": 0}


def test_without_its_control_a_result_is_not_shown_to_agree(cores, engine, cut_off):
    on_another_cpu(cores)
    options = ("--engine", engine(WIDER_UNCERTAINTY), "--no-file")
    last = cli("run", "-b", "x87", *options, cwd=cores, code=3, **cut_off).out.splitlines()[-1]
    assert last.startswith("INCOMPLETE: 3 case(s) could not be compared")
    audit = ("audit", "--out", "b", *options)
    done = cli(*audit, cwd=cores, code=3, prelude=cached_compiles(), **cut_off)
    assert "may not ship" in done.out
    cli(
        "run",
        "-b",
        "x87",
        *options,
        cwd=cores,
        code=1,
        says="Only the standard errors or covariances changed",
    )


@pytest.mark.parametrize("edits", [(), (COMMENT,)], ids=["unedited", "edited"])
def test_an_accepted_checkout_is_a_control_too(workspace, engine, tmp_path, edits):
    shutil.rmtree(workspace / "reference_runs/baselines/x87")
    cli("accept", "-b", "x87", "--engine", engine(*edits), "--reason", "ours", cwd=workspace)
    on_another_cpu(workspace)
    cli("run", "-b", "x87", "--engine", engine(*edits), cwd=workspace)
    accepted = copy_of(engine(*edits), tmp_path / "accepted")
    options = ("run", "-b", "x87", "--no-file", "--engine", engine(*edits, WIDER_UNCERTAINTY))
    if edits:
        cli(*options, cwd=workspace, code=3, says="could not be compared with the engine")
    else:  # it is the pinned release
        cli(*options, cwd=workspace, code=1, says="Only the standard errors")
    cli(
        *options,
        "--against",
        accepted,
        cwd=workspace,
        code=1,
        says="Only the standard errors or covariances changed",
    )


def test_what_a_baseline_of_the_first_release_lacks_is_listed(tmp_path, engine):
    home = copy_of(DATA / "format-1", tmp_path / "home")
    options = ("-b", "x87", "--engine", engine(COMMENT))
    assert "format 1, which lacks some outputs" in cli("run", *options, cwd=home).out
    cli("accept", *options, "--reason", "the upgrade", cwd=home)
    more = engine(("fue_api.h", "double  sgrad;", "double sgrad; int restarts;"))
    assert "new: restarts" in cli("run", *options[:3], more, cwd=home, code=1).out
