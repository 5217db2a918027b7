"""The protocol of builds/driver.c: requests as doubles, answers as lines of JSON."""

import math
import signal
from array import array
from typing import cast, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from harness.formats import out
from harness.values.build import Build
from harness.values.fit import Fit, Request, Rounding, Settings
from harness.values.model import OPERATORS, Coefficient, InputKind, Model

FIT, PROBE, WORKLOAD = range(3)
_INPUT_KINDS = get_args(InputKind)
_UNSET = -1
_NO_STANDARD_ERRORS = (4, 5)
_SIGALRM = 14  # on Linux, where the driver runs

Numbers = tuple[float | None, ...]  # null stands for NaN and infinity


class Answer(Struct):
    defaults: dict[str, float | None]
    macheps: float | None
    gradtol: float | None
    steptol: float | None
    unsupported: str = ""
    ifault: int = 0
    refusal: str = ""
    log: str = ""
    scalars: dict[str, float | None] = {}
    estimates: Numbers = ()
    std_errors: Numbers = ()
    covariance: Numbers = ()
    residuals: Numbers = ()
    # Only a probe has these.
    cpuinfo: str = ""
    word_bits: int = 0
    measured_macheps: float | None = None
    fused: bool = False
    compiler: str = ""
    gsl: str = ""
    libc: str = ""


class Reply(Struct):
    index: int
    signal: int
    exit_code: int
    cpu_seconds: float
    last_words: str
    answer: msgspec.Raw = msgspec.Raw()


decode_reply = msgspec.json.Decoder(Reply).decode
_decode_answer = msgspec.json.Decoder(Answer).decode


def encode(task: int, build: Build, settings: Settings, model: Model | None = None) -> bytes:
    def first(*choices: float | None) -> float:
        return next((choice for choice in choices if choice is not None), _UNSET)

    numbers = array("d", (0, task, get_args(Rounding).index(settings.rounding), settings.trace))
    numbers.extend(
        (
            build.tolerances == "measured",
            first(settings.macheps, build.macheps),
            first(settings.gradtol, build.gradtol),
            first(settings.steptol, build.steptol),
            first(settings.max_iterations),
            settings.likelihood == "exact" if settings.likelihood else _UNSET,
            first(settings.invertible),
            settings.hessian == "bfgs" if settings.hessian else _UNSET,
        )
    )
    if model:
        numbers.fromlist(_model_numbers(model))
    numbers[0] = len(numbers) - 1
    return numbers.tobytes()


def _model_numbers(model: Model) -> list[float]:
    def polynomial(coefficients: tuple[Coefficient, ...]) -> list[float]:
        return [len(coefficients), *(number for c in coefficients for number in (c.value, c.free))]

    numbers = [len(model.data), *model.data, model.period, not model.dated]
    numbers += (model.first_period, model.first_year, model.box_cox, model.scale)
    numbers += (model.differences, model.yearly_differences, model.mean.value, model.mean.free)
    numbers += (len(model.yearly_factors), *model.yearly_factors, len(model.inputs))
    for entry in model.inputs:
        numbers += (_INPUT_KINDS.index(entry.kind), entry.at, entry.harmonic)
        numbers += (*polynomial(entry.omega), *polynomial(entry.delta), *entry.values)
    for operator in OPERATORS:
        numbers.append(len(model.factors(operator)))
        for factor in model.factors(operator):
            numbers += [factor.frequency] if operator.startswith("fixed") else []
            numbers += polynomial(factor.coefficients)
    return numbers


def read_answer(reply: Reply) -> Answer | Fit:
    """The driver's answer or, where the engine gave none, a fit that says why."""
    if reply.signal == _SIGALRM:
        return Fit("timeout", "no answer within the time limit")
    if reply.answer:
        try:
            return _decode_answer(reply.answer)
        except msgspec.DecodeError:
            return Fit("crash", "the engine garbled its answer")
    known = 0 < reply.signal < signal.NSIG
    how = signal.strsignal(reply.signal) if known else f"exit({reply.exit_code})"
    words = " ".join(reply.last_words.split())
    return Fit("crash", f"{how}: {words}" if words else f"{how}")


def read_fit(reply: Reply, request: Request) -> Fit:
    if isinstance(answer := read_answer(reply), Fit):
        return answer
    fit = Fit(
        "ok",
        macheps=answer.macheps,
        gradtol=answer.gradtol,
        steptol=answer.steptol,
        defaults={name: value for name, value in answer.defaults.items() if value is not None},
        cpu_seconds=reply.cpu_seconds,
    )
    if answer.unsupported:
        return replace(fit, status="unsupported", message=f"this engine lacks {answer.unsupported}")
    if answer.ifault:
        return replace(fit, status="refused", ifault=answer.ifault, message=answer.refusal)
    free = len(request.model.seeds())
    if len(answer.estimates) != free:
        message = f"{len(answer.estimates)} estimates for {free} free parameters"
        return replace(fit, status="invalid", message=message)
    if not free:
        return replace(fit, status="nothing_free", placeholder_loglik=answer.scalars["loglik"])
    return _searched(fit, answer, request.settings.trace)


def _searched(fit: Fit, answer: Answer, tracing: bool) -> Fit:
    # Releases before 0.1.10 only print how the search ended.
    announced = out.read_termcode(answer.log)
    iterations, gradient = out.read_stop(answer.log)
    printed = gradient.value if gradient and math.isfinite(gradient.value) else None
    scalars = {"termcode": announced, "niter": iterations, "gnorm": printed, "se_method": 0}
    scalars |= answer.scalars
    termcode, steps, method = (
        None if scalars[name] is None else int(cast(float, scalars[name]))
        for name in ("termcode", "niter", "se_method")
    )
    trace = tuple(filter(math.isfinite, out.read_trace(answer.log))) if tracing else ()
    fit = replace(fit, termcode=termcode, announced=announced, iterations=steps, trace=trace)
    vectors = {"estimates": answer.estimates, "residuals": answer.residuals}
    if method not in _NO_STANDARD_ERRORS:
        vectors |= {"std_errors": answer.std_errors, "covariance": answer.covariance}
    broken = [name for name in ("loglik", "sigma2", "gnorm") if scalars[name] is None]
    broken += [name for name, values in vectors.items() if None in values]
    if broken:
        message = f"termcode {termcode}, but not finite: {', '.join(broken)}"
        return replace(fit, status="invalid", message=message)
    return replace(
        fit,
        gradient_norm=scalars["gnorm"],
        scaled_gradient=scalars.get("sgrad"),
        loglik=scalars["loglik"],
        sigma2=scalars["sigma2"],
        aic=scalars.get("aic"),
        bic=scalars.get("bic"),
        se_method=method,
        **vectors,
    )
