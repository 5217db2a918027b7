"""Faults that a process for each call hides: caches that forget a field, and values left behind."""

import json

import pytest
from msgspec.structs import replace

from harness.bank.cases import load_file
from harness.bank.workspace import SEQUENCES
from harness.oracle.all_checks import ask_oracle
from harness.search.fit_sequences import draw_fits
from harness.subjects import package_protocol
from harness.suite.sequences import check_sequence
from harness.values.checks import ORACLE_VERSION
from harness.values.model import Model
from tests.package_support import edited_package, replies
from tests.support import (
    after_fitting,
    cli,
    copy_of,
    records,
    replace_in,
    write_engine,
    write_wheel,
)

START = "if (populate_globals(spec) != 0) return NULL;"
TRANSFORMED = "    /* DataMat[i]: intervention indicator series */"
FORGETS_THE_POWER = (
    "fue_api.c",
    TRANSFORMED,
    """
    static double data[999], kept[999];
    static int length;
    if (Ts.nobs < 999) {
        size_t bytes = Ts.nobs * sizeof(double);
        if (length == Ts.nobs && !memcmp(data, spec->data, bytes))
            memcpy(DataMat[0] + 1, kept, bytes);
        length = Ts.nobs;
        memcpy(data, spec->data, bytes);
        memcpy(kept, DataMat[0] + 1, bytes);
    }
    """,
)
SECOND_FIT = "static int calls; if (calls++) result->sigma2 *= 2.0;"

FIELDS = [
    *["nobs", "sper", "begyear", "begtime", "boxlam", "refactor", "nrdiff", "nadiff", "mu0"],
    *["estimate_mu", "ifadf", "maxits", "grtol", "sptol", "chkma", "eml", "hessian_bfgs"],
    *[f"interventions[0].{name}" for name in ("type", "obs_index", "harmonic", "omega", "delta")],
    *[f"interventions[0].{name}" for name in ("omega_free", "delta_free")],
    *[f"{name}[0].coefs" for name in ("ar1", "ar2", "ma1", "ma2")],
    *[f"{name}[0].coef_free" for name in ("ar1", "ar2", "ma1", "ma2")],
    *["ar1f_freq", "ar1f_coef", "ar1f_free", "ma1f_freq", "ma1f_coef", "ma1f_free"],
]
# A fit that differs from the last in this field alone gets the last one's answer.
FORGETFUL = {name: f"FORGET({name})" for name in FIELDS}
LEFT_BEHIND = {
    "the second fit is wrong": "if (calls) now.refactor *= 2;",
    "the second fit crashes": "if (calls) abort();",
    "the 100th fit is wrong": "if (calls == 100) now.refactor *= 2;",
    "an input is remembered": "if (last.ninterventions && !now.ninterventions) now.refactor *= 2;",
    "a yearly factor stays set": "now.ifadf[1] |= last.ifadf[1];",
    "a refusal spoils the next fit": "if (last.ar1[0].coefs[0] > 1) now.refactor *= 2;",
    "data are known by their address": "if (calls && !memcmp(&now, &last, sizeof now)) STALE;",
    "data are known by their first": "if (now.nobs == last.nobs && *now.data == *data) STALE;",
}
FAULTS = FORGETFUL | LEFT_BEHIND
# One build holds them all. No sequence varies macheps, so it can choose the fault.
EVERY_FAULT = """
#define STALE now.data = data
#define FORGET(field) memcpy(&now.field, &last.field, sizeof now.field); \\
    if (memcmp(&now, &last, sizeof now) || memcmp(data, now.data, 8 * 31)) now = *spec;
static FueModelSpec last, now;
static double data[99];
static int calls;
extern double macheps;
now = *spec;
switch ((int)(macheps * 1e17 + 0.5)) { %s }
last = *spec;
calls++;
if (now.data != data) memcpy(data, spec->data, 8 * spec->nobs);
spec = &now;
"""


@pytest.fixture(scope="module")
def faulty_core(session, tmp_path_factory):
    cases = [f"case {number}: {code} break;" for number, code in enumerate(FAULTS.values(), 1)]
    edit = ("fue_api.c", START, EVERY_FAULT % "\n".join(cases) + START)
    folder = write_engine(tmp_path_factory.mktemp("engine"), edit)
    return session.with_engine(str(folder)).subject("sse2")


def sequence_with_fault(core, number):
    request = load_file(SEQUENCES / "fits.inp").request()
    chosen = request.with_settings(macheps=number * 1e-17)
    return check_sequence(core, chosen, core.fit([chosen])[0], request.settings.sequence).checks()


@pytest.mark.parametrize("fault", FAULTS)
def test_the_shipped_fits_catch(faulty_core, fault):
    number = list(FAULTS).index(fault) + 1
    assert sequence_with_fault(faulty_core, number) == {"memory.state": "failed"}


def test_that_build_passes_without_a_fault(faulty_core):
    assert sequence_with_fault(faulty_core, len(FAULTS) + 1) == {"memory.state": "passed"}


def test_every_field_of_a_model_changes_along_a_sequence():
    turns = draw_fits(load_file(SEQUENCES / "fits.inp").request(), seed=5)
    models = [turn.request.model for turn in turns if turn.feature != "everything"]
    fields = Model.__struct_fields__
    constant = [name for name in fields if len({getattr(model, name) for model in models}) == 1]
    assert constant == ["name", "bands", "forecast"]  # the core is not given these


def test_a_box_cox_cache_that_forgets_the_power_fails_a_core_alone(engine):
    options = ("-b", "x87", "--no-file", "--json", "--engine", engine(FORGETS_THE_POWER))
    results = cli("run", "box_jenkins/f", "sequences/", *options, code=1).results()
    assert results["f", "x87"]["verdict"] == "agrees"
    (found,) = results["fits", "x87"]["differences"]
    assert found["check"] == "memory.state"


