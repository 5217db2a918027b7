import json
import shutil

import pytest

from tests.support import (
    BIN,
    HIGHER,
    LOWER,
    SERIES,
    SSE2_AND_X87,
    STEPTOL,
    WHOLE_BANK,
    cli,
    records,
    replace_in,
    series,
    snapshot,
    when_fitting,
)


def test_a_new_user_from_init_to_a_closed_record(installed, engine, tmp_path):
    def user(*arguments, **expected):
        return cli(*arguments, program=installed, cwd=home, **expected)

    home = tmp_path / "mi trabajo, año 1"
    cli("init", home, program=installed, cwd=tmp_path)
    (mine := tmp_path / "mine").mkdir()
    for name in ("clean", "annual", "latin1"):
        shutil.copy(series(name), mine)
    assert "3 case(s) added" in user("add", mine).out
    user("accept", "-b", "x87", "--reason", "first baselines")
    user("run")
    for edit in (LOWER, HIGHER):
        user("run", "--engine", engine(edit), code=1, says="regression")
        assert len(records(home)) == 1
    user("bugs", "close", "BUG-9001", "--engine", engine(LOWER), code=1, says="BUG-9001 stays open")
    user("bugs", "close", "BUG-9001", "--engine", engine())
    assert "status: fixed" in records(home)[0].read_text()
    user("run", "--engine", engine())
    assert "1 report(s), all valid" in cli("check", program=[BIN / "fue-bug"], cwd=home).out


def test_the_wheel_runs_its_own_bank_and_files_nothing(installed, engine, tmp_path):
    assert (
        " failures) [engine 0.1.17; the shipped bank]"
        in cli("run", *WHOLE_BANK, "-b", "sse2", program=installed, cwd=tmp_path).out
    )
    options = ("a2", "-b", "x87", "--engine", engine(LOWER))
    done = cli("run", *options, program=installed, cwd=tmp_path, code=1)
    assert "fue-harness init" in done.out
    assert "init" in cli("accept", "--reason", "x", program=installed, cwd=tmp_path, code=2).err
    assert cli("--version", program=installed).out.startswith("fue-harness 0.")
    words = {"COMP_WORDS": "fue-harness ac", "COMP_CWORD": "1"}
    assert cli(program=installed, _FUE_HARNESS_COMPLETE="complete_bash", **words).out == "accept\n"


def test_add_skips_foreign_files_and_never_overwrites(workspace, tmp_path):
    folder = tmp_path / "mine"
    folder.mkdir()
    shutil.copy(series("b"), folder)
    shutil.copy(series("c"), folder / "b.pre")
    (folder / "empty.inp").touch()
    (folder / "abaqus.inp").write_text("*NODE\n1, 0.0\n")
    (folder / "notes.txt").write_text("hello")
    files = cli("add", folder, "--json", cwd=workspace).json["files"]
    assert [file["outcome"] for file in files] == [
        "skipped",
        "added",
        "added",
        "skipped",
        "skipped",
    ]
    assert {"b", "b.pre"} <= {
        name for name, _ in cli("run", "--json", cwd=workspace, code=1).results()
    }
    before = snapshot(workspace)
    assert "present" in cli("add", folder, cwd=workspace).out
    shutil.copy(series("d"), folder / "b.inp")
    assert "another case is called mine/b" in cli("add", folder, cwd=workspace, code=2).out
    assert "flag_2.inp:29" in cli("add", SERIES / "refused/flag_2.inp", cwd=workspace, code=2).out
    cli("init", workspace, code=2, says="is a workspace already")
    assert snapshot(workspace) == before


