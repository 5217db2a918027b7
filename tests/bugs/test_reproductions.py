"""Each record's reproduction fails on the pinned wheel, in its last statement and as it says."""

from pathlib import Path

import pytest

from harness.bugs.record import Record
from harness.bugs.reproduction import CRASH, reproduction_of
from harness.bugs.store import Store
from harness.errors import FileError
from tests.support import CHECKOUT, cli

OPEN = [record for record in Store(CHECKOUT).records() if record.is_open]


def record_with(code):
    return Record(Path("made.md"), f"---\n---\n## Reproduction\n\n```python\n{code}\n```\n")


MADE = {
    "passes": record_with("assert True"),
    "fails_early": record_with("assert False\nassert False"),
    "fails_otherwise": record_with("assert misspelt"),
}


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    """How each last statement ended. They run as script cases, so each has a fork of one driver."""
    cli("init", folder := tmp_path_factory.mktemp("reproductions"))
    (folder / "series").mkdir(exist_ok=True)
    for name, record in ({record.id: record for record in OPEN} | MADE).items():
        if reproduction := reproduction_of(record):
            (folder / "series" / f"{name}.py").write_text(reproduction.script(), encoding="utf-8")
    done = cli("run", "-b", "wheel", "--no-file", "--json", cwd=folder, code=1)
    return {result["case"]: ending(result) for result in done.json["results"]}


def ending(result):
    if result["status"] == "crash":
        return CRASH
    if not result["objections"]:
        return "passed"
    (objection,) = result["objections"]
    is_last = objection["check"] == "script.check reproduction"
    return objection["mark"] if is_last else f"earlier: {objection['observed']}"


@pytest.mark.parametrize("record", OPEN, ids=lambda record: record.id)
def test_a_reproduction_shows_its_fault(record, failures):
    if record.get("found_in") != CHECKOUT.releases().pinned:
        pytest.skip(f"{record.id} is a fault of {record.get('found_in')}, and not of the package")
    if reason := record.get("not_in_python"):
        pytest.skip(f"{record.id}: {reason}")
    reproduction = reproduction_of(record)
    assert reproduction, "it needs a python block, or `not_in_python`: see docs/fixes.md"
    assert failures[record.id] == reproduction.failure


def test_only_the_stated_failure_of_the_last_statement_counts(failures):
    assert {reproduction_of(record).failure for record in MADE.values()} == {"AssertionError"}
    assert failures["passes"] == "passed"
    assert failures["fails_early"].startswith("earlier: AssertionError")
    assert failures["fails_otherwise"] == "NameError"


@pytest.mark.parametrize("code", ["fue-harness fit x", "# only a comment"])
def test_a_block_that_is_no_program_is_refused(code):
    with pytest.raises(FileError, match="its reproduction is no Python program"):
        reproduction_of(record_with(code))
