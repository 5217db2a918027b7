"""The last word, the exit code and the files that a command leaves all agree."""

import json
import shutil
import sys

import pytest

from tests.support import (
    BIN,
    COUNTED_FROM_1,
    SSE2_AND_X87,
    cli,
    copy_archive,
    needs_archive,
    replace_in,
    series,
    snapshot,
    when_fitting,
)

PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
FULL_AT_THE_SECOND_FILE = """
import errno, os
written = []
def filling(descriptor):
    if os.readlink(f"/proc/self/fd/{descriptor}").startswith(os.getcwd()):
        written.append(descriptor)
        if len(written) > 1:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
os.fsync = filling
"""


@pytest.mark.parametrize("lost", [["adopted.yaml"], ["adopted.yaml", "adopted/f.out"]], ids=len)
def test_a_reference_that_has_gone(workspace, tmp_path, lost):
    (workspace / "series/f.inp").unlink()
    cli("accept", *SSE2_AND_X87, "--reason", "x", cwd=workspace)
    shutil.copy(series("f"), tmp_path)
    cli("f", "eml", "chk", program=[BIN / "fue-py"], cwd=tmp_path)
    cli("add", tmp_path / "f.inp", cwd=workspace)
    cli("accept", *SSE2_AND_X87, "--reason", "x", cwd=workspace)
    for name in lost:
        (workspace / "reference_runs" / name).unlink()
    assert cli("run", "f", "--json", cwd=workspace, code=1).verdicts() == {"missing"}
    code, words = (1, "nothing was accepted") if len(lost) == 1 else (0, "PASSED")
    cli("accept", *SSE2_AND_X87, "--reason", "x", cwd=workspace, code=code, says=words)


def test_pytest_that_compared_nothing(bank, tmp_path, no_github):
    options = ("--fue", "-k", "RIPC.1", "--fue-build", "sse2")
    cli(
        *options,
        program=PYTEST,
        cwd=bank,
        code=1,
        says="1 failed",
        FUE_HARNESS_ARCHIVE=tmp_path / "none",
    )
    for more in ((), ("-n", 1)):
        assert (
            "1 skipped" in cli(*options, *more, program=PYTEST, cwd=bank, code=1, **no_github).out
        )


@needs_archive
def test_a_mirror_that_is_one_file_short(tmp_path):
    next((mirror := copy_archive(tmp_path / "mirror")).rglob("RIPC.2.out")).unlink()
    cli(
        "run",
        "-b",
        "sse2",
        "--no-file",
        code=3,
        says="does not have its files",
        FUE_HARNESS_ARCHIVE=mirror,
    )


def test_pin_exits_as_its_last_word_says(workspace):
    assert "\nFAILED" in cli("pin", "0.1.16", "-b", "x87", cwd=workspace, code=1).out


def test_a_comparison_of_crashes(engine):
    options = ("x87", "drvus-1.0", "f", "--engine", engine(when_fitting(70, "abort();")))
    assert "nothing was compared" in cli("compare", *options, code=3).out


def test_a_named_build_that_cannot_run(workspace):
    shutil.copy(workspace / "builds/sse2.yaml", mine := workspace / "builds/mine.yaml")
    replace_in(mine, "2.220446049250313e-16", "1.0842e-19")
    assert "cannot run" in cli("builds", "--build", "mine", cwd=workspace, code=3).out


def test_no_variable_turns_a_preview_into_a_change(workspace, engine):
    before = snapshot(workspace)
    options = ("-b", "x87", "--engine", engine(COUNTED_FROM_1))
    cli(
        "accept",
        *options,
        cwd=workspace,
        code=2,
        says="nothing was accepted",
        FUE_HARNESS_REASON="x",
    )
    assert snapshot(workspace) == before


def test_accept_is_all_or_nothing_on_a_disk_that_fills(workspace, engine):
    before = snapshot(workspace)
    options = (*SSE2_AND_X87, "--engine", engine(COUNTED_FROM_1), "--reason", "x")
    cli(
        "accept",
        *options,
        prelude=FULL_AT_THE_SECOND_FILE,
        cwd=workspace,
        code=3,
        says="cannot write",
    )
    assert snapshot(workspace) == before


def test_no_report_outlives_a_run_that_did_not_write_it(workspace, engine):
    options = ("run", "-b", "x87", "--results", "r.json", "--junit", "r.xml", "--html", "r.html")
    cli(*options, cwd=workspace)
    cli(
        *options,
        "--engine",
        engine(when_fitting(70, "not C")),
        cwd=workspace,
        code=3,
        says="does not compile",
    )
    assert not list(workspace.glob("r.*"))
    cli(*options[:5], "--junit", "/dev/full", cwd=workspace, code=3, says="No space left")
    assert not list(workspace.glob("r.*"))


def test_the_history_calls_a_run_passed_only_if_it_did(workspace):
    (workspace / "series/f.inp").unlink()
    cli(
        "run",
        "-b",
        "sse2",
        "--record",
        cwd=workspace,
        code=1,
        says="Missing, since its input is gone",
    )
    assert not json.loads((workspace / "reference_runs/history.jsonl").read_text()).get("passed")
