"""How often `diagnose` and `fit` reach the best of many random starts, on random ARMA models."""

import argparse
import math
import sys
import tempfile
from pathlib import Path
from random import Random

import numpy as np

from harness.bank.workspace import SHIPPED
from harness.check.diff import REAL_GAIN
from harness.commands.diagnose.diagnosis import diagnose
from harness.errors import HarnessError
from harness.formats.inp_writer import write_inp
from harness.oracle.noise import divided
from harness.report.console import say, table
from harness.search.higher import higher_maximum
from harness.suite.session import Session, open_session
from harness.values.fit import Request
from harness.values.model import Coefficient, Factor, Model

BUILD = "sse2"
STARTS = 50
BURN_IN = 100


def stable(source: Random, order: int, largest: float) -> list[float]:
    """Coefficients from uniform partial autocorrelations. `diagnose` shares none of this code."""
    first, second = (source.uniform(-largest, largest) for _ in range(2))
    return [first] if order == 1 else [first * (1 - second), second]


def arma(source: Random) -> Model:
    """From ARMA(1,1) to ARMA(2,2), with a mean, and with the habitual seeds of 0.1."""
    ar, ma = (stable(source, source.randint(1, 2), 0.85) for _ in range(2))
    count = source.randint(50, 200) + BURN_IN
    shocks = [source.gauss(0, 1) for _ in range(count)]
    moving_average = np.convolve(shocks, [1, *np.negative(ma)])[:count]
    data = divided(moving_average, np.array([1, *np.negative(ar)]))[BURN_IN:] + source.gauss(0, 1)
    return Model(
        tuple(data.round(4).tolist()),
        ar=(Factor((Coefficient(0.1),) * len(ar)),),
        ma=(Factor((Coefficient(0.1),) * len(ma)),),
        mean=Coefficient(0.0),
    )


def random_start(source: Random, model: Model) -> Request:
    ar, ma = (stable(source, len(f.coefficients), 0.95) for f in model.ar + model.ma)
    return Request(model.seeded([*ar, *ma, float(np.mean(model.data))]))


def reached(session: Session, source: Random, path: Path) -> dict[str, bool]:
    """Whether each way ends as high as the best random start, converged there or not."""
    model, subject = arma(source), session.subject(BUILD)
    starts = [random_start(source, model) for _ in range(STARTS)]
    first, *others = subject.fit([Request(model), *starts])
    best = max(fit.loglik for fit in others if fit.loglik is not None)

    path.write_text(write_inp(model))
    diagnosis = diagnose(session, session.case(str(path)), BUILD)
    logliks = {
        "one search": first.loglik,
        "fit": (higher_maximum(subject, Request(model), first) or first).loglik,
        "diagnose": (diagnosis.best or diagnosis.original).loglik,
    }
    return {way: (loglik or -math.inf) >= best - REAL_GAIN for way, loglik in logliks.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    session = open_session(str(SHIPPED), None, "host", jobs=1)
    with session.factory, tempfile.TemporaryDirectory() as folder:
        results = [
            reached(session, Random(f"{options.seed}/{number}"), Path(folder, f"{number}.inp"))
            for number in range(options.models)
        ]
    rows = [[way, sum(result[way] for result in results)] for way in results[0]]
    table([f"{options.models} models of seed {options.seed}", f"best of {STARTS} reached"], rows)
    missed = [str(number) for number, result in enumerate(results) if not result["diagnose"]]
    say(f"Missed by diagnose: {' '.join(missed) or 'none'}")


if __name__ == "__main__":
    try:
        main()
    except HarnessError as error:
        sys.exit(str(error))
