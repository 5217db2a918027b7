"""Reports as a person sees them: in 80 columns, and in a browser."""

import re
import shutil

import pytest
from typer.main import get_command

from harness.cli import app
from tests.support import LOWER, SSE2_AND_X87, WHOLE_BANK, cli, on_a_terminal


def test_a_green_run_is_short():
    lines = on_a_terminal("run", "box_jenkins", "--no-file")
    assert len(lines) <= 15
    assert lines[-2].startswith("PASSED") and lines[-1].endswith("0.1.17]")


@pytest.mark.parametrize(
    "selection",
    [(*WHOLE_BANK, *SSE2_AND_X87), ("a1", "e1", "no_arma", "constant")],
    ids=["all cases", "all builds"],
)
def test_the_report_on_an_older_release_fits_a_screen(selection):
    lines = on_a_terminal("run", *selection, "--engine", "0.1.16", "--no-file")
    start = next(n for n, line in enumerate(lines) if line.startswith("engine 0.1.16"))
    assert len(lines[start:]) <= 50  # the rest of 60 is for blank lines, and for progress
    assert max(map(len, lines)) <= 80
    assert any(line.startswith("Only the standard errors") for line in lines)
    assert "FAILED" in "".join(lines[-2:]) and lines[-1].endswith("0.1.16]")


def test_builds_lists_without_fetching(tmp_path):
    assert "sanitized" in cli("builds", FUE_HARNESS_CACHE=tmp_path / "cache").out
    assert not (tmp_path / "cache").exists()


def test_help_starts_with_the_everyday_commands():
    text = cli("--help").out
    listed = re.findall(r"^  ([a-z]+)  ", text, re.MULTILINE)
    assert listed[:6] == ["run", "bisect", "accept", "diff", "fit", "bugs"]
    assert sorted(listed) == sorted(get_command(app).commands)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_failing_page_in_a_browser(engine, tmp_path):
    cli(
        "run",
        "box_jenkins",
        *SSE2_AND_X87,
        "--engine",
        engine(LOWER),
        "--no-file",
        "--html",
        tmp_path / "run.html",
        code=1,
        says="A lower optimum",
    )
    # The page runs no script, so another one frames it at a phone's width and measures it.
    (tmp_path / "frame.html").write_text(
        """<iframe src="run.html" width="400" height="800" onload="
        const page = this.contentDocument, fault = page.querySelector('h3');
        document.title = [fault.textContent, fault.getBoundingClientRect().bottom < 800,
            page.documentElement.scrollWidth <= 400,
            page.querySelector('pre').checkVisibility()].join('|')"></iframe>"""
    )
    flags = (
        "--headless",
        "--no-sandbox",
        "--allow-file-access-from-files",
        f"--user-data-dir={tmp_path}",
    )
    # Whatever the browser would look up by itself leads nowhere.
    flags += ("--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server")
    shown = cli(*flags, "--dump-dom", (tmp_path / "frame.html").as_uri(), program=["chromium"]).out
    assert "A lower optimum: 11 case(s) on sse2, x87|true|true|true" in shown
