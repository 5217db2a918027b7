import subprocess
from pathlib import Path

import pytest

from tests.platforms.wheels import WINDOWS, save_wheel
from tests.support import cli, series, start, wait_for

OTHER_BASIN = Path(__file__).parents[2] / "series/platform/other_basin_on_windows.inp"
# By the length of the series: `f` has 70 values, and `e1` 100.
TROUBLE = """
import faulthandler, pathlib
_fit = Model.fit
def _troubled(self):
    if len(self.series.data) == 70:
        faulthandler._read_null()
    if len(self.series.data) == 100:
        pathlib.Path({mark!r}).touch()
        while True: pass
    return _fit(self)
Model.fit = _troubled
"""


@pytest.fixture
def troubled(tmp_path):
    def edit(files):
        files["fue/model.py"] += TROUBLE.format(mark=str(tmp_path / "hanging")).encode()

    return save_wheel(tmp_path, WINDOWS, edit)


def processes_of_wine(below):
    """Those whose prefix lies in a cache."""
    found = subprocess.run(
        f"grep -lsz '^WINEPREFIX={below}' /proc/[0-9]*/environ", shell=True, capture_output=True
    )
    return found.stdout.split()


@pytest.mark.parametrize("build", ["wheel-windows", "wheel-aarch64"])
def test_a_checkout_has_no_wheel_for_another_platform(build, engine):
    done = cli("fit", series("f"), "-b", build, "--engine", engine(whole=True), code=3)
    assert "only a release, or a folder with an sdist and its wheels" in done.err


def test_windows_ends_in_another_basin(wine):
    done = cli("fit", OTHER_BASIN, "-b", "wheel", "-b", "wheel-windows", "--json", code=1)
    linux, windows = done.json["results"]
    assert (linux["termcode"], round(linux["loglik"], 6)) == (1, 1319.862729)
    assert (windows["termcode"], round(windows["loglik"], 6)) == (2, 1273.324960)
    proof = done.json["builds"][1]
    assert proof["libc"].startswith("Microsoft UCRT 10.") and proof["emulator"] == "Wine"
    assert "c engine" in proof["compiler"] and proof["artifact"].endswith("win_amd64.whl")


def test_a_crash_or_a_hang_costs_one_case(wine, troubled):
    cases = map(series, ("a2", "f", "b", "e1", "c"))
    options = ("--engine", troubled, "--timeout", 10, "--jobs", 1, "--json")
    results = cli("fit", *cases, "-b", "wheel-windows", *options, code=1).json["results"]
    assert [result["status"] for result in results] == ["ok", "crash", "ok", "timeout", "ok"]
    assert results[1]["message"].startswith("Segmentation fault")


@pytest.mark.parametrize("stop", ["kill", "terminate"])
def test_nothing_of_wine_outlives_the_harness(wine, troubled, private_cache, tmp_path, stop):
    arguments = ("fit", series("e1"), "-b", "wheel-windows", "--engine", troubled, "--timeout", 600)
    with start(*arguments, FUE_HARNESS_CACHE=private_cache) as harness:
        wait_for((tmp_path / "hanging").exists, 300)
        assert processes_of_wine(private_cache)
        getattr(harness, stop)()
    wait_for(lambda: not processes_of_wine(private_cache), 10)
