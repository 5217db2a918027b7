"""Files as released versions stored them. They are never regenerated."""

import csv
import json
import os
import re

import msgspec
import pytest
from msgspec.structs import replace

from harness.bank.cases import load_file
from harness.bank.workspace import Workspace
from harness.bugs.store import Store
from harness.format1.pins import Pin, with_code
from harness.format1.results import completed
from harness.suite.stored import builds_with_baselines, load_baselines
from tests.support import (
    BIN,
    CHECKOUT,
    DATA,
    WIDER_ERRORS,
    after_fitting,
    cached_compiles,
    cli,
    copy_of,
    records,
    replace_in,
    series,
    snapshot,
    without_slow_audit_builds,
    write_wheel,
)

SECOND = DATA / "format-1-d28794c"
THIRD = DATA / "format-1-1865d9b"
PIN = r'^  - (\{"case".*)\n'
AIC = after_fitting("if (spec->nobs == 70) result->aic += 2.0;")
COUNT = ("fue_api.c", "= qn_last_nit;", "= qn_last_nit + (spec->nobs == 100);")


def test_format_1_opens_whole(tmp_path, engine):
    home = copy_of(DATA / "format-1", tmp_path / "home")
    done = cli("run", "-b", "sse2", "--engine", engine(WIDER_ERRORS), "--json", cwd=home)
    assert [(r["verdict"], r["bug"]) for r in done.json["results"]] == [("known", "BUG-0001")]
    assert "all valid" in cli("bugs", "check", cwd=home).out
    assert cli("drift", "--json", cwd=home).json["charts"][0]["values"] == [7]
    checked = cli("verify", "bundle", "--key", "key.pub", "--json", cwd=home).json
    assert (checked["signature"], checked["audit"]) == ("verified", "passed")


@pytest.mark.parametrize("folder", [DATA / "format-1", SECOND, THIRD], ids=lambda path: path.name)
def test_every_stored_pin_is_read_and_gets_a_code(folder):
    for record in Store(Workspace(folder)).records():
        stored = [json.loads(line) for line in re.findall(PIN, record.text, re.M)]
        read = (*record.observed, *record.listed)
        assert sorted((p["case"], p["build"]) for p in stored) == sorted(w.result for w in read)
        assert all(where.check for where in read)


def test_old_marks_become_the_codes_that_the_oracle_gives_today():
    store = Store(CHECKOUT)
    ids = {record.slug: record.id for record in store.records()}
    for record in Store(Workspace(SECOND)).records()[:-1]:
        shipped = store.find(ids[record.slug])  # which follows a record that was merged
        for where in record.listed:
            today = (w for w in shipped.listed if w.result == where.result)
            assert any(where.is_of(other.fault) for other in today), where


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
    with_aic = engine(AIC)
    done = cli("run", "f", "-b", "x87", "--engine", with_aic, "--json", cwd=home)
    assert [(r["verdict"], r["bug"]) for r in done.json["results"]] == [("known", "BUG-0035")]
    assert cli("drift", "--json", cwd=home).json["charts"]
    assert snapshot(home) == before
    assert "all valid" in cli("bugs", "check", cwd=home).out

    records(home)[-1].unlink()  # it was filed after the audit, and is of the edited engine
    assert "16 agrees, 13 known" in cli("run", cwd=home).out
    options = ("bundle", "--key", "key.pub", "--rerun")
    checked = cli("verify", *options, cwd=home, prelude=cached_compiles())
    assert "29 results were computed again, and 0 differ" in checked.out


def verdicts(home, *options):
    results = cli("run", "--no-file", "--json", *options, cwd=home, code=None).json["results"]
    return {(r["case"], r["build"]): (r["verdict"], r["bug"] or "") for r in results}