def test_a_report_beside_an_input_becomes_its_reference(workspace, tmp_path):
    folder = tmp_path / "mine"
    folder.mkdir()
    shutil.copy(series("g"), folder)
    cli("g", "eml", "chk", program=[BIN / "fue-py"], cwd=folder)
    replace_in(folder / "g.out", "logelf: 244.696", "logelf: 244.695")
    assert "mine/g, with its report" in cli("add", folder, cwd=workspace).out
    assert (
        "its reference"
        in cli("accept", *SSE2_AND_X87, "--reason", "mine", cwd=workspace, code=1).err
    )
    result = cli("run", "--json", cwd=workspace, code=1).results()["g", "sse2"]
    assert [(d["against"], d["quantity"]) for d in result["differences"]] == [
        ("reference", "loglik")
    ]
    assert (workspace / "reference_runs/adopted/mine/g.out").read_text() == (
        folder / "g.out"
    ).read_text()
    replace_in(workspace / "series/mine/g.inp", "\n112\n", "\n113\n")
    assert (
        "another input" in cli("accept", *SSE2_AND_X87, "--reason", "x", cwd=workspace, code=1).err
    )


def test_accept_shows_the_change_needs_a_reason_and_stores_it(workspace, engine):
    before = snapshot(workspace)
    options = ("accept", "-b", "x87", "--engine", engine(STEPTOL))
    assert "default sptol" in cli(*options, cwd=workspace, code=2).out
    assert snapshot(workspace) == before
    cli(*options, "f", "--reason", "a looser step", cwd=workspace)
    files = (workspace / "reference_runs/baselines/x87").iterdir()
    rows = {file.stem: json.loads(file.read_text())["accepted"] for file in files}
    assert (rows["f"]["reason"], rows["e1"]["reason"]) == ("a looser step", "the start")
    assert rows["f"]["engine_sha256"] != rows["e1"]["engine_sha256"]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (when_fitting(70, "abort();"), "crash"),
        (("fue_api.c", "result->loglik = logelf;", "result->loglik = INFINITY;"), "invalid"),
        (("fue_api.c", "spec->maxits      = 500;", "spec->maxits = 2;"), "lower optimum"),
        (HIGHER, "an independent check fails (loglik"),
    ],
)
def test_accept_blesses_a_fault_only_through_a_record(workspace, engine, edit, cause):
    options = ("--engine", engine(edit), "-b", "x87")
    before = snapshot(workspace)
    assert cause in cli("accept", "--reason", "x", *options, cwd=workspace, code=1).err
    assert snapshot(workspace) == before
    cli("run", *options, cwd=workspace, code=1, says="regression")
    cli("accept", "--reason", "x", *options, cwd=workspace, code=1, says="nothing was accepted")
    cli("bugs", "accept", "1", "--reason", "intended", cwd=workspace)
    cli("accept", "--reason", "x", *options, cwd=workspace)
    cli("run", *options, cwd=workspace)
    cli("bugs", "close", "1", *options[:2], cwd=workspace, code=1, says="BUG-9001 stays open")


def test_pin_records_the_hash_and_leaves_the_baselines(workspace):
    releases = workspace / "builds/engines.yaml"
    line = next(line for line in releases.read_text().splitlines() if "0.1.16" in line)
    replace_in(releases, line + "\n", "")
    before = snapshot(workspace / "reference_runs")
    cli("run", "--engine", "0.1.16", cwd=workspace, code=2, says="engine 0.1.16 is not pinned")
    # It calls pip for the wheel of each Python on each platform. One Python shows that.
    prelude = "from harness.toolchain import pythons; pythons.PINNED = {'3.11': '3.11'}"
    done = cli("pin", "0.1.16", "-b", "x87", cwd=workspace, code=1, prelude=prelude)
    assert "std_errors" in done.out
    assert line in releases.read_text()
    assert snapshot(workspace / "reference_runs") == before
    assert records(workspace) == []
    cli(
        "run",
        "-b",
        "x87",
        cwd=workspace,
        code=1,
        says="Only the standard errors or covariances changed",
    )
    cli("pin", "0.0.99", cwd=workspace, code=2, says="the package index has no sdist of fue 0.0.99")
    assert "pinned: 0.1.16" in releases.read_text()
