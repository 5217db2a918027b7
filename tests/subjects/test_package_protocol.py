import os

import msgspec
import pytest
from msgspec.structs import replace

from harness.bank.cases import Bank
from harness.oracle.package import review_calls, review_probe
from harness.subjects import package_protocol
from harness.values.codes import FINITE_DIFFERENCES
from harness.values.fit import Fit
from harness.values.model import Model
from tests.package_support import (
    edited_package,
    package_calls,
    replies,
    request_for,
    started_driver,
)
from tests.support import CHECKOUT

# Each acts on the series of one length: 70 is `f`, 100 is `e1`, 144 is `g`, 369 is `b`.
MISBEHAVING = """
import os, time
_fit, _forecast = Model.fit, Model.forecast
def fit(self):
    os.write(1, b'{"index": 0}\\n')
    if self.series.nobs == 70:
        os.write(2, b"giving up")
        os.abort()
    if self.series.nobs == 369:
        time.sleep(600)
    if self.series.nobs == 144:
        FitResult.__init__ = None
    return _fit(self)
def forecast(self, horizon):
    return os._exit(3) if self.series.nobs == 100 else _forecast(self, horizon)
Model.fit, Model.forecast = fit, forecast
"""
FORKING = """
import os, signal, time
_load = Model.__init__
def load(self, series, *more, **options):
    if series.nobs == 70 and not os.fork():
        time.sleep(600)
    if series.nobs == 100 and os.fork():
        os.wait()
    if series.nobs == 369:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        time.sleep(600)
    _load(self, series, *more, **options)
Model.__init__ = load
"""
# As -Ofast does on x86-64: the last word of glibc's fenv_t is the SSE control register.
FLUSHING = """
import ctypes
_state, _libm = (ctypes.c_uint32 * 8)(), ctypes.CDLL("libm.so.6")
_libm.fegetenv(_state)
_state[7] |= 0x8040
_libm.fesetenv(_state)
"""
NAMES = ("features/arma_2_1", "features/nothing_free", "features/explosive_seed")


@pytest.fixture(scope="module")
def answers():
    requests = [*map(request_for, NAMES), request_for("features/constant")]
    first = requests[0]
    lines = [
        *map(package_protocol.encode, requests),
        package_protocol.encode(replace(first, content=None)),
    ]
    lines += [package_protocol.encode(first, "fit"), package_protocol.encode_probe()]
    lines += [package_protocol.encode(Bank(CHECKOUT).load("refused/missing_column").request())]
    found = replies(lines)
    models = [request.model for request in (*requests, first, first)]
    fits = list(map(package_protocol.read_calls, found, models))
    return [
        *fits,
        package_protocol.read_probe(found[-2]),
        package_protocol.read_calls(found[-1], Model(())),
    ]


def timeless(fit):
    return replace(fit, cpu_seconds=0.0)


def test_a_fit_has_the_core_s_fields_and_every_aspect(answers):
    fit, calls = answers[0]
    assert (fit.status, fit.termcode, fit.se_method) == ("ok", 1, FINITE_DIFFERENCES)
    assert (fit.outputs["fit.converged"], fit.outputs["fit.restarts"]) == ("yes", "0")
    aspects = {key.partition(".")[0] for key in fit.outputs}
    assert aspects == {"read", "fit", "forecast", "rewrite", "report"}
    assert fit.outputs["forecast.level"] == pytest.approx(calls.forecast.value.level, rel=1e-10)
    assert msgspec.json.decode(msgspec.json.encode(fit), type=Fit) == fit


def test_statuses_are_those_of_the_core(answers):
    fixed, explosive, constant = (fit for fit, _ in answers[1:4])
    assert (fixed.status, fixed.loglik) == ("nothing_free", None)
    assert fixed.placeholder_loglik == pytest.approx(-61.0806888, abs=1e-7)
    assert (explosive.status, explosive.ifault) == ("refused", 2)
    assert (constant.status, constant.termcode) == ("invalid", 1)


def test_a_model_without_a_file_is_written_for_the_package(answers):
    assert timeless(answers[4][0]) == timeless(answers[0][0])


def test_the_fit_can_be_asked_for_alone(answers):
    fit, calls = answers[5]
    assert fit.loglik == answers[0][0].loglik
    review = review_calls(request_for(NAMES[0]).model, fit, calls)
    assert not review.objections
    assert review.skipped()["rewrite.file"] == "write_pre was not called"


