"""Reports as a person sees them: in 80 columns, and in a browser."""

import re
import shutil

import pytest
from typer.main import get_command

from harness.cli import app
from tests.support import LOWER, USUAL_BUILDS, WHOLE_BANK, cli


def test_a_green_run_is_short():
    assert (
        len(cli("run", *WHOLE_BANK, "--no-file", COLUMNS=80, **USUAL_BUILDS).text.splitlines())
        <= 15
    )


def test_the_report_on_an_older_release_fits_a_screen():
    done = cli(
        "run", *WHOLE_BANK, "--engine", "0.1.16", "--no-file", code=1, COLUMNS=80, **USUAL_BUILDS
    )
    *lines, last = done.text.splitlines()
    assert len(lines) < 60
    assert max(map(len, lines)) <= 80
    assert last.startswith("FAILED") and "engine 0.1.16" in last
    assert "Only the uncertainty changed" in done.out


def test_builds_lists_without_fetching(tmp_path):
    assert "sanitized" in cli("builds", FUE_HARNESS_CACHE=tmp_path / "cache").out
    assert not (tmp_path / "cache").exists()


def test_help_starts_with_the_everyday_commands():
    text = cli("--help").out
    listed = re.findall(r"^  ([a-z]+)  ", text, re.MULTILINE)
    assert listed[:5] == ["run", "bisect", "accept", "fit", "bugs"]
    assert sorted(listed) == sorted(get_command(app).commands)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_failing_page_in_a_browser(engine, tmp_path):
    cli(
        "run",
        "box_jenkins",
        "--engine",
        engine(LOWER),
        "--no-file",
        "--html",
        tmp_path / "run.html",
        code=1,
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
