"""The protocol of harness/drivers/package-driver/: requests and answers as lines of JSON."""

import ast
import contextlib
import math
from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec.structs import replace

from harness.formats.inp_writer import write_inp
from harness.subjects import protocol
from harness.subjects.package_outputs import messages, outputs
from harness.values.checks import NAMED_CHECK
from harness.values.codes import FINITE_DIFFERENCES
from harness.values.fit import OBSERVED, SCRIPT_FAILURE, Fit, Output, Request
from harness.values.model import Coefficient, Factor, Model
from harness.values.package import STEPS, Failure, PackageCalls, Probe, Result, Step, horizon

Task = Literal["all", "fit"]
_PROBE_MODEL = Model(
    tuple(round(math.sin(t) + math.sin(t * t), 3) for t in range(40)),
    ar=(Factor((Coefficient(0.1),)),),
)


class _ScriptStep(Step[dict[str, Output]], frozen=True):
    # None where a named check passed.
    checks: dict[str, Failure | None] = msgspec.field(default_factory=dict)


class _Answer(PackageCalls, frozen=True):
    running: str = "load"  # the step in which the process died; empty if it did not
    ifault: int = 0
    import_failure: Failure | None = None
    probe: Step[Probe] = Step()
    script: _ScriptStep = _ScriptStep()
    lines: tuple[tuple[str, int], ...] = ()


# Not strict, so that the words nan, inf and -inf become numbers.
_decode_answer = msgspec.json.Decoder(_Answer, strict=False).decode


def batch(requests: Iterable[bytes], *, withhold_extension: bool = False) -> bytes:
    """The driver's REQUESTS file. Its replies are read by `protocol.decode_reply`."""
    return (
        msgspec.json.encode({"withhold_extension": withhold_extension}) + b"\n" + b"".join(requests)
    )


def encode(request: Request, task: Task = "all") -> bytes:
    return _line(_message(request, task))


def encode_probe() -> bytes:
    return _line(_message(Request(_PROBE_MODEL), "probe"))


def _message(request: Request, task: str) -> dict[str, object]:
    script = request.script
    if script:
        files = {name: content.decode("latin-1") for name, content in script.files}
        return {"task": "script", "name": script.name, "files": files}
    content = request.content or write_inp(request.model).encode(errors="surrogateescape")
    return {
        "task": "fit" if request.malformed else task,  # it may refuse in `load` or in `fit`
        "content": content.decode("latin-1"),  # which carries any bytes through JSON
        "horizon": horizon(request.model),
    }


def _line(message: dict[str, object]) -> bytes:
    return msgspec.json.encode(message) + b"\n"


def read_probe(reply: protocol.DriverReply) -> Probe | Fit:
    """What the package shows of itself or, where its own code fails, a fit that says how."""
    answer = _read_answer(reply)
    failure = answer.load.failure
    if failure:
        return _died(failure)
    if not answer.probe.value:
        return Fit("crash", f"the package cannot fit a small model: {answer.probe.failure}")
    step = answer.probe
    said = [answer.probe.value.said, *step.warnings, *step.library_warnings, *step.printed]
    return replace(answer.probe.value, said="\n".join(filter(None, said)))


def read_lines(reply: protocol.DriverReply) -> tuple[tuple[str, int], ...]:
    return _read_answer(reply).lines


def read_calls(reply: protocol.DriverReply, model: Model) -> tuple[Fit, PackageCalls]:
    """A death after the fit is the failure of its own step, and leaves the fit standing."""
    answer = _read_answer(reply)
    calls = PackageCalls(**{name: getattr(answer, name) for name in STEPS})
    result = calls.fit.value
    if result:
        fit = (
            _fitted(result, model) if model.data else Fit("invalid", "a malformed file was fitted")
        )
    else:
        failure = calls.load.failure or calls.fit.failure
        assert failure
        if failure.fatal:
            fit = _died(failure)
        else:
            fit = Fit("refused", str(failure), ifault=answer.ifault or None)
    return replace(fit, outputs=outputs(fit, calls, model), cpu_seconds=reply.cpu_seconds), calls


