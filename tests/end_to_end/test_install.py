import sys

from harness import __version__
from tests.support import ROOT, cli


def test_version_and_completion(installed, tmp_path):
    assert cli("--version", program=installed, cwd=tmp_path).out == f"fue-harness {__version__}\n"
    typed = {
        "_FUE_HARNESS_COMPLETE": "complete_bash",
        "COMP_WORDS": "fue-harness dia",
        "COMP_CWORD": 1,
    }
    assert cli(program=installed, cwd=tmp_path, **typed).out.split() == ["diagnose"]


def test_the_wheel_has_its_templates(installed, tmp_path):
    cli("run", "a1", "-b", "sse2", "--html", "page.html", program=installed, cwd=tmp_path)
    assert "BUG-8001" in (tmp_path / "page.html").read_text()


def test_help_loads_nothing_heavy():
    text = cli(
        "-X", "importtime", "-m", "harness", "--help", program=[sys.executable], cwd=ROOT
    ).err
    loaded = {line.rpartition("|")[2].strip() for line in text.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "docker", "yaml", "matplotlib", "requests"}
