"""An engine that runs in the test's process, and has whichever faults its source lists.

Its sound answers are the real engine's, from the shipped baselines, so the real oracle judges them.
"""

import json
import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from msgspec.structs import replace

from harness.bank.cases import Bank
from harness.oracle import arma
from harness.oracle.likelihood import Likelihood
from harness.oracle.noise import ENGINE, Noise
from harness.subjects.hangs import GIVEN_UP
from harness.subjects.subject import Pace, Progress, Subject
from harness.suite.stored import load_baselines
from harness.toolchain.source import Source
from harness.values.build import Arithmetic, Provenance
from harness.values.fit import REPORT, Fit
from tests.support import CHECKOUT

CASES = [
    Bank(CHECKOUT).one(name)
    for name in (
        "ordinary/annual",
        "features/ma_flipped",
        "features/box_cox_square",
        "package/drift",
    )
]
EVERY_CASE = -1
# A fault is a name and the case that it shows in. These names are also the checks that they fail.
WRONG = ("fit.loglik", "fit.residuals", "fit.criteria")
LOSSES = ("crash", "hang", "unsupported", "lower")
CHANGES = ("iterations", "subtle", "reworded")  # which no oracle can object to
COMMENT = "comment"  # changes the source, and no answer
IN_PYTHON = ("fit.criteria",)  # so only the package has it
RELEASE = frozenset({("leak", EVERY_CASE), ("rounded_pi", EVERY_CASE), ("fit.loglik", 0)})


def source_with(faults):
    core, python = ([f for f in sorted(faults) if (f[0] in IN_PYTHON) == p] for p in (False, True))
    files = {"fue_api.c": json.dumps(core).encode()}
    return Source("toy", files, {"setup.py": json.dumps(python).encode()})


def showing(faults, number, build):
    """The names of the faults that one result has."""
    names = {name for name, case in faults if case in (number, EVERY_CASE)} - {COMMENT}
    if build != "wheel":
        names -= set(IN_PYTHON)
    return frozenset(names if build == "sanitized" else names - {"leak"})


@cache
def answer(number, names, counts_leaks, machine):
    if "crash" in names:
        return Fit("crash", "Segmentation fault")
    if "hang" in names:
        return Fit("timeout", "no answer within the time limit")
    if "unsupported" in names:
        return Fit("unsupported", "this engine lacks a feature")
    model, fit = CASES[number].model, _real_fits()[number]
    if "lower" in names:
        fit = replace(fit, estimates=tuple(0.9 * x for x in fit.estimates), termcode=4, se_method=0)
    conventions = ENGINE
    if "rounded_pi" not in names:
        conventions = ENGINE._replace(log_two_pi=math.log(2 * math.pi))
    fitted = model.seeded(fit.estimates)
    (loglik,), (variance,) = Likelihood(model, conventions).evaluate(np.array([fit.estimates]))
    loglik = float(loglik) + 0.01 * ("fit.loglik" in names)
    residuals = arma.expected_innovations(*arma.operators(fitted), Noise(fitted, ENGINE).at(fitted))
    free = len(fit.estimates)
    return replace(
        fit,
        loglik=loglik,
        sigma2=float(variance),
        aic=2 * free - 2 * loglik + ("fit.criteria" in names),
        bic=math.log(len(residuals)) * free - 2 * loglik,
        residuals=tuple((-residuals if "fit.residuals" in names else residuals).tolist()),
        iterations=fit.iterations + ("iterations" in names),
        # Both are beyond the tolerance on one platform, and within that on another.
        gradient_norm=fit.gradient_norm + 1e-8 * machine + 1e-7 * ("subtle" in names),
        outputs=fit.outputs
        | {REPORT: "A report\n" + ("Mean" if "reworded" in names else "Average")},
        leaked_blocks=10 * ("leak" in names) if counts_leaks else None,
    )


@cache
def _real_fits():
    baselines = load_baselines(CHECKOUT, "sse2")
    return [baselines[case.name].fit for case in CASES]


def number_of(case):
    return next(n for n, known in enumerate(CASES) if known.model.data == case.model.data)


@dataclass(frozen=True)
class Toy(Subject):
    faults: list
    machine: int
    nudges = 0

    def supports(self, request):
        return request.settings.rounding == "nearest"

    def answer(self, requests, advance):
        numbers = map(number_of, requests)
        counts_leaks = self.name == "sanitized"
        fits = []
        for number in numbers:
            fit = answer(
                number, showing(self.faults, number, self.name), counts_leaks, self.machine
            )
            # Like the real driver, though sooner, it gives up on an engine that always hangs.
            has_given_up = fits and ["hang", EVERY_CASE] in self.faults
            fits.append(GIVEN_UP if has_given_up else fit)
        return fits


class ToyFactory:
    progress = Progress()
    pace = Pace(1, 60.0, progress)
    machine = 0

    def subject(self, source, build, fresh=False):
        faults = json.loads(source.files["fue_api.c"]) + json.loads(source.package["setup.py"])
        made = Provenance(
            build=build.name,
            engine=source.label,
            engine_sha256=source.digest_for(build),
            binary_sha256="",
            backend="host",
            target="toy",
            libc="",
            cpu=f"machine {self.machine}",
            arithmetic=Arithmetic(64, 0.0),
        )
        return Toy(made, self.pace, faults, self.machine)
