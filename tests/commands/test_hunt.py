from pathlib import Path

import pytest

from harness.bank.cases import load_file
from harness.bank.workspace import Workspace
from harness.bugs.store import Store
from harness.commands.hunt import command
from harness.commands.hunt.examiner import (
    DISAGREEMENT,
    Examiner,
    ModelFault,
    ModelResult,
    platform_differences,
    result_of,
)
from harness.commands.hunt.search import Extent
from harness.search.examples import save
from harness.search.random_models import draw
from harness.values.fault import Fault
from harness.values.finding import Case, Finding
from harness.values.fit import Fit
from tests.support import (
    CHECKOUT,
    COMMENT,
    COUNTED_FROM_1,
    after_fitting,
    cli,
    model,
    snapshot,
    when_fitting,
    write_wheel,
)

# The same objection as one of BUG-8030's.
ONE_IN_13 = after_fitting("if (spec->nobs % 13 == 5) result->loglik += 0.5;")
CRASH = after_fitting("if (spec->nobs % 13 == 5) *(volatile int *)0 = 1;")
REFUSAL = after_fitting("if (spec->nobs % 13 == 5) result->ifault = 2;")
STATE = after_fitting("static int calls; result->sigma2 *= 1 + calls++;")
CRASHES = 202  # this seed's first model is shorter than its order


@pytest.fixture
def hunt(tmp_path):
    def run(*options, models=8, code=0, builds=("-b", "x87"), **where):
        out = ("--out", tmp_path / "finds", "--json")
        return cli("hunt", *builds, "--models", models, *options, *out, code=code, **where).json

    return run


def new(document):
    return [find for find in document["finds"] if not find["bug"]]


def test_a_new_bug_with_a_known_objection_is_found_shrunk_and_adopted(
    hunt, engine, workspace, tmp_path
):
    edited = ("--engine", engine(ONE_IN_13))
    done = hunt(*edited, code=1)
    (find,) = [find for find in new(done) if find["fault"] == "a wrong logL"]
    assert done["tried"] == 8
    assert find["observations"] % 13 == 5
    assert find["observations"] <= 60
    assert find["free_parameters"] <= 2
    (shown,) = cli("fit", find["file"], "-b", "x87", *edited, "--json", code=1).json["results"]
    assert "loglik" in [objection["quantity"] for objection in shown["objections"]]
    cli("add", find["file"], cwd=workspace)
    assert len(list((workspace / "series").rglob("*.inp"))) == 4


@pytest.mark.parametrize(
    ("edit", "words"),
    [(CRASH, "Segmentation fault"), (REFUSAL, "against 0.1.17")],
)
def test_other_new_faults_fail(hunt, engine, edit, words):
    (find,) = new(hunt("--engine", engine(edit), code=1))
    assert words in find["fault"]
    assert find["observations"] <= 60


def test_a_sequence_of_fits_is_shrunk_to_two(hunt, engine):
    (find,) = new(hunt("--engine", engine(STATE), models=1, code=1))
    assert "earlier fits" in find["fault"]
    assert find["statements"].count("model.fit()") == 2
    assert load_file(Path(find["file"])).script


def test_a_sequence_of_calls_is_shrunk_to_a_script_that_shows_its_fault(hunt, bank, tmp_path):
    cached = "    @__import__('functools').lru_cache\n    def summary(self"
    wheel = write_wheel(tmp_path, ("src/fue/model.py", "    def summary(self", cached))
    done = hunt("--engine", wheel, builds=("-b", "wheel"), models=1, code=1)
    (find,) = new(done)
    assert "summary gives" in find["fault"]
    assert len(find["statements"]) <= 6
    assert {"BUG-8024", "BUG-8040", "BUG-8100"} <= {find["bug"] for find in done["finds"]}
    cli("add", find["file"], cwd=bank)
    case = Path(find["file"]).stem
    cli("accept", case, "-b", "wheel", "--reason", "it passes on the release", cwd=bank)
    (result,) = cli("run", case, "--engine", wheel, "--json", cwd=bank, code=1).json["results"]
    assert result["checks"]["script.passes"] == "failed"


def test_known_faults_pass_on_an_edited_engine_and_repeat(hunt, engine, tmp_path):
    pinned = hunt("--seed", CRASHES, models=1)
    files = snapshot(tmp_path / "finds")
    assert [find["bug"] for find in pinned["finds"]] == ["BUG-8009"]
    assert (
        hunt("--engine", engine(COMMENT), "--seed", CRASHES, models=1)["finds"] == pinned["finds"]
    )
    assert snapshot(tmp_path / "finds") == files


def test_a_change_from_a_release_is_a_find_though_nothing_is_wrong(hunt, engine):
    against = ("--against", CHECKOUT.releases().pinned)
    (find,) = new(hunt("--engine", engine(COUNTED_FROM_1), *against, models=4, code=1))
    assert "iteration count (against" in find["fault"]
    assert not new(hunt("--engine", engine(COMMENT), *against, models=4))


