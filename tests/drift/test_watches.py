import json

import pytest

from tests.support import BIN, COMMENT, LOWER, SSE2_AND_X87, cli, records, series, start

EXAMPLE = "0.20\n0.10\n0.22\n0.20\n0.32\n0.34\n0.33\n0.35\n"
CHART = ("--mean", 0.2, "--k", 0.05, "--h", 0.3)


def history(workspace):
    return workspace / "reference_runs/history.jsonl"


def shorter_steps(share):
    return ("internal/qnewtopt.c", "dk[i] = -gk[i];", f"dk[i] = -{share} * gk[i];")


def test_small_accepted_edits_add_up_to_one_record(workspace, engine, tmp_path):
    cli(
        "drift", cwd=workspace, code=3, says="there is no passing run to watch since the last reset"
    )
    alarms = []
    for share in (1.0, 0.98, 0.9, 0.85):
        options = ("-b", "x87", "--engine", engine(shorter_steps(share)))
        cli("accept", *options, "--reason", "a safer step", cwd=workspace)
        cli("run", *options, "--record", cwd=workspace)
        alarms.append(cli("drift", "--json", cwd=workspace, code=None).json["alarm_at"])
    assert alarms[:2] == [None, None]
    assert alarms[-1]
    text = cli("drift", "--html", tmp_path / "d.html", cwd=workspace, code=1).out
    assert "ALARM: x87, total iterations" in text
    assert "baseline is short" in text
    assert "<svg" in (tmp_path / "d.html").read_text()
    assert len(records(workspace)) == 1
    cli("check", program=[BIN / "fue-bug"], cwd=workspace)
    cli("bugs", "close", "1", cwd=workspace, code=1, says="BUG-9001 stays open")
    cli("drift", "--reset", cwd=workspace, code=2, says="nothing was reset")
    cli("drift", "--reset", "--reason", "the steps are safer", cwd=workspace)
    cli("run", *options, "--record", cwd=workspace)
    cli("drift", cwd=workspace)
    cli("bugs", "close", "1", cwd=workspace)


def test_an_unchanged_history_raises_no_alarm_whatever_is_run(workspace, engine):
    runs = [start("run", "--record", cwd=workspace) for _ in range(3)]
    assert [run.communicate() and run.returncode for run in runs] == [0] * 3
    for _ in range(5):
        cli("run", "--record", cwd=workspace)
    cli("run", "f", "--record", "--engine", engine(COMMENT), cwd=workspace)
    cli(
        "run",
        "--record",
        "--no-file",
        "--engine",
        engine(LOWER),
        cwd=workspace,
        code=1,
        says="A lower optimum",
    )
    cli("add", series("a1"), cwd=workspace)
    cli("accept", *SSE2_AND_X87, "--reason", "a new case", cwd=workspace)
    cli("run", "--record", cwd=workspace)
    assert len(history(workspace).read_text().splitlines()) == 22
    done = cli("drift", "--json", cwd=workspace).json
    assert done["alarm_at"] is None
    assert "x87: 1 failing run(s) are left out" in done["warnings"]


@pytest.mark.parametrize(
    ("later", "alarm"),
    [
        ([{"cpu_ratio": 1.4}] * 4, "CPU time"),
        ([{"cpu_ratio": 9.0}, {}, {}, {}], None),
        ([{"cpu_ratio": 1.4, "cpu": "another"}] * 9, None),
        ([{"distances": {"x": 4e-7}}] * 4, "distance"),
    ],
)
def test_time_and_distance_are_watched(workspace, later, alarm):
    cli("run", "-b", "sse2", "--record", cwd=workspace)
    entry = json.loads(history(workspace).read_text()) | {"cpu_ratio": 1.0, "distances": {"x": 0}}
    entries = [entry] * 8 + [entry | {"binary_sha256": "edited"} | change for change in later]
    history(workspace).write_text("".join(json.dumps(row) + "\n" for row in entries))
    text = cli("drift", cwd=workspace, code=int(bool(alarm))).out
    assert (f"ALARM: sse2, {alarm}" if alarm else "No alarm") in text


def test_a_series_from_stdin_or_a_column(tmp_path):
    done = cli("drift", "-", *CHART, "--json", stdin=EXAMPLE, code=1).json
    assert (done["alarm_at"], done["shift_start"]) == (8, 5)
    assert done["charts"][0]["upper"][-1] == pytest.approx(0.34)
    rows = "".join(f"{n};{x}\r\n" for n, x in enumerate(EXAMPLE.replace(".", ",").split()[:7]))
    (tmp_path / "x.csv").write_text(f"Día;Error\r\n{rows}", "utf-16", newline="")
    assert (
        cli("drift", tmp_path / "x.csv", "--column", "error", *CHART, "--json").json["alarm_at"]
        is None
    )
    cli("drift", tmp_path / "x.csv", *CHART, code=2, says="has 2 columns of numbers")
    cli("drift", "-", *CHART[:4], stdin=EXAMPLE, code=2, says="a series needs either --k and --h")
    cli(
        "drift",
        "-",
        *CHART[:5],
        "nan",
        stdin=EXAMPLE,
        code=2,
        says="k must be 0 or more and h above 0",
    )


def test_a_chart_from_a_baseline_a_shift_and_a_rate():
    slow = "".join(f"{value}\n" for value in [*range(12), *range(12, 0, -1), 6])
    options = ("--baseline", 24, "--sigma", 10, "--shift", 10, "--false-alarm-rate", 1 / 465.444)
    done = cli("drift", *options, "--json", stdin=slow).json
    assert [done["charts"][0][key] for key in ("mean", "k", "h")] == pytest.approx([6, 5, 50], 1e-4)
    assert "autocorrelated" in done["warnings"][0]
