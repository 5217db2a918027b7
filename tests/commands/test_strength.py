import runpy
import signal
from itertools import islice

from harness import storage
from harness.commands.strength.mutants import draw_mutants
from harness.suite.coverage import Line
from harness.toolchain.source import Source
from tests.support import LOWER, NO_GITHUB, ROOT, cli, snapshot, start, wait_for


def test_the_shipped_cases_alone_reach_nine_lines_in_ten(backend, private_cache):
    options = ("--mutants", 0, "-b", "x87", "--backend", backend, "--json")
    done = cli("strength", *options, FUE_HARNESS_CACHE=private_cache, **NO_GITHUB).json
    assert done["coverage"] >= 0.9
    assert done["not_compared"] == 28
    assert sum(file["lines"] for file in done["files"]) == done["lines"]


def test_it_resumes_and_counts_as_a_whole_run_does(workspace):
    options = ("strength", "--mutants", 12, "--seed", 5, "-b", "x87", "--json")
    whole = cli(*options, cwd=workspace).json
    assert 0 < whole["caught"] == 12 - len(whole["survivors"]) < 12
    assert all(survivor["cause"] and survivor["line"] for survivor in whole["survivors"])
    journals = storage.cache_folder() / "strength"
    before = set(journals.glob("*/[!.]*"))
    run = start(*options, cwd=workspace)
    wait_for(lambda: set(journals.glob("*/[!.]*")) - before)
    run.send_signal(signal.SIGINT)
    run.communicate()
    resumed = cli(*options, cwd=workspace)
    assert "resuming" in resumed.err
    assert resumed.json == whole


def test_an_engine_that_fails_already_would_catch_everything(workspace, engine):
    assert "does not pass" in cli("strength", "--engine", engine(LOWER), cwd=workspace, code=3).err


def test_faults_are_single_tokens_of_executable_code():
    code = b'#define N 1\nx = a->b <= 2.5; /* 3 + 4 */ puts("5 - 6"); i++;\nint unused = 7;\n'
    source = Source("toy", {"a.c": code})
    lines = [Line("a.c", 1, "f", True), Line("a.c", 2, "f", True)]
    mutants = list(islice(draw_mutants(source, lines, seed=1), 99))
    assert {(m.old, m.new) for m in mutants} == {("<=", "<"), ("<=", ">"), ("2.5", "5.0")}
    assert any(b"a->b <=  5.0 ;" in m.planted(source).files["a.c"] for m in mutants)


def test_the_feature_cases_are_what_their_generator_writes(tmp_path):
    folder = ROOT / "series/features"
    runpy.run_path(folder / "generate.py")["generate"](tmp_path)
    stored = {
        path: text for path, text in snapshot(folder).items() if path.suffix in (".inp", ".yaml")
    }
    assert snapshot(tmp_path) == stored
