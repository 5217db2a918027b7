"""The protocol of harness/drivers/driver.c: requests as doubles, answers as lines of JSON."""

import math
import signal
import sys
from array import array
from collections.abc import Sequence
from typing import get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from harness.formats import out
from harness.subjects.hangs import GIVEN_UP
from harness.subjects.sanitizer import LeakSites, sanitizer_crash
from harness.values.build import Build
from harness.values.fit import FIELDS, LEAKS, Fit, Request, Rounding, Settings
from harness.values.model import OPERATORS, Coefficient, InputKind, Model

FIT, PROBE, WORKLOAD, IN_TURN = range(4)
_INPUT_KINDS = get_args(InputKind)
_UNSET = -1
_NO_STANDARD_ERRORS = (4, 5)
_SIGALRM = 14  # on Linux, where the driver runs
_LAST_WORDS = 300
_NEEDED = ("ifault", "npar", "params", "loglik", "sigma2", "nresiduals", "residuals")
# The fields of the engine's result that a sound fit has under names of its own.
_NAMES = {
    "params": "estimates",
    "cov_matrix": "covariance",
    "gnorm": "gradient_norm",
    "sgrad": "scaled_gradient",
} | {name: name for name in ("loglik", "sigma2", "aic", "bic", "std_errors", "residuals")}

Number = float | str  # nan, inf and -inf are words
Values = dict[str, Number | tuple[Number, ...]]


class Answer(Struct):
    """What the driver says of one request that did not crash."""

    defaults: dict[str, Number]
    macheps: Number
    gradtol: Number
    steptol: Number
    unsupported: str = ""
    fields: str = ""
    ifault: int = 0
    refusal: str = ""
    log: str = ""
    values: Values = {}
    leaked: int | None = None  # blocks, which only the sanitizer counts
    leak_stacks: str = ""  # a line for each of those blocks
    # Only a probe has these.
    cpuinfo: str = ""
    word_bits: int = 0
    measured_macheps: Number = 0.0
    fused: bool = False
    compiler: str = ""
    gsl: str = ""
    libc: str = ""


class DriverReply(Struct):
    """How one request ended."""

    index: int
    signal: int
    exit_code: int
    cpu_seconds: float
    last_words: str
    answer: msgspec.Raw = msgspec.Raw()
    was_run: bool = True

    @property
    def timed_out(self) -> bool:
        return self.signal == _SIGALRM


def not_run(index: int) -> DriverReply:
    return DriverReply(index, _SIGALRM, 0, 0.0, "", msgspec.Raw(b"{}"), was_run=False)


class _Turns(Struct):
    turns: list[msgspec.Raw] = []


decode_reply = msgspec.json.Decoder(DriverReply).decode
_decode_answer = msgspec.json.Decoder(Answer).decode
_decode_turns = msgspec.json.Decoder(_Turns).decode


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


