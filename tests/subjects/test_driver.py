"""A fault of the engine costs one case, and a hang costs a bounded time."""

import pytest
from msgspec.structs import replace

from harness.bank.workspace import RECIPES
from harness.subjects import driver
from harness.subjects.factory import SubjectFactory
from harness.subjects.hangs import was_not_run
from harness.suite.session import Session
from harness.values.fit import Request
from tests.support import CHECKOUT, cli, model, series, when_fitting, write_engine

# What the engine does on a series of each length, and what the harness must make of that.
MISBEHAVIOUR = {
    30: ("*(volatile int *)0 = 1;", "crash", "Segmentation"),
    31: ('fputs("last words", stderr); exit(1);', "crash", "exit(1): last words"),
    32: ("sleep(9999);", "timeout", "time limit"),
    33: ("exit(0);", "crash", "exit(0)"),
    34: ('for (;;) puts("flood");', "timeout", "time limit"),
    35: ("return NULL;", "crash", "NULL"),
    36: ("signal(SIGALRM, SIG_IGN); sleep(9999);", "timeout", "time limit"),
    37: ("for (;;) vector(1, 1 << 22);", "crash", "ALLOCATION FAILURE"),
    38: ("if (!fork()) sleep(9999); wait(0);", "timeout", "time limit"),
    39: ('for (i = 0; i < 99999; i++) puts("{\\"index\\":0}");', "ok", ""),
    40: ("if (!fork()) sleep(9999);", "ok", ""),
    41: ("if (fork()) wait(0);", "ok", ""),
    42: ('system("sleep 9999 &");', "ok", ""),
    43: ("", "ok", ""),
}
HANGS, SOUND = 32, 43
HEADERS = "#include <signal.h>\n#include <sys/wait.h>\n#include <unistd.h>\n"


def prepending(text):
    return ("fue_api.c", '#include "fue_api.h"', f'{text}\n#include "fue_api.h"')


def request_of(length):
    return Request(replace(model("f"), data=model("f").data[:length]))


@pytest.fixture(scope="module")
def misbehaving(tmp_path_factory):
    edits = [when_fitting(length, code) for length, (code, *_) in MISBEHAVIOUR.items()]
    return str(write_engine(tmp_path_factory.mktemp("engine"), prepending(HEADERS), *edits))


def test_the_other_cases_still_run(misbehaving, backend):
    with SubjectFactory(RECIPES, backend, jobs=8, timeout=2) as factory:
        subject = Session(CHECKOUT, factory, misbehaving).subject("x87")
        fits = subject.fit(list(map(request_of, MISBEHAVIOUR)))
    for fit, (code, status, words) in zip(fits, MISBEHAVIOUR.values(), strict=True):
        assert (fit.status, words in fit.message) == (status, True), code


def test_the_driver_gives_up_after_three_hangs_in_a_row(misbehaving, backend):
    with SubjectFactory(RECIPES, backend, jobs=1, timeout=0.1) as factory:
        subject = Session(CHECKOUT, factory, misbehaving).subject("x87")
        fits = subject.fit([request_of(HANGS)] * 9999)
    assert list(map(was_not_run, fits)) == [False] * 3 + [True] * 9996


def test_a_run_that_gives_up_fails_and_says_what_was_not_run(workspace, engine):
    for name in "bc":
        (workspace / f"series/z{name}.inp").write_bytes(series(name).read_bytes())
    hanging = engine(*(when_fitting(length, "sleep(9999);") for length in (70, 100, 197, 369)))
    options = ("-b", "x87", "--engine", hanging, "--jobs", 1, "--timeout", 0.5)
    done = cli("run", *options, "--json", cwd=workspace, code=1)
    verdicts = [result["verdict"] for result in done.json["results"]]
    assert verdicts == ["regression"] * 3 + ["unavailable"] * 2
    assert "2 case(s) were not run on x87 (3 fits in a row took over 0.5 s)" in done.err

    # Hangs that a record accepts do not keep the later cases from being run.
    cli("bugs", "accept", 1, "--reason", "for now", "--timeout", 0.5, cwd=workspace)
    results = cli("run", *options, "--json", cwd=workspace, code=1).results()
    assert [results[name, "x87"]["status"] for name in ("zb", "zc")] == ["timeout", "ok"]


def test_an_engine_that_hangs_while_it_is_loaded(engine, monkeypatch):
    monkeypatch.setattr(driver, "_START_SECONDS", 0.1)
    monkeypatch.setattr(driver, "_LEAST_PROBE_SECONDS", 0.1)
    edit = prepending(HEADERS + "__attribute__((constructor)) void hang(void) { sleep(9999); }")
    with SubjectFactory(RECIPES, "host", timeout=0.1) as factory:
        (fit,) = (
            Session(CHECKOUT, factory, str(engine(edit))).subject("x87").fit([request_of(SOUND)])
        )
    assert fit.in_words() == "timeout (the engine hangs while it is loaded or imported)"