def test_the_package_is_hunted_too(hunt):
    assert hunt("--sequences", 0, builds=("-b", "wheel"), models=2)["tried"] == 2


def test_only_an_accepted_record_explains(workspace):
    fault = Fault("fit.status", "fit", "fault", "Segmentation fault")
    crash = ModelFault(fault, ("sse2",), "")
    shipped, empty = (
        Examiner([], {}, False, Store(home).known(), {"sse2": []})
        for home in (CHECKOUT, Workspace(workspace))
    )
    assert shipped.explaining(crash) == ("BUG-8009",)
    assert not shipped.explaining(crash._replace(new=True))
    assert not shipped.explaining(crash._replace(fault=fault._replace(mark="Aborted")))
    assert not empty.explaining(crash)


@pytest.mark.parametrize(
    ("termcode", "loglik", "faults"), [(1, -11.0, [DISAGREEMENT]), (1, -10.001, []), (2, -11.0, [])]
)
def test_builds_disagree_where_both_converge_apart(termcode, loglik, faults):
    fits = {
        "a": Fit("ok", termcode=1, loglik=-10.0),
        "b": Fit("ok", termcode=termcode, loglik=loglik),
    }
    seen = result_of([Finding(case=Case("a"), build=b, verdict="new", fit=fits[b]) for b in fits])
    assert [shown.fault for shown in seen.faults] == faults


@pytest.mark.parametrize(
    ("windows", "marks"),
    [
        (Fit("ok", termcode=2, iterations=82, loglik=1273.3), [""]),
        (Fit("ok", termcode=2, iterations=44, loglik=1319.901), []),
        (Fit("refused", "UnicodeEncodeError"), ["status"]),
    ],
)
def test_platforms_differ_whether_or_not_they_converge(windows, marks):
    fits = {"wheel": Fit("ok", termcode=1, iterations=108, loglik=1319.9), "wheel-windows": windows}
    pairs = [("wheel-windows", "wheel"), ("wheel-aarch64", "wheel")]
    assert [found.fault.mark for found in platform_differences(fits, pairs)] == marks


def test_a_file_is_never_overwritten(tmp_path):
    (mine := tmp_path / "a_fault.inp").write_text("mine")
    saved = save(model("f"), tmp_path, "A fault")
    assert mine.read_text() == "mine"
    assert load_file(saved).model == model("f")
    assert save(model("f"), tmp_path, "A fault") == saved != save(model("e1"), tmp_path, "A fault")


def test_time_bounds_the_search(tmp_path):
    done = cli("hunt", "-b", "sse2", "--seconds", 1e-6, "--out", tmp_path, "--json").json
    assert 0 < done["tried"] < 1000


@pytest.mark.parametrize(
    ("options", "why"),
    [
        (("--models", 1, "--seconds", 1), "and not both"),
        (("--seconds", "nan"), "must be above 0"),
        (("--out", "README.md"), "needs a folder"),
    ],
)
def test_bad_options_are_refused(options, why):
    cli("hunt", *options, code=2, says=why)


def examining(monkeypatch, later):
    """The first batch of models shows one crash. `later` runs in place of each other call."""
    crash = ModelFault(Fault("fit.status", "fit", "fault", "Aborted"), ("sse2",), "")
    answers = iter([[ModelResult([crash], {"sse2": Fit("crash")}, set())] * 8])
    monkeypatch.setattr(Examiner, "examine", lambda *_: next(answers, None) or later())


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("models", [8, 100], ids=["while shrinking", "while searching"])
def test_an_interrupted_hunt_shows_what_it_found(session, monkeypatch, tmp_path, models):
    examining(monkeypatch, interrupt)
    reply = command.hunt(session, ["sse2"], Extent(0, models), tmp_path)
    (find,) = reply.document()["finds"]
    assert (find["count"], load_file(Path(find["file"])).model is not None) == (8, True)
    assert reply.error.exit_code == 130


def test_a_find_is_shown_though_it_cannot_be_saved(session, monkeypatch, capsys):
    examining(monkeypatch, interrupt)
    command.hunt(session, ["sse2"], Extent(0, 8), Path("/proc/read-only")).show()
    assert "its example could not be saved" in capsys.readouterr().out


def test_seconds_end_a_hunt_that_meets_a_hang(engine, tmp_path):
    hanging = engine(when_fitting(len(draw(0, 3).data), "sleep(9999);"))
    options = ("-b", "x87", "--engine", hanging, "--timeout", 9999, "--out", tmp_path / "finds")
    last = cli("hunt", *options, "--seconds", 0.01, code=3).out.splitlines()[-1]
    assert last.startswith("INCOMPLETE: 8 model(s) were not checked")
    assert "the engine may hang" in last
