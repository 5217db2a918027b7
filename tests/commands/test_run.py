import json
import shlex
import shutil

import pytest

from tests.support import (
    COMMENT,
    COUNTED_FROM_1,
    HIGHER,
    LOWER,
    SSE2_AND_X87,
    STEPTOL,
    WHOLE_BANK,
    WIDER_ERRORS,
    cli,
    copy_archive,
    needs_archive,
    on_another_cpu,
    records,
    replace_in,
    series,
)

HISTORIC = ("box_jenkins", "PRICES")


@needs_archive
def test_the_pinned_engine_passes_with_its_known_differences():
    builds = ("-b", "sse2", "-b", "x87", "-b", "sse2-library")
    done = cli("run", *HISTORIC, *builds, "--strict", "--no-file", "--json")
    known = {
        ("/".join(r["case"].split("/")[-2:]), r["build"]): r["bug"]
        for r in done.json["results"]
        if r["verdict"] != "agrees"
    }
    assert len(done.json["results"]) == 3 * 39
    assert known == {
        ("box_jenkins/a1", "sse2"): "BUG-8001",
        ("box_jenkins/a1", "sse2-library"): "BUG-8001",
        ("sample_1.2002_12.2007/RIPC.1", "x87"): "BUG-8025",
        ("sample_1.2002_12.2007/RIPC.1", "sse2-library"): "BUG-8025",
        ("Coint/R.1", "x87"): "BUG-8003",
        ("Coint/R.4", "x87"): "BUG-8004",
        ("Coint/R.4", "sse2-library"): "BUG-8004",
    }


@needs_archive
def test_bfgs_standard_errors_are_held_to_the_preserved_digits(engine):
    edit = ("internal/drvmlest.c", "sqrt( cov[i][i] )", "1.001 * sqrt( cov[i][i] )")
    done = cli(
        "run", "PRICES", "-b", "sse2", "--no-file", "--json", "--engine", engine(edit), code=1
    )
    for result in done.json["results"]:
        assert any(
            d["against"] == "reference" and d["quantity"].startswith("std_errors")
            for d in result["differences"]
        )


@pytest.mark.parametrize(
    ("edit", "kind", "quantity"),
    [
        (LOWER, "lower_optimum", "loglik"),
        (HIGHER, "higher_optimum", "loglik"),
        (STEPTOL, "settings", "default sptol"),
        (("fue_api.c", "macheps = 2.22e-16", "macheps = 2.2e-16"), "settings", "default macheps"),
        (WIDER_ERRORS, "uncertainty", "std_errors[ma1.1]"),
        (("fue_api.c", "= a[1][i];", "= -a[1][i];"), "other_estimates", "residuals"),
        (COUNTED_FROM_1, "other_stop", "iterations"),
    ],
)
def test_a_changed_engine_fails_with_the_kind_of_its_change(engine, edit, kind, quantity):
    options = ("a1", "a2", "-b", "x87", "--no-file", "--json")
    done = cli("run", *options, "--engine", engine(edit), code=1)
    assert done.verdicts() == {"regression"}
    first = done.results()["a2", "x87"]["differences"][0]
    assert (first["against"], first["kind"]) == ("baseline", kind)
    assert first["quantity"].startswith(quantity)


@pytest.mark.parametrize(
    ("build", "old", "new", "cases"),
    [
        ("sse2", "[-O2]", "[-O0]", WHOLE_BANK),
        ("sse2", "flags: [-O2]", "compiler: clang\nflags: [-O2]", WHOLE_BANK),
        ("x87", "flags:", "compiler: gcc-11\nflags:", WHOLE_BANK),
        ("sse2", "flags:", "emulate: true\nflags:", ["box_jenkins"]),
        ("x87", "flags:", "emulate: true\nflags:", ["box_jenkins/a1", "e1", "f", "constant"]),
    ],
    ids=["-O0", "clang", "gcc-11", "emulated sse2", "emulated x87"],
)
def test_another_toolchain_raises_no_alarm(bank, build, old, new, cases):
    replace_in(bank / "builds" / f"{build}.yaml", old, new)
    assert {"agrees", "known"} <= cli("run", *cases, "-b", build, "--json", cwd=bank).verdicts()


def test_a_harmless_edit_on_another_toolchain_raises_no_alarm(bank, engine):
    replace_in(bank / "builds/sse2.yaml", "[-O2]", "[-O0]")
    done = cli("run", *WHOLE_BANK, "-b", "sse2", "--engine", engine(COMMENT), "--json", cwd=bank)
    assert {"agrees", "known"} <= done.verdicts()


