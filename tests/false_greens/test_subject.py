"""What is tested is what was meant, or the report says otherwise."""

import shutil
import sys

import pytest

from tests.support import LOWER, SSE2_AND_X87, cli, series, write_engine


@pytest.mark.parametrize(
    "words",
    [
        ("run", "--engine"),
        ("run", "--workspace"),
        ("run", "--binary"),
        ("audit", "--out", "b", "--against"),
    ],
    ids=" ".join,
)
def test_an_unset_variable_is_bad_usage(workspace, words):
    assert "is empty" in cli(*words, "", cwd=workspace, code=2).err


def test_and_so_it_is_in_pytest(workspace):
    cli(
        "-m",
        "pytest",
        "--fue",
        "--fue-engine",
        "",
        program=[sys.executable],
        cwd=workspace,
        code=4,
        says="--fue-engine is empty",
    )


def test_a_version_that_is_also_a_folder(workspace):
    write_engine(workspace / "0.1.17", LOWER)
    options = ("run", "f", "-b", "x87", "--no-file", "--engine")
    assert "./0.1.17" in cli(*options, "0.1.17", cwd=workspace, code=2).err
    cli(*options, "./0.1.17", cwd=workspace, code=1, says="A lower optimum")
    cli(*options, "fue==0.1.17", cwd=workspace)


def test_the_last_line_names_the_shard():
    done = cli("run", "box_jenkins", "-b", "sse2", "--no-file", FUE_HARNESS_SHARD="2/4")
    assert "shard 2/4, 3 of 11 cases" in done.out.splitlines()[-1]


def test_a_word_that_fits_a_case_and_a_folder(workspace):
    for name in ("old/prices", "prices/cpi"):
        (path := workspace / f"series/{name}.inp").parent.mkdir()
        shutil.copy(series("f"), path)
    cli("accept", "old/prices", *SSE2_AND_X87, "--reason", "x", cwd=workspace)
    assert "a case and a folder" in cli("run", "prices", cwd=workspace, code=2).err
    cli("run", "prices/", cwd=workspace, code=1, says="New, since there is no baseline yet")


def test_a_release_that_never_had_a_fault_does_not_close_its_record(workspace, engine):
    cli(
        "run", "-b", "x87", "--engine", engine(LOWER), cwd=workspace, code=1, says="A lower optimum"
    )
    assert "--engine" in cli("bugs", "close", 1, cwd=workspace, code=1).err
    cli("bugs", "close", 1, "--engine", engine(), cwd=workspace)


def test_the_shipped_bank_is_named(engine):
    done = cli("run", "a2", "-b", "x87", "--engine", ".", cwd=engine())
    assert "the shipped bank" in done.out.splitlines()[-1]
