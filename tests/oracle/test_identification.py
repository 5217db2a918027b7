import re

import numpy as np
import pytest
from msgspec.structs import replace

from harness.bank.cases import input_files, load_file
from harness.oracle.identification import defects
from harness.values.model import Coefficient, Factor, Input, Model
from tests.support import ROOT, SHARED, needs_shared

NOISE = Model(tuple(np.random.default_rng(0).standard_normal(60).tolist()), 12)
FREE, HELD = Coefficient(0.0), Coefficient(0.0, free=False)
FIRST_ORDER = (Factor((Coefficient(0.1),)),)
LINE = tuple(7.3 + 0.1 * t for t in range(60))


def named(model):
    return [
        (text.partition(":")[0], *re.findall(r"\bmu\b|\w+\d\.\d+", text)) for text in defects(model)
    ]


@pytest.mark.parametrize(
    ("changes", "groups"),
    [
        ({"inputs": (Input("sin", harmonic=6.0),)}, ["omega1.0"]),
        ({"inputs": (Input("cos", harmonic=1.0),), "yearly_factors": (1,)}, ["omega1.0"]),
        ({"inputs": (Input("cos", harmonic=6.0), Input("alter"))}, ["omega1.0 omega2.0"]),
        ({"inputs": (Input("impulse", (FREE, FREE), at=59),)}, ["omega1.1"]),
        ({"inputs": (Input("step", (HELD,), (FREE,), at=9),)}, ["delta1.1"]),
        (
            {"inputs": (Input("step", (FREE, FREE), (FREE,), at=58),)},
            ["omega1.1 delta1.1"],
        ),
        (
            {
                "inputs": (
                    Input("step", at=9),
                    Input("step", at=10),
                    Input("impulse", at=9),
                    Input("step"),
                ),
                "mean": FREE,
            },
            ["omega1.0 omega2.0 omega3.0", "omega4.0 mu"],
        ),
        ({"yearly_ma": FIRST_ORDER, "data": NOISE.data[:12]}, ["yearly_ma1.1"]),
        ({"ar": FIRST_ORDER * 2, "mean": FREE, "data": NOISE.data[:2]}, ["ar1.1 ar2.1 mu"]),
        # A seed of 0 for ω hides δ only at the start.
        ({"inputs": (Input("step", (FREE, FREE), (FREE, FREE), at=9),)}, []),
        (
            {"inputs": (Input("regressor", values=tuple(1e-30 * x for x in LINE)),), "mean": FREE},
            [],
        ),
    ],
)
def test_it_names_what_the_data_cannot_decide(changes, groups):
    assert named(replace(NOISE, **changes)) == [("not identified", *g.split()) for g in groups]


@pytest.mark.parametrize(
    ("changes", "names"),
    [
        ({"differences": 1, "mean": FREE}, ["mu"]),
        ({"differences": 2, "ma": FIRST_ORDER}, []),
        ({"differences": 1, "ar": FIRST_ORDER}, ["ar1.1"]),
        ({"inputs": (Input("trend"), Input("step", at=9)), "mean": FREE}, ["omega1.0", "mu"]),
    ],
)
def test_an_exact_fit_has_no_maximum(changes, names):
    exact = Model(LINE, **changes)
    assert named(exact) == [("no maximum", *names)]
    assert named(replace(exact, data=(LINE[0] + 1e-9, *LINE[1:]))) == []


def flagged(folder):
    files = (file for file in input_files(folder) if file.parent.name != "refused")
    return {file.stem for file in files if defects(load_file(file).model)}


def test_it_flags_only_the_cases_that_were_made_so():
    made_so = {"constant", "unidentified", "unidentified_first", "unidentified_at_the_optimum"}
    assert flagged(ROOT / "series") == made_so


@needs_shared
def test_real_models_are_sound():
    assert flagged(SHARED / "inputs" / "real") == set()