def test_the_report_shows_what_needs_attention_and_how_to_rerun_it(engine, workspace):
    edit = ("fue_api.c", "= qn_last_nit;", "= qn_last_nit + (spec->nobs == 70);")
    text = cli("run", "--engine", engine(edit), cwd=workspace, code=1).out
    assert "steptol  3.66685e-11  2.27374e-13" in text
    assert "or iteration count: 1 case(s) on sse2, x87\n" in text
    assert " e1" not in text
    rerun = next(line for line in text.splitlines() if "rerun:" in line)
    assert "1 regression" in cli(*shlex.split(rerun)[2:], cwd=workspace, code=1).out
    assert "agrees     x87  e1" in cli("run", "-v", cwd=workspace).out


def test_without_the_preserved_runs_it_says_so(no_github):
    last = cli("run", "--no-file", "-b", "x87", **no_github).out.splitlines()[-1]
    assert last.startswith("INCOMPLETE: 28 run(s) were not compared")
    assert "FUE_HARNESS_ARCHIVE" in last
    cli(
        "run",
        "--no-file",
        "-b",
        "x87",
        "--strict",
        code=3,
        says="28 run(s) were not compared",
        **no_github,
    )
    cli(
        "run",
        "--no-file",
        "-b",
        "x87",
        CI="true",
        code=3,
        says="28 run(s) were not compared",
        **no_github,
    )
    cli(
        "run", "--no-file", "-b", "x87", "a2", "RIPC.1", code=3, says="cannot download", **no_github
    )  # it was named


@needs_archive
def test_a_mirror_serves_and_is_verified(tmp_path):
    mirror = copy_archive(tmp_path / "mirror")
    assert len(list(mirror.rglob("*.out"))) == 28
    cli("run", "PRICES", "-b", "sse2", "--strict", "--no-file", FUE_HARNESS_ARCHIVE=mirror)
    replace_in(next(mirror.rglob("RIPC.2.out")), "-39.5332743432", "-39.5332743433")
    assert (
        "RIPC.2.out does not match"
        in cli("run", "-b", "sse2", code=3, FUE_HARNESS_ARCHIVE=mirror).err
    )


def test_new_changed_and_missing_cases_fail(workspace):
    shutil.copy(series("b"), workspace / "series")
    replace_in(workspace / "series/f.inp", "\n47\n", "\n48\n")
    (workspace / "series/e1.inp").unlink()
    text = series("a2").read_text().replace("** Mean:", "** Media:")
    (workspace / "series/a2.inp").write_text(text, newline="\r\n")
    results = cli("run", "-b", "sse2", "--json", cwd=workspace, code=1).results()
    assert {name: result["verdict"] for (name, _), result in results.items()} == {
        "a2": "agrees",
        "b": "new",
        "f": "input_changed",
        "e1": "missing",
    }
    assert records(workspace) == []
    cli("accept", *SSE2_AND_X87, "--reason", "new data", cwd=workspace)
    assert "3 case(s)" in cli("run", cwd=workspace).out


def test_selecting_cases(workspace, tmp_path):
    assert "several cases" in cli("run", "R.1", code=2).err
    assert "no case was selected" in cli("run", "typo", code=3).err
    assert "typo" in cli("run", "a1", "typo", code=2).err
    assert "no build" in cli("run", "-b", "vax", code=2).err
    assert "no case was selected" in cli("run", "typo", "--json", code=3).json["error"]
    assert len(cli("run", "f.inp", "--json", cwd=workspace / "series").results()) == 2
    cli("init", tmp_path / "empty")
    cli("run", "--workspace", tmp_path / "empty", code=3, says="no case was selected")


def test_shards_cover_the_bank_once(workspace):
    shards = [cli("run", "--shard", f"{i}/2", "--json", cwd=workspace).results() for i in (1, 2)]
    assert sorted([*shards[0], *shards[1]]) == sorted(cli("run", "--json", cwd=workspace).results())
    cli("run", "--shard", "3/2", cwd=workspace, code=2, says="--shard takes I/N")


def test_a_baseline_is_never_trusted_over_the_engine(workspace):
    path = workspace / "reference_runs/baselines/sse2/a2.json"
    baseline = json.loads(path.read_text())
    baseline["fit"]["sigma2"] *= 1 + 1e-8
    path.write_text(json.dumps(baseline))
    assert "1 regression" in cli("run", cwd=workspace, code=1).out


def test_a_band_hides_no_fault_on_another_platform(tmp_path, engine):
    """This fault is well inside the bands, so only the control run of the pinned engine sees it."""
    cli("init", tmp_path / "w", "--with-bank")
    on_another_cpu(tmp_path / "w")
    faint = (*WIDER_ERRORS[:2], "1.00001 * sqrt( cov[i][i] )")
    options = ("e1", "f", "-b", "x87", "--json", "--engine")
    assert cli("run", *options, engine(COMMENT), cwd=tmp_path / "w").verdicts() == {"agrees"}
    assert cli("run", *options, engine(faint), cwd=tmp_path / "w", code=1).verdicts() == {
        "regression"
    }
