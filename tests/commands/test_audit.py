"""Audits of the shipped bank are slow, so one test follows each bundle through its life."""

import base64
import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from google.protobuf.json_format import ParseDict
from in_toto_attestation.predicates.provenance.v1.provenance_pb2 import Provenance
from in_toto_attestation.predicates.test_result.v0 import test_result_pb2
from in_toto_attestation.v1 import statement_pb2
from in_toto_attestation.v1.statement import Statement

from harness.oracle.likelihood import Likelihood
from tests.signing import key_pair, payload
from tests.support import (
    ARCHIVE,
    BIN,
    CHECKOUT,
    LOWER,
    ROOT,
    cached_compiles,
    cli,
    copy_archive,
    copy_of,
    keep_only,
    model,
    needs_archive,
    renew_checksums,
    replace_in,
    series,
    without_slow_audit_builds,
)

USUAL = ("sse2", "x87", "wheel", "sanitized")
CACHED = cached_compiles()
RIPC = "tests/real_cases/PRICES/IPC/Mensual/sample_1.2002_12.2007/RIPC.1.out"


def assert_valid_statements(bundle):
    predicates = {"test-result": test_result_pb2.TestResult, "provenance": Provenance}
    for prefix, predicate in predicates.items():
        for file in bundle.glob(f"{prefix}*.json"):
            statement = json.loads(text := payload(file))
            Statement.copy_from_pb(ParseDict(statement, statement_pb2.Statement())).validate()
            ParseDict(statement["predicate"], predicate())
            for private in (ROOT, Path.home(), bundle.parent):
                assert f"{private}/" not in text.decode() + (bundle / "report.html").read_text()


def assert_tampering_is_named(bundle, *options):
    for number, file in enumerate(sorted(bundle.iterdir())):
        copy = copy_of(bundle, bundle.with_name(f"copy{number}"))
        (copy / file.name).write_bytes(file.read_bytes() + b" ")
        assert f"{file.name}: changed" in cli("verify", copy, *options, code=1).out
        (copy / file.name).unlink()
        assert f"{file.name}: missing" in cli("verify", copy, *options, code=1).out
    (bundle / ".extra").touch()
    assert ".extra: added" in cli("verify", bundle, *options, code=1).out
    (bundle / ".extra").unlink()


@needs_archive
def test_the_pinned_release_ships_with_signed_evidence(tmp_path, bank):
    (private, public), (_, other) = key_pair(tmp_path, "key"), key_pair(tmp_path, "other")
    bundle = tmp_path / "bundle"
    keep_only(bank, ["*/a1", "*/no_arma", "*/constant", "*/RIPC.4"], USUAL)
    without_slow_audit_builds(bank)
    options = ("--out", bundle, "--key", private, "--against", "0.1.16")
    options += ("--untested-because", "four cases cannot run every change since then")
    done = cli("audit", *options, cwd=bank, prelude=CACHED)
    assert "After Python 3.13, pip installs the pure-Python wheel" in done.out
    for words in ("upstream's BUG-0015, mended in 0.1.17", "a fit gained: crash", "may ship"):
        assert words in done.out
    assert "Standard errors depend on the path of the search" in (bundle / "changes.md").read_text()
    assert len(list(bundle.iterdir())) == 12
    assert not (bundle / "provenance-wheel.json").exists()  # upstream built it
    subjects = {
        s["name"]: s["digest"] for s in json.loads(payload(bundle / "test-result.json"))["subject"]
    }
    releases = CHECKOUT.releases()
    assert subjects.pop("fue-0.1.17.tar.gz") == {"sha256": releases.releases["0.1.17"]}
    assert list(subjects["fue 0.1.17"]) == ["dirHash"]
    (wheel,) = subjects.keys() & releases.wheels.keys()
    assert subjects[wheel] == {"sha256": releases.wheels[wheel]}
    assert_valid_statements(bundle)
    assert b"-50.74509151" in payload(bundle / "test-result.json")

    assert "those of the given key" in cli("verify", bundle, "--key", public).out
    assert "NOT CHECKED" in cli("verify", bundle, code=3).out
    assert "not signed by this key" in cli("verify", bundle, "--key", other, code=1).out
    assert_tampering_is_named(bundle, "--key", public)
    cli("audit", "--out", bundle, code=2, says="is not an empty folder")

    statement = bundle / "test-result.json"
    envelope, forged = (
        json.loads(statement.read_bytes()),
        payload(statement).replace(b"-50.7", b"-50.1"),
    )
    statement.write_text(json.dumps(envelope | {"payload": base64.b64encode(forged).decode()}))
    renew_checksums(bundle)
    assert "test-result.json: not signed by" in cli("verify", bundle, "--key", public, code=1).out
    statement.write_bytes(forged)
    renew_checksums(bundle)
    assert "not signed, though" in cli("verify", bundle, "--key", public, code=1).out
    (bundle / "key.pub").write_bytes(public.read_bytes())
    assert "proves nothing" in cli("verify", bundle, "--key", bundle / "key.pub", code=2).err


def test_an_unsigned_bundle_says_so_and_only_a_rerun_exposes_a_forgery(cores, engine):
    harness = partial(cli, cwd=cores, prelude=CACHED)
    harness("audit", "--out", "b")
    done = harness("verify", "b", "--rerun")
    assert "UNSIGNED" in done.out
    assert "27 results were computed again, and 0 differ; 9 of 9 binaries" in done.out
    assert "not the audited source" in harness("verify", "b", "--engine", engine(LOWER), code=3).err
    replace_in(cores / "b/test-result.json", '"loglik":-53.5086', '"loglik":-53.5087')
    renew_checksums(cores / "b")
    assert "a2 on sse2: loglik" in harness("verify", "b", "--rerun", code=1).out
    replace_in(cores / "b/test-result.json", '"format":2', '"format":3')
    assert "newer" in harness("verify", "b", code=2).err


