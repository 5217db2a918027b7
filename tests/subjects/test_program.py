"""A ready-made program takes the same path to a verdict as the driver."""

import os
import shlex
import signal
from pathlib import Path

import pytest
from msgspec.structs import replace

from harness.bank.cases import Bank
from harness.formats.inp import read_inp
from harness.formats.inp_writer import write_for_program, write_inp
from harness.storage import sha256
from tests.support import (
    ARCHIVE,
    BIN,
    CHECKOUT,
    cli,
    model,
    needs_archive,
    records,
    series,
    start,
    wait_for,
)

FUE_PY = BIN / "fue-py"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The real program's report on series F."""
    folder = tmp_path_factory.mktemp("report")
    (folder / "f.inp").write_bytes(series("f").read_bytes())
    cli("f", "eml", "chk", program=[FUE_PY], cwd=folder)
    return folder / "f.out"


@pytest.fixture
def program(tmp_path, report):
    """program(lines) is a script that writes that report, and goes on with the lines."""

    def write(lines=""):
        path = tmp_path / "old program"
        path.write_text(f"#!/bin/sh\ncp '{report}' case.out\n{lines}\n")
        path.chmod(0o755)
        return path

    return write


@needs_archive
def test_the_wheels_program_reproduces_26_runs(bank):
    done = cli("run", "PRICES", "--binary", FUE_PY, "--json", cwd=bank, code=1)
    assert len(done.json["results"]) == 28
    differing = [r["case"].split("/", 4)[4] for r in done.json["results"] if r["differences"]]
    assert differing == ["RIPC.1", "Mod/Coint/R.4"]
    assert any("standard errors were not compared" in gap["what"] for gap in done.json["gaps"])


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        ("kill -SEGV $$", "crash"),
        ("exit 139", "crash"),
        ("sleep 99", "timeout"),
        ("echo cut short > case.out", "crash"),
        ("rm case.out; exit 1", "refused"),
        ("sed -i 's/logelf: -264.8/logelf: -264.7/' case.out", "ok"),
    ],
)
def test_it_has_baselines_and_its_ending_counts(workspace, program, lines, status):
    options = ("f", "--binary", program("exit 1"), "--timeout", 2)
    assert "1 new" in cli("run", *options, cwd=workspace, code=1).out
    cli("accept", *options, "--reason", "as shipped", cwd=workspace)
    cli("run", *options, cwd=workspace)
    program(lines)
    (result,) = cli("run", *options, "--json", cwd=workspace, code=1).json["results"]
    assert (result["build"], result["status"]) == ("program:old program", status)
    cli("accept", *options, "--reason", "no", cwd=workspace, code=1, says="nothing was accepted")


def test_its_input_is_in_the_layout_of_the_c_program(workspace, program, tmp_path):
    """That skips five lines, takes two words at most for a name, and knows no forecast section."""
    odd = replace(model("f"), name="yields of batches", forecast=(12, 1.0))
    without_banner = write_inp(odd).split("\n", 5)[5]
    (workspace / "series/odd.inp").write_text(without_banner)
    copying = program(f"cp case.inp '{tmp_path}/given'")
    cli(
        "run",
        "odd",
        "--binary",
        copying,
        cwd=workspace,
        code=1,
        says="New, since there is no baseline yet",
    )
    given = (tmp_path / "given").read_bytes()
    lines = [line.split() for line in given.decode().splitlines()]
    assert (lines[5][1], len(lines[8]), lines[10]) == ("Frequency", 4, ["0"])
    assert read_inp(given, "given").model.digest() == odd.digest()


def test_one_that_always_hangs_is_given_up_on(bank, program):
    options = ("--binary", program("sleep 99"), "--jobs", 1, "--timeout", 0.1)
    assert "8 case(s) were not run" in cli("run", "box_jenkins", *options, cwd=bank, code=1).out


def test_its_rerun_lines_are_real_and_its_record_closes(workspace, program):
    cli("accept", "f", "--binary", program(), "--reason", "as shipped", cwd=workspace)
    done = cli("run", "f", "--binary", program("kill -SEGV $$"), cwd=workspace, code=1)
    for text in (done.out, records(workspace)[0].read_text()):
        line = next(line for line in text.splitlines() if "fue-harness run" in line)
        words = shlex.split(line.partition("fue-harness")[2])
        assert "1 regression" in cli(*words, cwd=workspace, code=1).out
    assert "--binary" in cli("bugs", "close", 1, cwd=workspace, code=2).err
    cli("bugs", "close", 1, "--binary", program(), cwd=workspace)


def test_it_ends_when_the_harness_is_killed(workspace, program, tmp_path):
    pid = tmp_path / "pid"
    run = start(
        "run", "f", "--binary", program(f"sleep 99 & echo $! > '{pid}'; wait"), cwd=workspace
    )
    status = Path("/proc", wait_for(lambda: pid.exists() and pid.read_text().strip()), "cmdline")
    os.kill(run.pid, signal.SIGKILL)
    run.communicate()
    assert wait_for(lambda: not status.exists() or not status.read_bytes(), seconds=20)