def test_a_file_that_it_will_not_read_is_refused(answers):
    fit, calls = answers[7]
    assert (fit.status, calls.load.failure.kind) == ("refused", "ValueError")
    assert not review_calls(None, fit, calls).objections


def test_the_probe_sees_the_extension_run(answers):
    assert review_probe(answers[6], "c").objections == ()
    assert [d.quantity for d in review_probe(answers[6], "python").objections] == ["engine"]


def test_a_withheld_extension_leaves_the_python_engine(answers):
    request = request_for(NAMES[0])
    lines = [package_protocol.encode_probe(), package_protocol.encode(request)]
    first, second = replies(lines, withhold_extension=True)
    probe = package_protocol.read_probe(first)
    assert review_probe(probe, "python").objections == ()
    silent = review_probe(replace(probe, said=""), "python").objections
    assert [d.quantity for d in silent] == ["warning of the Python engine"]
    fit, calls = package_protocol.read_calls(second, request.model)
    assert fit.estimates == pytest.approx(answers[0][0].estimates, abs=1e-3)
    found = review_calls(request.model, fit, calls).objections
    recorded = {"forecast.digits", "forecast.keeps_fit", "forecast.percent", "report.schwarz"}
    assert {d.check for d in found} <= recorded


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the edit sets an x86-64 register")
def test_the_probe_is_not_taken_in_by_what_the_package_says(tmp_path, answers):
    lies = "__version__ = '0.0.1'\nengine_backend = lambda: 'python'"
    package = edited_package(tmp_path, __init__=FLUSHING + lies)
    request = request_for(NAMES[0])
    first, second = replies(
        [package_protocol.encode_probe(), package_protocol.encode(request)], package
    )
    found = [d.quantity for d in review_probe(package_protocol.read_probe(first), "c").objections]
    assert found == ["engine_backend", "__version__", "floating-point state"]
    fit, _ = package_protocol.read_calls(second, request.model)
    assert fit.outputs == answers[0][0].outputs  # the version is in none of them


def test_misbehaviour_costs_its_own_case_and_step(tmp_path, answers):
    names = [f"box_jenkins/{name}" for name in ("f", "g", "e1", "b")] + [NAMES[0]]
    found = package_calls(names, edited_package(tmp_path, model=MISBEHAVING), 3)
    aborted, spoiled, exited, hung, sound = (fit for _, fit, _ in found.values())
    assert (aborted.status, aborted.message) == ("crash", 'Aborted: {"index": 0} giving up')
    assert (spoiled.status, hung.status, exited.status) == ("refused", "timeout", "ok")
    (objection,) = review_calls(*found["box_jenkins/e1"]).objections
    assert (objection.aspect, objection.mark) == ("forecast", "forecast: crash (exit(3))")
    assert timeless(sound) == timeless(answers[0][0])


def test_neither_a_fork_nor_a_disabled_timer_holds_the_driver_up(tmp_path):
    names = [f"box_jenkins/{name}" for name in ("f", "e1", "b")]
    found = package_calls(names, edited_package(tmp_path, model=FORKING), 3)
    assert [fit.status for _, fit, _ in found.values()] == ["ok", "ok", "timeout"]


def test_another_fue_on_the_path_does_not_stand_in(tmp_path):
    (reply,) = replies([package_protocol.encode_probe()], tmp_path)
    assert "does not hold the package" in package_protocol.read_probe(reply).message


@pytest.mark.parametrize(
    ("ending", "message"),
    [("import os; os.abort()", "Aborted: while the"), ("1 / 0", "the package cannot be imported")],
)
def test_an_import_that_fails_is_a_crash_of_the_engine(tmp_path, ending, message):
    (reply,) = replies([package_protocol.encode_probe()], edited_package(tmp_path, __init__=ending))
    fit = package_protocol.read_probe(reply)
    assert (fit.status, fit.message[: len(message)]) == ("crash", message)


def test_the_driver_ends_when_its_reader_does(tmp_path):
    lines = [package_protocol.encode(request_for("box_jenkins/b"))]
    package = edited_package(tmp_path / "package", model=MISBEHAVING)
    with started_driver(tmp_path, lines, package) as run:
        run.stdout.close()
        assert run.wait() == 70
