"""Files as released versions stored them. They are never regenerated."""

import json
import re

import pytest

from harness.bank.workspace import Workspace
from harness.bugs.old_marks import with_code
from harness.bugs.store import Store
from harness.values.finding import Pin
from tests.support import (
    CHECKOUT,
    DATA,
    WIDER_ERRORS,
    after_fitting,
    cached_compiles,
    cli,
    copy_of,
    records,
    snapshot,
)

SECOND = DATA / "format-1-d28794c"


def test_format_1_opens_whole(tmp_path, engine):
    home = copy_of(DATA / "format-1", tmp_path / "home")
    done = cli("run", "-b", "sse2", "--engine", engine(WIDER_ERRORS), "--json", cwd=home)
    assert [(r["verdict"], r["bug"]) for r in done.json["results"]] == [("known", "BUG-0001")]
    assert "all valid" in cli("bugs", "check", cwd=home).out
    assert cli("drift", "--json", cwd=home).json["charts"][0]["values"] == [7]
    checked = cli("verify", "bundle", "--key", "key.pub", "--json", cwd=home).json
    assert (checked["signature"], checked["audit"]) == ("verified", "passed")


@pytest.mark.parametrize("folder", [DATA / "format-1", SECOND], ids=lambda path: path.name)
def test_every_stored_pin_is_read_and_gets_a_code(folder):
    for record in Store(Workspace(folder)).records():
        stored = [json.loads(line) for line in re.findall(r"^  - (.*)", record.text, re.M)]
        assert [(p["case"], p["build"], p.get("loglik")) for p in stored] == [
            (pin.case, pin.build, pin.loglik) for pin in record.pins
        ]
        assert all(pin.check for pin in record.pins)


def test_old_marks_become_the_codes_that_the_oracle_gives_today():
    shipped = {record.id: record for record in Store(CHECKOUT).records()}
    for record in Store(Workspace(SECOND)).records()[:-1]:
        for pin in record.pins:
            today = (
                p for p in shipped[record.id].pins if (p.case, p.build) == (pin.case, pin.build)
            )
            assert any(pin.is_of(other.fault) for other in today), pin


@pytest.mark.parametrize(
    ("aspect", "old", "check", "mark"),
    [
        ("fit", "std_errors of no stated method", "fit.std_errors", "unnamed_method"),
        ("fit", "crash on a malformed file", "fit.status", "malformed_crash"),
        ("memory", "a fit that follows another in one process", "memory.state", ""),
        ("read", "number of inputs", "read.model", "number_of_inputs"),
        ("forecast", "forecast diff1_std", "forecast.values", "diff1_std"),
        ("rewrite", "reloaded fixed value", "rewrite.reload", "fixed_value"),
        ("rewrite", "reload: KeyError (load)", "rewrite.reload", "reload: KeyError (load)"),
        ("rewrite", "write_pre: KeyError (f)", "rewrite.file", "write_pre: KeyError (f)"),
        ("report", "Ljung-Box Q", "report.figures", "ljung_box_q"),
        ("report", "Jarque-Bera", "report.figures", "jarque_bera"),
        ("package", "requirement of cffi", "package.modules", "cffi"),
        ("package", "command fuf-py", "package.modules", "command fuf-py"),
    ],
)
def test_old_marks_that_no_shipped_record_had(aspect, old, check, mark):
    pin = with_code(Pin(case="c", build="wheel", against="oracle", aspect=aspect, mark=old))
    assert (pin.check, pin.mark) == (check, mark)


def test_what_d28794c_stored_gives_the_same_verdicts(tmp_path, engine):
    home = copy_of(SECOND, tmp_path / "home")
    before = snapshot(home)
    with_aic = engine(after_fitting("if (spec->nobs == 70) result->aic += 2.0;"))
    done = cli("run", "f", "-b", "x87", "--engine", with_aic, "--json", cwd=home)
    assert [(r["verdict"], r["bug"]) for r in done.json["results"]] == [("known", "BUG-0035")]
    assert "all valid" in cli("bugs", "check", cwd=home).out
    assert cli("drift", "--json", cwd=home).json["charts"]
    assert snapshot(home) == before

    records(home)[-1].unlink()  # it was filed after the audit, and is of the edited engine
    assert "16 agrees, 13 known" in cli("run", cwd=home).out
    options = ("bundle", "--key", "key.pub", "--rerun")
    checked = cli("verify", *options, cwd=home, prelude=cached_compiles())
    assert "29 results were computed again, and 0 differ" in checked.out
