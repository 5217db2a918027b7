"""Ordinary inputs and folders that once gave a wrong answer."""

import os
import shutil

import pytest

from tests.support import BIN, DATA, SSE2_AND_X87, cli, series

REPORTED = DATA / "reported"


@pytest.mark.parametrize(
    ("name", "theta", "loglik"),
    [("ma_beyond_one", 0.814274, -84.720252), ("fixed_ma_beyond_one", -0.769547, -102.275416)],
)
def test_an_ma_factor_and_its_inverse_are_one_model(workspace, tmp_path, name, theta, loglik):
    shutil.copy(REPORTED / f"{name}.inp", tmp_path)
    result = cli("fit", tmp_path / f"{name}.inp", "-b", "sse2", "--json").json["results"][0]
    (factor,) = (entry for entry in result["parameters"] if "ma" in entry["name"])
    assert (factor["value"], result["loglik"]) == pytest.approx((theta, loglik), abs=2e-6)
    if name == "ma_beyond_one":
        assert factor["std_error"] == pytest.approx(0.0699, abs=1e-4)
    cli(name, "eml", "chk", program=[BIN / "fue-py"], cwd=tmp_path)
    assert "sse2-library" in cli("attribute", tmp_path / f"{name}.out", "-b", "sse2-library").out
    cli("add", tmp_path / f"{name}.inp", cwd=workspace)
    cli("accept", *SSE2_AND_X87, "--reason", "mine", cwd=workspace)
    cli("run", cwd=workspace)


def test_a_small_estimate_shows_its_digits():
    assert "3.095" in cli("fit", REPORTED / "tiny_omega.inp", code=None).out


@pytest.mark.parametrize("name", ["twin_steps", "step_at_start", "mean_and_trend"])
def test_fit_does_not_pass_a_model_that_is_not_identified(name):
    text = cli("fit", REPORTED / f"{name}.inp", "-b", "sse2", code=1).out
    assert "not identified" in text
    assert "omega1.0" in text.partition("not identified")[2] + text.partition("steptol")[2]


def test_a_name_keeps_its_accents(tmp_path):
    cli("diagnose", REPORTED / "windows_name.inp", "--write", tmp_path / "mended.inp", "--json")
    assert "Concentración".encode("cp1252") in (tmp_path / "mended.inp").read_bytes()
    cli(
        "fit",
        REPORTED / "windows_name.inp",
        "-b",
        "wheel",
        "--json",
        code=1,
        says="did not converge",
    )


def test_loops_of_links_end(workspace, engine, tmp_path):
    for folder in (workspace / "series", engine() / "csrc/internal"):
        for name in ("here", "again"):
            (folder / name).symlink_to(".")
        (folder / "above").symlink_to("..")
    assert "3 case(s)" in cli("run", "--engine", tmp_path / "engine", cwd=workspace).out
    (tmp_path / "mine").mkdir()
    shutil.copy(series("b"), tmp_path / "mine")
    (tmp_path / "mine/loop").symlink_to(tmp_path / "mine")
    assert "1 case(s) added" in cli("add", tmp_path / "mine", cwd=workspace).out


def test_a_header_outside_the_tree_leaves_no_stale_object(workspace, engine, tmp_path):
    header = tmp_path / f"my constants {os.urandom(4).hex()}.h"
    edit = ("internal/drvmlest.c", "LOG2PI = 1.837877066", f'LOG2PI =\n#include "{header}"\n')
    for value, code, words in (("1.837877066", 0, "PASSED"), ("1.837977066", 1, "A lower optimum")):
        header.write_text(value)
        cli("run", "-b", "x87", "--engine", engine(edit), cwd=workspace, code=code, says=words)
