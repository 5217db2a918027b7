"""Each step of the proof rejects a faulty patch of the real engine, and says why."""

import pytest
from msgspec.structs import replace

from harness.bugs.fix import Fix, FixEdit, fix_of
from harness.bugs.store import Store
from harness.errors import UsageError
from proofs import fixes
from proofs.patches import Engines, Patch, with_fixes_of
from proofs.random_inputs import RandomInputs
from proofs.reproductions import reproductions_pass
from proofs.speed import LongSeries
from proofs.upstream_tests import UpstreamTests
from tests.support import CHECKOUT, LOWER, ROOT

STORE = Store(CHECKOUT)
RECORDS = STORE.records()
# It mends the standard errors in large units, but not the likelihood where factors cancel.
NO_SMALL_MATRIX = ("internal/nlatools.c", "maxoffl * maxoffl <= sqrteps", "maxoffl == 0.0")
FITTING = "        from ._engine import estimate\n"
PACKING = "    /* [6]: Pack results */\n"


def patch_of(bug, file, find, text, failing_tests=()):
    file = file if file.startswith("src/") else f"csrc/{file}"
    fix = Fix((FixEdit(file, find, text),), failing_tests=failing_tests)
    return Patch(bug, {bug: fix}, [bug], [STORE.find(bug)])


def shipped(engines, bug):
    return next(patch for patch in engines.patches if bug in patch.own)


@pytest.fixture(scope="module")
def core(session):
    return Engines(session, RECORDS, ["sse2"])


@pytest.fixture(scope="module")
def package(session):
    return Engines(session, RECORDS, ["wheel"])


@pytest.fixture(scope="module")
def inputs(core, tmp_path_factory):
    return RandomInputs(core, seed=1, models=50, out=tmp_path_factory.mktemp("finds"))


def test_a_sound_patch_passes_and_says_what_it_changed(core, inputs):
    found = inputs.models(shipped(core, "BUG-8008"))
    assert not found.faults
    assert "changed" in found.notes[0] and "had its fault" in found.notes[0]


@pytest.mark.parametrize(
    ("bug", "edit", "words"),
    [
        ("BUG-8030", NO_SMALL_MATRIX, "it is no longer fitted: invalid"),
        ("BUG-8006", LOWER, "a new fault: loglik"),
        ("BUG-8008", ("fue_api.c", PACKING, "    /* Nothing. */\n"), "its fault remains"),
        ("BUG-8006", ("fue_api.c", PACKING, "    qn_last_nit += 1;\n"), "is no better: iterations"),
    ],
)
def test_random_models_reject_a_faulty_patch(inputs, bug, edit, words):
    faults = inputs.models(patch_of(bug, *edit)).faults
    assert any(words in fault for fault in faults), faults
    assert all(fault.startswith(str(inputs.out)) for fault in faults)


def test_a_mended_report_excuses_no_other_change(package, tmp_path):
    mended = shipped(package, "BUG-8023")
    edit = FixEdit("src/fue/model.py", FITTING, FITTING + "        print('fitting')\n")
    faulty = Patch(mended.name, {**mended.fixes, "more": Fix((edit,))}, mended.own, mended.mends)
    inputs = RandomInputs(package, seed=1, models=3, out=tmp_path)
    assert not inputs.models(mended).faults
    faults = inputs.models(faulty).faults
    assert faults and all("it changes, and is no better" in fault for fault in faults)


def test_a_patch_that_takes_quadratic_time_is_rejected(core, tmp_path):
    edit = ("fue_api.c", "Tm.Nomega[j] : 40;", "Tm.Nomega[j] : Ts.nobs - 1;")
    faults = LongSeries(core, 1, tmp_path)(patch_of("BUG-8008", *edit)).faults
    assert "2000 observations take" in faults[0]


def test_a_reproduction_must_pass(package):
    mended = shipped(package, "BUG-8023")
    assert not reproductions_pass(package, mended).faults
    (fault,) = reproductions_pass(package, Patch("none", {}, [], mended.mends)).faults
    assert fault.startswith("BUG-8023: reproduction: AssertionError")


def test_upstreams_tests_must_fail_just_where_the_fix_says(session):
    engines = Engines(session, RECORDS, ["wheel"])
    tests = UpstreamTests(engines)
    tests.real_cases = {}
    few = {"tests/test_few.py": FEW_TESTS.encode()}
    run = tests.run
    tests.run = lambda subject, tree, *rest, **more: run(subject, few, *rest, **more)
    mended = shipped(engines, "BUG-8023")

    def faults_if_listed(*names):
        listed = tuple(f"tests/test_few.py::test_{name}" for name in names)
        fix = replace(mended.fixes["BUG-8023"], failing_tests=listed)
        return tests(Patch(mended.name, {"BUG-8023": fix}, mended.own, mended.mends)).faults

    assert faults_if_listed("old_report", "broken") == []
    assert faults_if_listed("sound") == [
        "tests/test_few.py::test_old_report fails, and is not in `failing_tests`",
        "tests/test_few.py::test_sound is in `failing_tests`, and does not fail",
    ]
    assert "fue/model.py:Model.fit" in tests.unpatched.reached["tests/test_few.py::test_sound"]


FEW_TESTS = """
import math, re, fue

def fitted():
    return fue.Model(fue.datasets.sfny(), ar=[[0.3]]).fit()

def test_sound():
    assert fitted().loglik < 0

def test_broken():
    open("no such file")

def test_old_report():
    model = fitted()
    model.write_out("few.out")
    printed = float(re.search(r"Schwarz\\s*[=:]\\s*(\\S+)", open("few.out").read())[1])
    assert printed > math.log(model._result.sigma2) + 3 * math.log(62) / 62
"""


def chosen(engines, *words):
    options = fixes.parser().parse_args(words)
    return [patch.name for patch in fixes.chosen_patches(engines, options)]


def test_shards_and_a_resumed_run_leave_out_no_patch(core):
    every = chosen(core)
    assert every[-1] == "together"
    assert sorted(chosen(core, "--shard=1/2") + chosen(core, "--shard=2/2")) == sorted(every)
    assert chosen(core, "--from", every[5]) == every[5:]
    assert chosen(core, "12", "13") == ["BUG-8011"]  # they need each other
    with pytest.raises(UsageError, match="there is no patch for BUG-8033"):
        chosen(core, "33")


def test_a_patch_that_takes_no_step_has_not_passed(core, inputs):
    verdict = fixes.prove(shipped(core, "BUG-8023"), {"models": inputs.models})
    options = fixes.parser().parse_args([])
    assert fixes.outcome_of({"BUG-8006": True, "BUG-8023": verdict}, options).status == "INCOMPLETE"


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no git checkout")
def test_fix_blocks_come_from_a_revision():
    record = STORE.find("BUG-8023")
    (earlier,) = with_fixes_of("HEAD", [record.updated("no fix\n")])
    assert fix_of(earlier).edits[0].file == "src/fue/report.py"
    assert earlier.listed == record.listed
    with pytest.raises(UsageError, match="git ls-tree failed"):
        with_fixes_of("no-such-revision", [record])
