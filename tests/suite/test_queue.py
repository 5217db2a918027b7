"""The order of a run's work, and where it stops."""

import random

import pytest

from harness.suite.queue import steps_in_order
from harness.values.finding import Case
from harness.values.fit import Script
from harness.values.model import Model
from tests.support import CHECKOUT, COMMENT, LOWER, cli, records, series, write_wheel

BUILDS = CHECKOUT.builds(["sse2", "x87", "wheel"])


def script(name, *libraries):
    return Case(name, Model(()), script=Script(name, (), libraries))


@pytest.mark.parametrize("count", [0, 1, 35, 36, 251, 2000])
def test_every_case_is_in_one_step_of_each_build(count):
    cases = [Case(f"model {n}") for n in range(count)] + [script("a"), script("b", "pandas")]
    random.Random(count).shuffle(cases)
    steps = steps_in_order(BUILDS, cases, edited=["x87"])
    for build in BUILDS:
        queued = [case.name for step in steps if step.recipe == build for case in step.cases]
        assert sorted(queued) == sorted(case.name for case in cases)


def test_what_was_edited_comes_first_and_scripts_last():
    cases = [script("a"), *(Case(f"model {n}") for n in range(120))]
    steps = steps_in_order(BUILDS, cases, edited=["wheel"])
    assert [(step.recipe.name, len(step.cases)) for step in steps] == [
        *(("wheel", 12), ("wheel", 108), ("wheel", 1)),
        *(("sse2", 12), ("sse2", 108), ("x87", 12), ("x87", 108), ("sse2", 1), ("x87", 1)),
    ]


def test_x_stops_at_the_first_failure_and_says_so(workspace, engine):
    done = cli("run", "-x", "--json", "--engine", engine(LOWER), cwd=workspace, code=1)
    results = done.json["results"]
    assert len({result["build"] for result in results}) == 1
    assert {result["kind"] for result in results} == {"lower_optimum"}
    assert "The rest was not run (-x stops at the first failure)" in done.err

    # The whole run adds the other build to the same record.
    done = cli("run", "--engine", engine(LOWER), cwd=workspace, code=1)
    assert " differs, first in a2 (" in done.err
    assert len(records(workspace)) == 1


def test_x_passes_only_after_everything(workspace, engine):
    done = cli("run", "-x", "--engine", engine(COMMENT), cwd=workspace)
    assert "PASSED: 3 case(s) on sse2, x87: 6 agrees" in done.out


def test_the_package_is_imported_once_for_a_whole_run(workspace, tmp_path):
    log = tmp_path / "imports"
    noting = f"open({str(log)!r}, 'a').write('.')\n"
    wheel = write_wheel(tmp_path, ("fue/__init__.py", "from .series", f"{noting}from .series"))
    (workspace / "series/s.py").write_text("def observe():\n    return {}\n")
    for number in range(40):
        (workspace / f"series/{number}.inp").write_bytes(series("f").read_bytes())
    done = cli("run", "-b", "wheel", "--engine", wheel, "--json", cwd=workspace, code=1)
    assert {result["verdict"] for result in done.json["results"]} == {"new"}
    assert log.read_text() == "."


def test_the_slowest_script_starts_first():
    (step,) = steps_in_order(BUILDS[2:], [script("rules/a"), script("sequences/b")], edited=[])
    assert [case.name for case in step.cases] == ["sequences/b", "rules/a"]
