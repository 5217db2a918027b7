"""Audits of the shipped bank are slow, so one test follows each bundle through its life."""

import base64
import json
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from google.protobuf.json_format import ParseDict
from in_toto_attestation.predicates.provenance.v1.provenance_pb2 import Provenance
from in_toto_attestation.predicates.test_result.v0 import test_result_pb2
from in_toto_attestation.v1 import statement_pb2
from in_toto_attestation.v1.statement import Statement

from tests.support import (
    ARCHIVE,
    BIN,
    CHECKOUT,
    LOWER,
    ROOT,
    USUAL_BUILDS,
    cli,
    copy_archive,
    copy_of,
    keep_only,
    needs_archive,
    renew_checksums,
    replace_in,
    without_slow_audit_builds,
)

USUAL = ("sse2", "x87", "wheel", "sanitized")
RIPC = "tests/real_cases/PRICES/IPC/Mensual/sample_1.2002_12.2007/RIPC.1.out"


def key_pair(folder, name):
    key, private, public = Ed25519PrivateKey.generate(), folder / name, folder / f"{name}.pub"
    private.write_bytes(
        key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
    )
    public.write_bytes(
        key.public_key().public_bytes(pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo)
    )
    return private, public


def payload(path):
    return base64.b64decode(json.loads(path.read_bytes())["payload"])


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
    done = cli("audit", "--out", bundle, "--key", private, "--against", "0.1.16", cwd=bank)
    assert "After Python 3.13, pip installs the pure-Python wheel" in done.out
    for words in ("new standard errors", "a mended crash", "a false convergence, in", "may ship"):
        assert words in done.out
    assert "features/no_arma on sse2: crash" in done.out
    assert len(list(bundle.iterdir())) == 10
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
    cli("audit", "--out", bundle, code=2)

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


def test_an_unsigned_bundle_says_so_and_only_a_rerun_exposes_a_forgery(quick, engine):
    cli("audit", "--out", "b", cwd=quick)
    done = cli("verify", "b", "--rerun", cwd=quick)
    assert "UNSIGNED" in done.out
    assert "21 results were derived again, and 0 differ; 7 of 7 binaries" in done.out
    assert (
        "not the audited source"
        in cli("verify", "b", "--engine", engine(LOWER), cwd=quick, code=3).err
    )
    replace_in(quick / "b/test-result.json", '"loglik":-53.5086', '"loglik":-53.5087')
    renew_checksums(quick / "b")
    assert "a2 on sse2: loglik" in cli("verify", "b", "--rerun", cwd=quick, code=1).out
    replace_in(quick / "b/test-result.json", '"format":1', '"format":2')
    assert "newer" in cli("verify", "b", cwd=quick, code=2).err


def test_a_build_that_cannot_be_reproduced_fails(quick):
    replace_in(quick / "builds/x87.yaml", "-O0", "-O0, -g")  # debug data name the folder
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": quick / "summary.md"}
    done = cli("audit", "--out", "b", cwd=quick, code=1, **github)
    assert "Two clean compiles of x87 gave different binaries" in done.out
    assert "FAILED" in (quick / "summary.md").read_text()


@needs_archive
def test_a_missing_archive_and_a_changed_reference_fail(quick, tmp_path):
    (quick / "reference_runs/preserved.yaml").write_text(
        (ROOT / "reference_runs/preserved.yaml").read_text()
    )
    done = cli("audit", "--out", "b", cwd=quick, code=3, FUE_HARNESS_ARCHIVE=tmp_path / "none")
    assert "28 runs were not compared" in done.out
    cli("verify", "b", cwd=quick, code=3)
    archive = copy_archive(tmp_path / "archive")
    replace_in(next(archive.glob(f"*/{RIPC}")), "-100.92", "-100.93")
    done = cli("audit", "--out", "c", cwd=quick, code=3, FUE_HARNESS_ARCHIVE=archive)
    assert "RIPC.1.out does not match" in done.err


@needs_archive
def test_a_programs_difference_fails_until_a_record_accepts_it(quick):
    cli("add", next(Path(ARCHIVE).glob(f"40b3*/{RIPC}")).with_suffix(".inp"), cwd=quick)
    cli("run", cwd=quick, code=1, **USUAL_BUILDS)
    cli("bugs", "accept", "1", "--reason", "rounding decides", cwd=quick)
    cli("accept", "--reason", "a new case", cwd=quick, **USUAL_BUILDS)
    done = cli("audit", "--out", "b", "--binary", BIN / "fue-py", cwd=quick, code=1)
    assert "RIPC.1 on program:fue-py" in done.out
    cli("bugs", "accept", "2", "--reason", "the library's literals", cwd=quick)
    done = cli("audit", "--out", "c", "--binary", BIN / "fue-py", cwd=quick)
    assert "fue-harness accept --binary" in done.out
    assert "was not run again" in cli("verify", "c", "--rerun", cwd=quick, code=3).out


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