def test_a_build_that_cannot_be_reproduced_fails(cores):
    replace_in(cores / "builds/x87.yaml", "-O0", "-O0, -g")  # debug data name the folder
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": cores / "summary.md"}
    done = cli("audit", "--out", "b", cwd=cores, code=1, prelude=cached_compiles("x87"), **github)
    assert "Two clean compiles of x87 gave different binaries" in done.out
    assert "FAILED" in (cores / "summary.md").read_text()


@needs_archive
def test_a_missing_archive_and_a_changed_reference_fail(cores, tmp_path):
    harness = partial(cli, cwd=cores, code=3, prelude=CACHED)
    shutil.copy(ROOT / "reference_runs/preserved.yaml", cores / "reference_runs")
    done = harness("audit", "--out", "b", FUE_HARNESS_ARCHIVE=tmp_path / "none")
    assert "28 run(s) were not compared" in done.out
    harness("verify", "b")
    archive = copy_archive(tmp_path / "archive")
    replace_in(next(archive.glob(f"*/{RIPC}")), "-100.92", "-100.93")
    done = harness("audit", "--out", "c", FUE_HARNESS_ARCHIVE=archive)
    assert "RIPC.1.out does not match" in done.err


def test_a_programs_difference_fails_until_a_record_accepts_it(cores, tmp_path):
    harness = partial(cli, cwd=cores, prelude=CACHED)
    for path in (cores / "series").glob("*.inp"):
        path.unlink()
    shutil.copy(series("f"), tmp_path / "mine.inp")
    cli("mine", "eml", "chk", program=[BIN / "fue-py"], cwd=tmp_path)
    harness("add", tmp_path / "mine.inp")
    harness("accept", "--reason", "one case, with its report")
    # The program repeats that report, but for the count of iterations.
    (program := tmp_path / "fue-old").write_text(
        f"#!/bin/sh\nsed 's/AFTER /AFTER 1/' '{tmp_path}/mine.out' > case.out\n"
    )
    program.chmod(0o755)
    done = harness("audit", "--out", "b", "--binary", program, code=1)
    assert "mine on program:fue-old" in done.out
    harness("bugs", "accept", "1", "--reason", "it counts in another way")
    done = harness("audit", "--out", "c", "--binary", program)
    assert "fue-harness accept --binary" in done.out
    assert "was not run again" in harness("verify", "c", "--rerun", code=3).out


@needs_archive
def test_attribute_tells_the_original_report_from_the_overwritten_one(tmp_path):
    original, overwritten = (
        next(Path(ARCHIVE).glob(f"{c}*/{RIPC}"), None) for c in ("40b3", "6f03")
    )
    builds = ("-b", "sse2", "-b", "x87", "-b", "sse2-library")
    assert cli("attribute", original, *builds, "--json").json["builds"] == ["sse2"]
    assert "Several builds" in cli("attribute", original, *builds, "-b", "typx").out
    assert "No build" in cli("attribute", original, "-b", "x87", code=1).out
    if not overwritten:
        pytest.skip("this mirror has only the pinned commit")
    assert cli("attribute", overwritten, *builds, "--json").json["builds"] == ["sse2-library"]


def test_a_program_at_another_optimum_stops_an_audit_until_a_record_explains_it(cores, tmp_path):
    harness = partial(cli, cwd=cores, prelude=CACHED)
    for path in (cores / "series").glob("*.inp"):
        path.unlink()
    shutil.copy(series("f"), cores / "series/mine.inp")
    harness("accept", "--reason", "one case")
    # A true report of a search that stopped at its seeds, so that no check objects to it.
    seeds = model("f").seeds()
    (loglik,), (variance,) = Likelihood(model("f")).evaluate(np.array([seeds]))
    (tmp_path / "stopped.out").write_text(
        "PARAMETER STOPPING\nAFTER 1 ITERATIONS [GRADIENT NORM = 1.0000]\n"
        + "".join(f"{seed:.6f} (0.100000) [{k}]\n" for k, seed in enumerate(seeds, 1))
        + f"sigma2: {variance:.10f}\nlogelf: {loglik:.10f}\n"
    )
    (program := tmp_path / "fue").write_text(f"#!/bin/sh\ncp '{tmp_path}/stopped.out' case.out\n")
    program.chmod(0o755)
    done = harness("audit", "--out", "b", "--binary", program, code=3)
    assert "No record explains why program:fue and" in done.out
    assert f"| mine | {loglik:.4f} | -264.8" in (cores / "b/agreement.md").read_text()

    (cores / "bugs").mkdir(exist_ok=True)
    (cores / "bugs/BUG-9001-it-stops-early.md").write_text(
        "---\nid: BUG-9001\ntitle: It stops early\nstatus: open\nformat: 2\n"
        "accepted: The engine is right.\nexpected:\n"
        '  - {"check": "agreement", "kind": "lower_optimum", "builds": ["program:fue"], '
        '"cases": ["mine"]}\n---\n'
    )
    harness("audit", "--out", "c", "--binary", program)
    assert "| BUG-9001 |" in (cores / "c/agreement.md").read_text()
    harness("verify", "c")