def read_script(reply: protocol.DriverReply) -> Fit:
    answer = _read_answer(reply)
    failure = answer.load.failure or answer.script.failure
    if failure and failure.fatal:
        return replace(_died(failure), cpu_seconds=reply.cpu_seconds)
    fit = _raised(failure) if failure else Fit("observed", outputs={SCRIPT_FAILURE: "none"})
    values = {OBSERVED + name: value for name, value in (answer.script.value or {}).items()}
    for name, outcome in answer.script.checks.items():
        values[NAMED_CHECK + name] = str(outcome or "passed")
    whole = fit.outputs | values | messages([("package", answer.script)])
    return replace(fit, outputs=whole, cpu_seconds=reply.cpu_seconds)


def _raised(failure: Failure) -> Fit:
    """Its mark is the exception's class, with the statement if the script itself raised it.

    The words may hold numbers, and the function that raised it may be renamed.
    """
    statement = f" at `{_first_line(failure.statement)}`" if failure.statement else ""
    function = f" in {failure.function}" if failure.function else ""
    words = f": {failure.message}" if failure.message else ""
    mark = failure.kind if failure.function else failure.kind + statement
    said: dict[str, Output] = {SCRIPT_FAILURE: mark, "package.exception": str(failure)}
    return Fit("raised", failure.kind + function + statement + words, outputs=said)


def _first_line(statement: str) -> str:
    """In one spelling, since versions of Python write different brackets and quotes."""
    with contextlib.suppress(SyntaxError):  # it may use the syntax of a Python newer than ours
        statement = ast.unparse(ast.parse(statement))
    return statement.partition("\n")[0].replace('"', "'")


def _died(failure: Failure) -> Fit:
    return Fit("timeout" if failure.kind == "timeout" else "crash", failure.message)


def _read_answer(reply: protocol.DriverReply) -> _Answer:
    try:
        answer = _decode_answer(reply.answer)
    except msgspec.DecodeError as error:
        return _Answer(Step(failure=Failure("crash", f"the package garbled its answer: {error}")))
    if answer.import_failure:
        message = f"the package cannot be imported: {answer.import_failure}"
        return _Answer(Step(failure=Failure("crash", message)))
    if not answer.running:
        return answer
    death = protocol.read_death(reply)
    return replace(answer, **{answer.running: Step(failure=Failure(death.status, death.message))})


def _fitted(result: Result, model: Model) -> Fit:
    free = len(model.seeds())
    if len(result.estimates) != free:
        return Fit("invalid", f"{len(result.estimates)} estimates for {free} free parameters")
    if not free and math.isfinite(result.loglik):
        return Fit("nothing_free", placeholder_loglik=result.loglik)
    # 0 stands for a termcode that was not recorded.
    fit = Fit("ok", termcode=result.termcode or None, iterations=result.niter)
    method = _se_method(result.se_method)
    vectors = {"estimates": result.estimates, "residuals": result.residuals}
    if not result.se_method.startswith("none"):
        vectors |= {"std_errors": result.std_errors, "covariance": result.covariance}
    scalars = {"loglik": result.loglik, "sigma2": result.sigma2, "gnorm": result.gnorm or 0.0}
    broken = [name for name, value in scalars.items() if not math.isfinite(value)]
    broken += [name for name, values in vectors.items() if not all(map(math.isfinite, values))]
    if broken:
        message = f"termcode {fit.termcode}, but not finite: {', '.join(broken)}"
        return replace(fit, status="invalid", message=message)
    return replace(
        fit,
        gradient_norm=result.gnorm,
        scaled_gradient=_finite(result.sgrad),
        loglik=result.loglik,
        sigma2=result.sigma2,
        aic=_finite(result.aic),
        bic=_finite(result.bic),
        se_method=method,
        parameters=model.parameter_names(),
        **vectors,
    )


def _se_method(label: str) -> int:
    """The core's code for the package's words. A release without words used BFGS."""
    if label == "fdhess":
        return FINITE_DIFFERENCES
    reason = 2 if "boundary" in label else 3 if "positive definite" in label else 0
    return reason + 2 if reason and label.startswith("none") else reason


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None
