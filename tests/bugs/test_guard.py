"""The guard around the optimiser, in a copy of the installed package. See benchmarks/guard.py."""

import pytest
from msgspec.structs import replace

from harness.bugs.fix import mended, with_needed_fixes
from harness.bugs.reproduction import reproduction_of
from harness.bugs.store import Store
from harness.oracle.all_checks import ask_oracle
from harness.subjects import package_protocol
from harness.values.fit import Request, Script
from harness.values.model import Model
from tests.package_support import edited_package, package_calls, replies
from tests.support import CHECKOUT

STORE = Store(CHECKOUT)
MAXIMA = {
    "box_jenkins/a1": -50.745092,
    "found/huge_first_objective": -85.959027,
    "found/ma_runs_away": 29.011599,
    "found/equal_factors": -107.420612,
    "found/large_units": -350.108302,
}
SOUND = ("box_jenkins/g", "features/ma_flipped", "features/ramp", "features/unidentified")


@pytest.fixture(scope="module")
def guarded(session, tmp_path_factory):
    folder = edited_package(tmp_path_factory.mktemp("guarded"))
    fixes = with_needed_fixes("BUG-8025", STORE.records())
    tree = mended(session.source.tree(), fixes)
    for fix in fixes.values():
        for edit in fix.edits:
            if edit.file.startswith("src/"):
                (folder / edit.file.removeprefix("src/")).write_bytes(tree[edit.file])
    return folder


@pytest.fixture(scope="module")
def delivered(guarded):
    return package_calls([*MAXIMA, *SOUND], guarded)


def failed_checks(model, fit, calls):
    review = ask_oracle(Request(model), replace(fit, calls=calls))
    return [found.check for found in review.objections if found.aspect == "fit"]


@pytest.mark.parametrize("name", MAXIMA)
def test_it_reaches_the_maximum_and_says_how(delivered, name):
    model, fit, calls = delivered[name]
    assert fit.loglik == pytest.approx(MAXIMA[name], abs=1e-6)
    assert (calls.fit.value.converged, calls.fit.warnings) == (True, ())
    assert "OR FROM OTHER SEEDS" in calls.write_out.value
    assert failed_checks(model, fit, calls) == []


def test_the_python_engine_reaches_them_too(guarded):
    names = [name for name in MAXIMA if name.startswith("found")]
    for name, (_, fit, calls) in package_calls(names, guarded, withhold_extension=True).items():
        assert not calls.fit.value.extension_loaded
        assert fit.loglik == pytest.approx(MAXIMA[name], abs=1e-5)


def test_a_sound_answer_keeps_every_bit(delivered):
    for name, (_, _, before) in package_calls(SOUND).items():
        _, _, after = delivered[name]
        assert len(after.fit.value.searches) > 1
        assert replace(after.fit.value, searches=()) == replace(before.fit.value, searches=())
        assert after.write_out == before.write_out


@pytest.mark.parametrize("number", ["8001", "8025", "8026", "8027", "8028"])
def test_the_reproductions_pass(guarded, number):
    reproduction = reproduction_of(STORE.find(number))
    code = f"{reproduction.steps}{reproduction.last}\ndef observe():\n    return {{}}\n"
    request = Request(Model(()), script=Script("case.py", (("case.py", code.encode()),)))
    (reply,) = replies([package_protocol.encode(request)], guarded)
    assert package_protocol.read_script(reply).status == "observed"


@pytest.mark.parametrize("restarts", [0, 9])
def test_the_oracle_objects_to_a_wrong_count_of_restarts(delivered, restarts):
    model, fit, calls = delivered["found/equal_factors"]
    step = replace(calls.fit, value=replace(calls.fit.value, restarts=restarts))
    assert failed_checks(model, fit, replace(calls, fit=step)) == ["fit.restarts"]


@pytest.mark.parametrize(("place", "gain"), [(0, 1e-5), (-1, 2e-3)])
def test_the_oracle_objects_where_a_higher_search_was_dropped(delivered, place, gain):
    model, fit, calls = delivered["found/equal_factors"]
    searches = list(calls.fit.value.searches)
    searches[place] = replace(searches[place], loglik=fit.loglik + gain)
    step = replace(calls.fit, value=replace(calls.fit.value, searches=tuple(searches)))
    assert failed_checks(model, fit, replace(calls, fit=step)) == ["fit.restarts"]


def test_a_search_that_is_repeated_for_its_hessian_is_the_one_that_was_kept(delivered):
    result = delivered["found/ma_runs_away"][2].fit.value
    kept = result.kept_search()
    rough = replace(kept, se_method="bfgs", std_errors=tuple(2 * e for e in kept.std_errors))
    assert replace(result, searches=(rough, *result.searches)).kept_search() == kept