def verdicts_of_1865d9b(engine, builds):
    with (THIRD / "verdicts.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["engine"] == engine]
    return {(r["case"], r["build"]): (r["verdict"], r["bug"]) for r in rows if r["build"] in builds}


def listed(home):
    return cli("bugs", "list", "--json", cwd=home).json["bugs"]


def test_what_1865d9b_stored_gives_the_same_verdicts_before_and_after_accept(tmp_path, engine):
    home = copy_of(THIRD, tmp_path / "home")
    builds = ["sse2", "x87", "wheel", "sanitized"]
    builds += ["wheel-windows"] if os.environ.get("FUE_HARNESS_TEST_WINE") else []
    records_before, history = listed(home), cli("drift", "--json", cwd=home).json

    def assert_the_same():
        on_release = verdicts(home, *(f"--build={build}" for build in builds))
        assert on_release == verdicts_of_1865d9b("release", builds)
        on_edited = verdicts(home, "-b", "x87", "--engine", engine(AIC, COUNT))
        assert on_edited == verdicts_of_1865d9b("edited", builds)

    before = snapshot(home)
    assert_the_same()
    assert snapshot(home) == before
    # One case on one build converts them all.
    cli("accept", "f", "-b", "wheel", "--reason", "the upgrade", cwd=home)
    assert not [*home.glob("reference_runs/baselines/*.*")]
    assert "baselines" not in (home / "reference_runs/.gitattributes").read_text()
    assert_the_same()
    assert [sorted(map(str, r.pop("expected"))) for r in listed(home)] == [
        sorted(map(str, r.pop("expected"))) for r in records_before
    ]
    assert cli("drift", "--json", cwd=home).json == history
    assert "all valid" in cli("bugs", "check", cwd=home).out


@pytest.mark.parametrize("folder", [DATA / "format-1", SECOND, THIRD], ids=lambda path: path.name)
def test_the_conversion_loses_nothing(tmp_path, folder):
    home = Workspace(copy_of(folder, tmp_path / "home"))

    def everything():
        return {build: dict(load_baselines(home, build)) for build in builds_with_baselines(home)}

    before = everything()
    case = min(before["x87"])
    cli("rename", case, "another name", cwd=home.root)
    cli("rename", "another name", case, cwd=home.root)
    assert not [*home.baselines.glob("*.jsonl")]
    assert msgspec.json.decode(msgspec.json.encode(everything())) == msgspec.json.decode(
        msgspec.json.encode(before)
    )
    for file in folder.glob("reference_runs/baselines/*.jsonl"):
        for row in map(json.loads, file.read_text().splitlines()):
            baseline = before[file.stem][row["case"]]
            assert row["fit"] in [
                json.loads(msgspec.json.encode(f)) for f in (baseline.fit, baseline.before)
            ]


def test_the_sums_of_the_first_release_become_a_baseline(tmp_path, engine):
    home = copy_of(DATA / "format-1", tmp_path / "home")
    options = ("-b", "sse2", "--engine", engine(WIDER_ERRORS))
    assert verdicts(home, "-b", "sse2") == {("a2", "sse2"): ("fixed", "BUG-0001")}
    cli("accept", *options, "--reason", "the upgrade", cwd=home)
    assert verdicts(home, *options) == {("a2", "sse2"): ("known", "BUG-0001")}
    assert verdicts(home, "-b", "sse2") == {("a2", "sse2"): ("fixed", "BUG-0001")}


def test_a_text_of_which_format_1_has_only_a_hash_is_still_compared(tmp_path):
    home = copy_of(THIRD, tmp_path / "home")
    reworded = write_wheel(tmp_path, ("src/fue/report.py", "Model Criterium", "Model Criteria"))
    done = cli(
        "run", "f", "-b", "wheel", "--no-file", "--json", "--engine", reworded, cwd=home, code=1
    )
    assert "+Selection Model Criteria:" in done.json["results"][0]["differences"][0]["diff"]


def test_a_programs_baseline_of_1865d9b_holds_though_it_has_no_report(tmp_path):
    home = copy_of(DATA / "format-1-1865d9b-program", tmp_path / "home")
    program = tmp_path / "fue-py"

    def run(edit, code):
        program.write_text(f"#!/bin/sh\n'{BIN}/fue-py' \"$@\" && sed -i '{edit}' case.out\n")
        program.chmod(0o755)
        return cli("run", "--binary", program, "--no-file", "--json", cwd=home, code=code).json

    def changed(done):
        (result,) = done["results"]
        return [d["quantity"] for d in result["differences"] if d["against"] == "baseline"]

    # That release kept the figures of the estimation, and none of the words.
    rewording = "s/Unconditional/Conditional/"
    done = run(rewording, code=0)
    assert "1 case(s) were compared only in part" in [gap["what"] for gap in done["gaps"]]
    assert changed(run("s/AFTER 15 ITER/AFTER 16 ITER/", code=1)) == ["iterations"]

    cli("accept", "--binary", BIN / "fue-py", "--reason", "the upgrade", cwd=home)
    assert changed(run(rewording, code=1)) == ["report.text[line 55]"]


def test_the_bundle_of_1865d9b_verifies_and_is_computed_again(tmp_path):
    home = copy_of(THIRD, tmp_path / "home")
    without_slow_audit_builds(home)
    for record in home.glob("bugs/BUG-005*"):  # these came after the audit
        record.unlink()
    checked = cli(
        "verify", "bundle", "--key", "key.pub", "--rerun", cwd=home, prelude=cached_compiles()
    )
    assert "computed again, and 0 differ" in checked.out


def test_a_long_list_of_format_1_lies_beside_its_record(tmp_path):
    home = copy_of(THIRD, tmp_path / "home")
    (record,) = home.glob("bugs/BUG-0009-*")
    expected = cli("bugs", "show", 9, "--json", cwd=home).json["expected"]
    pins = re.findall(PIN, text := record.read_text(), re.M)
    record.write_text(re.sub(PIN, "", text, flags=re.M))
    replace_in(record, "pins:\n", "pins: attached\n")
    record.with_suffix(".pins.json").write_text(f'{{"format":1,"pins":[{",".join(pins)}]}}')
    assert cli("bugs", "show", 9, "--json", cwd=home).json["expected"] == expected
    cli("accept", "f", "-b", "sse2", "--reason", "the upgrade", cwd=home)
    converted = cli("bugs", "show", 9, "--json", cwd=home).json["expected"]
    assert sorted(map(str, converted)) == sorted(map(str, expected))
    assert not [*home.glob("bugs/*.json")]


def test_a_forecasts_report_is_no_change_from_a_format_that_never_had_it(fit_on):
    (today,) = fit_on("wheel", [load_file(series("forecast_file")).request()])
    old = replace(today.stored(), outputs={"fit.converged": "yes"})
    assert completed(old, today).outputs["forecast.text"] == today.outputs["forecast.text"]
