"""A fault of the engine costs one case."""

import pytest

from tests.support import cli, when_fitting


@pytest.mark.parametrize(
    ("statement", "status", "words"),
    [
        ("*(volatile int *)0 = 1;", "crash", "Segmentation"),
        ('fputs("last words", stderr); exit(1);', "crash", "exit(1): last words"),
        ("exit(0);", "crash", "exit(0)"),
        ("return NULL;", "crash", "NULL"),
        ("for (;;);", "timeout", "time limit"),
        ('for (;;) puts("flood");', "timeout", "time limit"),
        ("for (;;) vector(1, 1 << 22);", "crash", "ALLOCATION FAILURE"),
    ],
)
def test_the_other_cases_still_run(engine, workspace, backend, statement, status, words):
    options = ("--engine", engine(when_fitting(70, statement)), "--backend", backend)
    done = cli("run", "-b", "x87", "--timeout", 1, "--json", *options, cwd=workspace, code=1)
    results = done.results()
    assert (results["f", "x87"]["status"], results["f", "x87"]["verdict"]) == (status, "regression")
    assert words in results["f", "x87"]["message"]
    assert results["a2", "x87"]["verdict"] == results["e1", "x87"]["verdict"] == "agrees"


def test_an_engine_that_prints_is_still_read(engine, workspace):
    noisy = engine(when_fitting(70, 'for (i = 0; i < 99999; i++) puts("{\\"index\\":0}");'))
    assert cli("run", "--json", "--engine", noisy, cwd=workspace).verdicts() == {"agrees"}
