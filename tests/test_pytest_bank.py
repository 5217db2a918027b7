import os
import shutil
import sys

import pytest

from tests.support import COMMENT, LOWER, WIDER_ERRORS, cli, series

PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-ra"]


def pytest_in(folder, *arguments, code=0, **variables):
    return cli(*arguments, program=PYTEST, cwd=folder, code=code, **variables).text


def test_it_is_inert_unless_asked(workspace):
    (workspace / "test_mine.py").write_text(
        "import sys\ndef test_mine():\n    assert 'harness.subjects' not in sys.modules"
    )
    assert "1 passed" in pytest_in(workspace)
    assert "6 passed, 1 deselected" in pytest_in(workspace, "--fue", "-m", "fue")


def test_selection_by_keyword_and_marker(workspace):
    assert "2 passed, 4 deselected" in pytest_in(workspace, "--fue", "-k", "e1")
    assert "3 passed, 3 deselected" in pytest_in(
        workspace, "--fue", "-m", "fue_x87", "--strict-markers"
    )


def test_a_failure_shows_the_difference(workspace, engine):
    text = pytest_in(workspace, "--fue", "--fue-engine", engine(LOWER), code=1)
    assert "6 failed" in text
    assert "loglik: -264.8286562286 → -264.832" in text
    assert "rerun: fue-harness run f --build x87 --engine" in text


def test_known_is_a_strict_xfail(workspace, engine):
    folder = engine(WIDER_ERRORS)
    cli(
        "run",
        "--engine",
        folder,
        cwd=workspace,
        code=1,
        says="Only the standard errors or covariances changed",
    )
    cli("bugs", "accept", "1", "--reason", "x", cwd=workspace)
    text = pytest_in(workspace, "--fue", "--fue-engine", folder)
    assert "6 xfailed" in text
    assert "BUG-9001" in text
    assert "XPASS(strict)" in pytest_in(workspace, "--fue", code=1)
    assert "6 failed" in pytest_in(workspace, "--fue", "--fue-engine", engine(LOWER), code=1)


def test_offline_is_skipped_or_fails_under_ci(bank, no_github):
    options = ("--fue", "--fue-build", "sse2", "-k", "RIPC.4 or a2")
    assert "1 passed, 1 skipped" in pytest_in(bank, *options, **no_github)
    assert "1 failed" in pytest_in(bank, *options, code=1, CI="true", **no_github)


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs an installed gcc to watch")
def test_it_compiles_once_under_xdist(workspace, engine, tmp_path):
    wrapper = tmp_path / "bin" / "gcc"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\nexec /usr/bin/gcc "$@"\n')
    wrapper.chmod(0o755)
    options = ("--fue", "--fue-build", "sse2", "--fue-engine", engine(COMMENT), "-n", 2)
    assert "3 passed" in pytest_in(
        workspace, *options, PATH=f"{wrapper.parent}:{os.environ['PATH']}"
    )
    assert (tmp_path / "calls").read_text().count("-c fue_api.c") == 1


def test_the_fixture_fits_any_file(fue_fit):
    assert (
        fue_fit(series("a1"), build="x87").in_words().endswith("64 iterations, logL -50.7450915148")
    )
    assert not fue_fit("a1").converged


def test_a_project_with_its_own_harness_is_left_alone(tmp_path):
    (tmp_path / "harness").mkdir()
    (tmp_path / "harness/__init__.py").write_text("ANSWER = 42")
    (tmp_path / "test_mine.py").write_text("import harness\ndef test_it(): assert harness.ANSWER")
    assert "1 passed" in pytest_in(tmp_path)
    assert "hides that of fue-harness" in pytest_in(tmp_path, "--fue", code=4)


def test_a_workspace_inside_a_checkout_tests_that_checkout(workspace, engine):
    inside = shutil.move(workspace, engine(LOWER) / "cases")
    assert "fue-harness tested engine engine" in pytest_in(inside, "--fue", "-k", "e1", code=1)
