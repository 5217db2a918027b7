"""JUnit, GitHub Actions and HTML, with names that try to be something else."""

import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
import yaml

from tests.support import BIN, LOWER, SSE2_AND_X87, cli, environment, records, series

NAMES = [
    "-rf",
    'it\'s "quoted" $(touch pwned) `id` $x_$',
    "two\nlines\n::error::injected\n---\nstatus: fixed",
    "<script>alert(1)<\\script> | [a](b) --> \x1b[2J,%0A",
    "a..",
]


@pytest.fixture
def awkward(tmp_path):
    home = tmp_path / "home"
    cli("init", home)
    for name in NAMES:
        shutil.copy(series("f"), home / "series" / f"{name}.inp")
    cli("accept", "-b", "sse2", "--reason", "<b>why</b>\nnot", cwd=home)
    return home


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_names_stay_text_everywhere(awkward, engine, tmp_path):
    summary, junit, page = (tmp_path / name for name in ("summary.md", "junit.xml", "page.html"))
    options = ("-v", "-b", "sse2", "--engine", engine(LOWER), "--junit", junit, "--html", page)
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": summary}
    done = cli("run", *options, cwd=awkward, code=1, **github)

    assert "\x1b" not in done.text
    commands = [line for line in done.text.splitlines() if line.lstrip().startswith("::")]
    assert len(commands) == len(NAMES) + 1
    assert all(
        re.match(r"::error (file=series/[^:,]+,line=1,)?title=[^:,]+::", c) for c in commands
    )
    assert len(ElementTree.parse(junit).findall(".//testcase/failure")) == len(NAMES)
    assert not re.search(r"(?<!\\)<script", summary.read_text())
    parsed = Tags(page.read_text())
    assert "script" not in [tag for tag, _ in parsed.tags]
    assert "<script>alert(1)" in parsed.text

    (record,) = records(awkward)
    fields = yaml.safe_load(record.read_text().split("\n---\n")[0])
    assert {case for line in fields["observed"] for case in line["cases"]} == set(NAMES)
    cli("check", program=[BIN / "fue-bug"], cwd=awkward)

    reruns = {line.split("rerun: ")[1] for line in done.out.splitlines() if "rerun: " in line}
    assert len(reruns) == len(NAMES)
    for rerun in reruns:
        variables = environment(PATH=f"{BIN}:/usr/bin:/bin")
        shell = subprocess.run(
            ["bash", "-c", rerun], cwd=awkward, env=variables, capture_output=True
        )
        assert b"1 case(s) on sse2: 1 regression" in shell.stdout
    assert not (awkward / "pwned").exists()
    cli("bugs", "accept", "1", "--reason", "x", cwd=awkward)
    assert "5 known" in cli("run", *options, cwd=awkward).out


def test_junit_tells_known_and_unavailable_from_a_pass(tmp_path):
    options = ("a1", "a2", "RIPC.1", "-b", "sse2", "--no-file", "--junit", tmp_path / "x.xml")
    cli(
        "run",
        *options,
        "--strict",
        code=3,
        says="does not have its files",
        FUE_HARNESS_ARCHIVE=tmp_path,
    )
    tests = ElementTree.parse(tmp_path / "x.xml").findall(".//testcase")
    assert [[child.tag for child in test] for test in tests] == [["skipped"], [], ["error"]]
    assert "BUG-8001" in tests[0][0].get("message")


def test_the_page_is_self_contained_and_draws_where_builds_part(tmp_path):
    cli("run", "a1", "a2", *SSE2_AND_X87, "--no-file", "--html", tmp_path / "x.html")
    parsed = Tags((tmp_path / "x.html").read_text())
    assert parsed.text.index("PASSED") < parsed.text.index("macheps")
    assert "svg" in [tag for tag, _ in parsed.tags]
    assert not [tag for tag, attributes in parsed.tags if "src" in attributes or tag == "link"]
    links = [attributes["href"] for tag, attributes in parsed.tags if tag == "a"]
    assert "#BUG-8001" in links
    assert "BUG-8001" in [attributes.get("id") for _, attributes in parsed.tags]


def test_junit_readers_find_no_package_in_a_builds_name(tmp_path):
    cli("run", "f", "-b", "drvus-1.0", "--no-file", "--junit", tmp_path / "x.xml")
    test = ElementTree.parse(tmp_path / "x.xml").find(".//testcase")
    assert test.get("classname").split(".") == ["fue-harness", "drvus-1_0"]