def encode_in_turn(requests: Sequence[bytes]) -> bytes:
    nested = b"".join(requests)
    return array("d", (2 + len(nested) // 8, IN_TURN, len(requests))).tobytes() + nested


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


def read_answer(reply: DriverReply) -> Answer | Fit:
    """The driver's answer or, where the engine gave none, a fit that says why."""
    if reply.timed_out or not reply.answer:
        return read_death(reply)
    try:
        return _decode_answer(reply.answer)
    except msgspec.DecodeError:
        return Fit("crash", "the engine garbled its answer")


def read_death(reply: DriverReply) -> Fit:
    if not reply.was_run:
        return GIVEN_UP
    if reply.timed_out:
        return Fit("timeout", "no answer within the time limit")
    reported = sanitizer_crash(reply.last_words)
    if reported:
        return reported
    own_words = reply.last_words.partition("qemu: uncaught target signal")[0]
    words = " ".join(own_words[-_LAST_WORDS:].split())
    how = ending(reply.signal, reply.exit_code)
    return Fit("crash", f"{how}: {words}" if words else how)


def ending(sent: int, exit_code: int) -> str:
    return (signal.strsignal(sent) if 0 < sent < signal.NSIG else None) or f"exit({exit_code})"


def finite(number: Number) -> float:
    """A setting that is not finite stands as the largest number, which JSON can hold."""
    return sys.float_info.max if isinstance(number, str) else number


def read_fit(reply: DriverReply, request: Request, sites: LeakSites | None = None) -> Fit:
    answer = read_answer(reply)
    if isinstance(answer, Fit):
        return answer
    fit = Fit(
        "ok",
        macheps=finite(answer.macheps),
        gradtol=finite(answer.gradtol),
        steptol=finite(answer.steptol),
        defaults={name: finite(value) for name, value in answer.defaults.items()},
        outputs={FIELDS: answer.fields} if answer.fields else {},
        leaked_blocks=answer.leaked,
        cpu_seconds=reply.cpu_seconds,
    )
    if sites and answer.leak_stacks:
        fit = replace(fit, outputs=fit.outputs | {LEAKS: sites.listed(answer.leak_stacks)})
    lost = [name for name in _NEEDED if name not in answer.fields.split()]
    lacking = answer.unsupported or (lost and f"the field {', '.join(lost)} in its result")
    if lacking:
        return replace(fit, status="unsupported", message=f"this engine lacks {lacking}")
    if answer.ifault:
        return replace(fit, status="refused", ifault=answer.ifault, message=answer.refusal)
    values = {name: value for name, value in answer.values.items() if name not in ("", "ifault")}
    fit = _with_values(fit, values, answer.log, request)
    rest = {f"fit.{name}": v if isinstance(v, tuple) else (v,) for name, v in values.items()}
    return replace(fit, outputs=fit.outputs | rest)


def read_turns(reply: DriverReply, requests: Sequence[Request]) -> list[Fit]:
    """Where the process died, the last of these is its death."""
    turns = _decode_turns(reply.answer).turns
    ended = replace(reply, signal=0, exit_code=0)
    answered = zip(turns, requests, strict=False)
    fits = [read_fit(replace(ended, answer=turn), request) for turn, request in answered]
    return fits if len(fits) == len(requests) else [*fits, read_death(reply)]


def _with_values(fit: Fit, values: Values, log: str, request: Request) -> Fit:
    """Takes out of `values` what it gives a name, so that the rest is compared as it came."""
    free = len(request.model.seeds())
    if values["npar"] != free:
        message = f"{values['npar']:.0f} estimates for {free} free parameters"
        return replace(fit, status="invalid", message=message)
    if not free and _is_finite(values["loglik"]):
        return replace(fit, status="nothing_free", placeholder_loglik=values.pop("loglik"))
    # Releases before 0.1.10 only print how the search ended.
    announced = out.read_termcode(log)
    iterations, gradient = out.read_stop(log)
    if gradient and "gnorm" not in values:
        values["gnorm"] = gradient.value if math.isfinite(gradient.value) else "nan"
    termcode = _as_code(values.pop("termcode", announced))
    steps = _as_code(values.pop("niter", iterations))
    method = _as_code(values.pop("se_method", 0))
    trace = tuple(filter(math.isfinite, out.read_trace(log))) if request.settings.trace else ()
    fit = replace(fit, termcode=termcode, announced=announced, iterations=steps, trace=trace)
    absent = ("std_errors", "cov_matrix") if method in _NO_STANDARD_ERRORS else ()
    named = [name for name in _NAMES if name in values and name not in absent]
    broken = [name for name in named if not _is_finite(values[name])]
    grave = [_NAMES[name] for name in broken if name not in ("aic", "bic", "sgrad")]
    if grave:
        values["se_method"] = float(method or 0)
        message = f"termcode {termcode}, but not finite: {', '.join(grave)}"
        return replace(fit, status="invalid", message=message)
    sound = {_NAMES[name]: values.pop(name) for name in named if name not in broken}
    return replace(fit, se_method=method, parameters=request.model.parameter_names(), **sound)


def _is_finite(value: Number | tuple[Number, ...]) -> bool:
    return str not in map(type, value if isinstance(value, tuple) else (value,))


def _as_code(value: object) -> int | None:
    """The driver sends every number as a double, or as a word such as `nan`."""
    return int(value) if isinstance(value, float | int) else None