@needs_archive
def test_made_by_names_its_arithmetic(bank, fit_on, tmp_path):
    """A program that prints what the real x87 build finds, for three preserved runs."""
    names = ("RIPC.1", "RIPC.2", "Coint/R.2")
    cases = [Bank(CHECKOUT).one(name) for name in names]
    fits = fit_on("x87", [case.request().with_settings(hessian="bfgs") for case in cases])
    for case, fit in zip(cases, fits, strict=True):
        rows = enumerate(zip(fit.estimates, fit.std_errors, strict=True), 1)
        given = write_for_program(case.model).encode()
        (tmp_path / sha256(given)).write_text(
            f"{['GRADIENT', 'PARAMETER'][fit.termcode - 1]} STOPPING\n"
            f"AFTER {fit.iterations} ITERATIONS [GRADIENT NORM = {fit.gradient_norm:.4f}]\n"
            + "".join(f"{value:.6f} ({error:.6f}) [{k}]\n" for k, (value, error) in rows)
            + f"sigma2: {fit.sigma2:.10f}\nlogelf: {fit.loglik:.10f}\n"
        )
    (script := tmp_path / "fue32").write_text(
        f"#!/bin/sh\ncp '{tmp_path}'/$(sha256sum < case.inp | cut -c-64) case.out\n"
    )
    script.chmod(0o755)

    def alarms(*options):
        done = cli(
            "run", *names, "--binary", script, *options, "--no-file", "--json", cwd=bank, code=1
        )
        return sum(
            any(p["check"] == "reference" for p in r["unexplained"]) for r in done.json["results"]
        )

    assert alarms() > alarms("--made-by", "x87") == 0


def wrong_figures(result):
    return {(p["check"], p.get("mark", "")) for p in result["unexplained"]}


def test_a_wrong_ljung_box_q_fails(workspace, program):
    options = (
        "f",
        "--binary",
        program(r"sed -i -E 's/^(   9 .*[|+]) +[0-9.]+( +7)/\1  73.36\2/' case.out"),
    )
    (result,) = cli("run", *options, "--json", cwd=workspace, code=1).json["results"]
    assert wrong_figures(result) == {("report.figures", "ljung_box_q")}
    assert [d["observed"] for d in result["differences"]] == [73.36]
    cli("accept", *options, "--reason", "no", cwd=workspace, code=1, says="nothing was accepted")


def test_a_held_ma_coefficient_may_be_printed_in_either_form(workspace, tmp_path):
    """It is held at 1.25, and the C program prints 0.8."""
    case = CHECKOUT.series / "package/held_ma_outside.inp"
    for folder in (tmp_path, workspace / "series"):
        (folder / "held.inp").write_bytes(case.read_bytes())
    cli("held", "eml", "chk", program=[FUE_PY], cwd=tmp_path)

    def faults_with(edit):
        script = tmp_path / "fue"
        script.write_text(f"#!/bin/sh\nsed '{edit}' '{tmp_path}/held.out' >case.out\n")
        script.chmod(0o755)
        done = cli("run", "held", "--binary", script, "--no-file", "--json", cwd=workspace, code=1)
        return {mark for _, mark in wrong_figures(done.json["results"][0])}

    assert faults_with("") == faults_with("s/ 1.250000/ 0.800000/") == set()
    assert faults_with("s/ 1.250000/ 0.810000/") == {"coefficients", "operator_theta"}
    assert faults_with("s/ 1.250000$/ 0.800000/") == {"operator_theta"}


def test_its_whole_report_is_its_baseline(workspace, program):
    cli("accept", "f", "--binary", program(), "--reason", "as shipped", cwd=workspace)
    reworded = program("sed -i 's/Unconditional/Conditional/' case.out")
    assert (
        "+Conditional residuals" in cli("run", "f", "--binary", reworded, cwd=workspace, code=1).out
    )


def test_diff_compares_it_as_far_as_it_prints(program):
    same = cli("diff", f"program:{program()}", "0.1.17", series("f"))
    assert "0 of 1 result(s) differ" in same.out
    wrong = program("sed -i -E 's/(Kurtosis: +).*/\\19.000000/' case.out")
    done = cli("diff", "0.1.17", f"program:{wrong}", series("f"), "--json", code=1)
    (change,) = done.json["changes"]
    assert [(d["quantity"], d["observed"]) for d in change["differences"]] == [
        ("report.kurtosis", 9)
    ]
    assert "is not a program" in cli("diff", "program:absent", "0.1.17", code=2).err


@needs_archive
def test_a_run_shows_where_it_and_the_package_disagree(bank, tmp_path):
    preserved = next(Path(ARCHIVE).glob("40b3*/**/Coint/R.4.out"))
    (script := tmp_path / "fue").write_text(f"#!/bin/sh\ncp '{preserved}' case.out\n")
    script.chmod(0o755)
    options = ("Coint/R.4", "--binary", script)
    cli("accept", *options, "--reason", "as shipped", cwd=bank)
    shown = " ".join(cli("run", *options, "-b", "wheel", cwd=bank).out.split())
    assert "Coint/R.4: 211.2148 against 251.6830; BUG-8004" in shown