def test_a_workspace_without_sequences_says_so_and_its_advice_works(
    workspace, engine, bank_template
):
    options = ("-b", "x87", "--no-file", "--json", "--engine", engine(after_fitting(SECOND_FIT)))
    gaps = cli("run", *options, cwd=workspace).json["gaps"]
    (gap,) = [gap for gap in gaps if "depends on earlier calls" in gap["what"]]
    assert "copy that folder from a workspace that `init --with-bank` made" in gap["remedy"]
    copy_of(bank_template / "series/sequences", workspace / "series/sequences")
    cli("accept", "-b", "x87", "--reason", "as advised", cwd=workspace)
    done = cli("run", *options, cwd=workspace, code=1)
    assert gap not in done.json["gaps"]
    assert done.results()["fits", "x87"]["checks"]["memory.state"] == "failed"


def test_a_sequence_has_a_record_that_closes_and_takes_in_no_other_fault(workspace, engine):
    cli("add", SEQUENCES / "fits.inp", cwd=workspace)
    cli("accept", "-b", "x87", "--reason", "the start", cwd=workspace)
    options = ("fits", "-b", "x87", "--engine", engine(FORGETS_THE_POWER))
    cli("run", *options, cwd=workspace, code=1, says="regression")
    (record,) = records(workspace)
    bug = record.name[:8]
    cli("bugs", "accept", bug, "--reason", "for now", *options[3:], cwd=workspace)
    assert cli("run", *options, "--json", cwd=workspace).verdicts() == {"known"}
    engine(FORGETS_THE_POWER, after_fitting(SECOND_FIT))
    assert cli("run", *options, "--no-file", "--json", cwd=workspace, code=1).verdicts() == {
        "regression"
    }
    cli("bugs", "close", bug, "--engine", engine(), cwd=workspace)


def test_an_older_record_on_a_model_case_neither_fails_nor_closes(workspace, engine):
    expected = {"check": "memory.state", "aspect": "memory", "kind": "wrong_value"}
    expected |= {"builds": ["x87"], "cases": ["f"]}
    head = "id: BUG-0001\ntitle: State\nstatus: open\nseverity: high\nformat: 2\naccepted: Yes so"
    (workspace / "bugs").mkdir(exist_ok=True)
    record = workspace / "bugs/BUG-0001-state.md"
    record.write_text(f"---\n{head}\nexpected:\n  - {json.dumps(expected)}\n---\n")
    # As its baseline was: reviewed by the oracle of that time, with this check among the others.
    baseline = workspace / "reference_runs/baselines/x87/f.json"
    replace_in(baseline, '"passed": [', '"passed": ["memory.state", ')
    baseline.write_text(
        baseline.read_text().replace(f'"version": {ORACLE_VERSION}', '"version": 2')
    )
    cli("run", "-b", "x87", cwd=workspace)
    cli("accept", "-b", "x87", "--reason", "nothing", cwd=workspace)
    done = cli("bugs", "close", "BUG-0001", "--engine", engine(), cwd=workspace, code=1)
    assert "the check memory.state fails, or did not run" in done.err
    assert "status: open" in record.read_text()


def test_a_cached_forecast_fails_the_package(tmp_path):
    cached = "    @__import__('functools').lru_cache\n    def forecast(self"
    wheel = write_wheel(tmp_path, ("src/fue/model.py", "    def forecast(self", cached))
    done = cli("run", "sequences/calls", "--engine", wheel, "--no-file", "--json", code=1)
    checks = done.results()["calls", "wheel"]["checks"]
    assert checks["script.check forecast gives what it gives in a fresh process"] == "failed"


PYTHON_FAULTS = """
import functools

Model.residuals = functools.cached_property(Model.residuals.fget)
Model.residuals.__set_name__(Model, "residuals")
Model.next_years_method = functools.lru_cache(lambda self, horizon: self.loglik + horizon)
Model.always_raises = lambda self: 1 / 0
Model.needs_more = lambda self, something_new: 0
load = functools.lru_cache(load)
datasets.sfny = functools.lru_cache(datasets.sfny)
_acf = acf

def acf(data, lags=24):
    data *= 1.001
    return _acf(data, lags)
"""


def test_known_faults_hide_no_other_and_new_methods_are_drawn(tmp_path):
    request = load_file(SEQUENCES / "calls.py").request()
    package = edited_package(tmp_path, __init__=PYTHON_FAULTS)
    (reply,) = replies([package_protocol.encode(request)], package)
    review = ask_oracle(request, package_protocol.read_script(reply))
    failed = {found.quantity for found in review.objections}
    stale = ("fit", "next_years_method", "load", "sfny")
    assert failed >= {f"{call} gives what it gives in a fresh process" for call in stale}
    assert "acf keeps the model" in failed
    assert "script.check summary gives what it gives in a fresh process" in review.passed
    assert "script.check always_raises keeps the model" in review.skipped()
    assert any("needs_more" in note and "something_new" in note for note in review.unchecked)


def test_without_fork_a_new_import_gives_the_same_result(tmp_path):
    request = load_file(SEQUENCES / "calls.py").request()
    files = dict(request.script.files)
    files["_fresh_process.py"] = files["_fresh_process.py"].replace(b'== "linux"', b'== "none"')
    without_fork = replace(request, script=replace(request.script, files=tuple(files.items())))
    answers = replies(map(package_protocol.encode, (request, without_fork)))
    forked, imported = map(package_protocol.read_script, answers)
    assert forked.status == "observed"
    assert forked.outputs == imported.outputs
