import runpy
from functools import partial
from itertools import islice

from harness.commands.strength.answers import Original
from harness.commands.strength.mutants import Line, draw_mutants
from harness.search.random_models import draw
from harness.toolchain.source import Source
from harness.values.fit import Request
from tests.support import LOWER, ROOT, after_fitting, cli, snapshot

# Survivors are tried on fewer random models than usual, which take most of the time.
FEW_MODELS = """
from harness.commands.strength import trial
trial._HUNTED = dict.fromkeys(trial._HUNTED, 3)
"""
INTERRUPTED_AFTER_ONE = """
import os, signal
from harness import storage
put = storage.cache_put
def interrupting(shelf, key, content):
    put(shelf, key, content)
    if shelf.startswith("strength"):
        os.kill(os.getpid(), signal.SIGINT)
storage.cache_put = interrupting
"""


def test_the_shipped_cases_alone_reach_nine_lines_in_ten(backend, no_github):
    options = ("--mutants", 0, "-b", "x87", "--backend", backend, "--json")
    done = cli("strength", *options, **no_github).json
    assert done["coverage"] >= 0.9
    assert done["not_compared"] == 28
    assert sum(file["lines"] for file in done["files"]) == done["lines"]


def test_it_resumes_and_counts_as_a_whole_run_does(workspace, no_github):
    options = ("strength", "--mutants", 6, "--seed", 5, "-b", "x87", "--json")
    strength = partial(cli, *options, cwd=workspace, **no_github)  # without others' journals
    whole = strength(prelude=FEW_MODELS).json
    assert 0 < whole["caught"] == 6 - len(whole["survivors"]) < 6
    assert all(survivor["cause"] and survivor["line"] for survivor in whole["survivors"])
    strength(prelude=FEW_MODELS + INTERRUPTED_AFTER_ONE, code=130)
    resumed = strength(prelude=FEW_MODELS)
    assert "resuming" in resumed.err
    assert resumed.json == whole


def test_an_engine_that_fails_already_would_catch_everything(workspace, engine):
    assert (
        "no result would" in cli("strength", "--engine", engine(LOWER), cwd=workspace, code=3).err
    )


def test_faults_are_single_tokens_of_executable_code():
    code = b'#define N 1\nx = a->b <= 2.5; /* 3 + 4 */ puts("5 - 6"); i++;\nint unused = 7;\n'
    source = Source("toy", {"a.c": code, "fue_api.c": b"", "fue_api.h": b""})
    lines = [Line("a.c", 1, "f", True), Line("a.c", 2, "f", True)]
    mutants = list(islice(draw_mutants(source, lines, seed=1), 99))
    assert {(m.old, m.new) for m in mutants} == {("<=", "<"), ("<=", ">"), ("2.5", "5.0")}
    assert any(b"a->b <=  5.0 ;" in m.planted(source).files["a.c"] for m in mutants)


def test_faults_in_python_spare_comments_and_strings():
    code = b'''def f(*a):\n    """1 + 2"""\n    return a[0] ** b and "3 - 4"  # 5 < 6\n'''
    source = Source("toy", {"fue_api.c": b"", "fue_api.h": b""}, {"src/fue/a.py": code})
    lines = [Line("src/fue/a.py", number, "f", True) for number in (1, 2, 3)]
    mutants = [m for m in draw_mutants(source, lines, seed=1) if m.parses(source)]
    assert {(m.old, m.new) for m in mutants} == {("0", "1"), ("and", "or")}


def test_a_random_model_exposes_what_the_cases_miss(session, engine):
    edit = after_fitting("if (spec->nobs % 13 == 5) result->sigma2 *= 1 + 1e-15;")
    sound, faulty = session.subject("sse2"), session.with_engine(str(engine(edit))).subject("sse2")
    requests = [Request(draw(0, number)) for number in range(3)]
    original = Original(sound, requests)
    assert original.witness(sound, requests, shrink=True) is None
    assert len(original.witness(faulty, requests, shrink=True).data) % 13 == 5


def test_python_faults_are_counted_by_whether_they_change_an_answer(workspace):
    cli("accept", "-b", "wheel", "--reason", "the start", cwd=workspace)
    done = cli(
        "strength", "-b", "wheel", "--mutants", 1, "--json", cwd=workspace, prelude=FEW_MODELS
    ).json
    assert (done["language"], done["caught"], done["change_an_answer"]) == ("Python", 0, 1)
    reached = {function["name"]: function["reached"] for function in done["functions"]}
    assert reached["src/fue/model.py:fit"] > 0 == reached["src/fue/series.py:from_pandas"]


def test_the_feature_cases_are_what_their_generator_writes(tmp_path):
    folder = ROOT / "series/features"
    runpy.run_path(folder / "generate.py")["generate"](tmp_path)
    stored = {
        path: text for path, text in snapshot(folder).items() if path.suffix in (".inp", ".yaml")
    }
    assert snapshot(tmp_path) == stored
