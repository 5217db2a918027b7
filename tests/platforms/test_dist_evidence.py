"""The evidence of a dist folder binds its files, and claims only what was done with each."""

import json
import shutil
from functools import partial

from tests.platforms.wheels import LINUX, PURE, WINDOWS, save_wheel
from tests.signing import key_pair, payload
from tests.support import DATA, cached_compiles, cli, copy_of

harness = partial(cli, prelude=cached_compiles())


def test_signed_evidence_binds_every_file_and_vouches_only_for_those_run(quick, dist, tmp_path):
    private, public = key_pair(tmp_path, "key")
    run, not_run = save_wheel(dist), save_wheel(dist, WINDOWS)
    (sdist,), out = dist.glob("*.tar.gz"), tmp_path / "evidence"
    base = copy_of(dist, tmp_path / "base")
    waiver = ("--untested-because", "no Windows here", "--untested-file", "*win_amd64.whl")
    options = ("--engine", dist, "--against", base, "--key", private, "--out", out, *waiver)
    assert "[1 of 2 wheels run; engine" in harness("audit", *options, cwd=quick).out

    statement = json.loads(payload(out / "test-result.json"))
    subjects = {subject["name"] for subject in statement["subject"]}
    assert statement["predicate"]["result"] == "PASSED"
    assert {sdist.name, run.name} <= subjects and not_run.name not in subjects
    built = {json.loads(payload(file))["subject"][0]["name"] for file in out.glob("provenance-*")}
    assert "driver-sse2" in built and run.name not in built

    verify = partial(cli, "verify", out, "--key", public, cwd=quick)
    assert "The folder holds the 3 audited file(s)" in verify("--engine", dist).out
    assert "The files to upload were not compared" in verify().out
    assert verify("--json").json["waived"] == [f"{not_run.name} was not run"]
    assert "The files to upload were not compared" in verify("--engine", sdist).out

    def problems():
        found = verify("--engine", dist, "--json", code=1).json["problems"]
        shutil.rmtree(dist)
        copy_of(base, dist)
        return found

    for file in (run, not_run, sdist):
        file.write_bytes(file.read_bytes() + b"\0")
        assert problems() == [f"{file.name}: changed since the audit"]
    added = save_wheel(dist, PURE)
    assert problems() == [f"{added.name}: added, and not audited"]
    run.unlink()
    not_run.unlink()
    assert problems() == [f"{file.name}: audited, and now missing" for file in (run, not_run)]


def test_an_earlier_releases_bundle_binds_the_files_that_it_names(dist):
    stored = DATA / "format-1-1865d9b"
    verify = partial(cli, "verify", stored / "bundle", "--key", stored / "key.pub")
    save_wheel(dist)
    assert "The folder holds the 2 audited file(s)" in verify("--engine", dist).out
    wheel = save_wheel(dist, LINUX, lambda files: files.update({"fue/notes.txt": b""}))
    assert f"{wheel.name}: changed since the audit" in verify("--engine", dist, code=1).out
