"""Random models, and their shrinking."""

from itertools import islice
from typing import get_args

import pytest

from harness.formats.inp import read_inp
from harness.formats.inp_writer import write_inp
from harness.oracle.identification import defects
from harness.search.edge_models import draw_any
from harness.search.minimise import shrink
from harness.search.random_models import draw
from harness.search.simpler_models import simpler_models
from harness.values.fit import Request
from harness.values.model import OPERATORS, InputKind
from tests.support import when_fitting


@pytest.fixture(scope="module")
def models():
    return [draw(0, number) for number in range(400)]


def reread(model):
    return read_inp(write_inp(model).encode(), "drawn.inp").model


def test_a_draw_depends_on_its_seed_and_number_alone(models):
    assert draw(0, 17) == models[17] != draw(1, 17)
    assert len({model.data for model in models}) == len(models)


def test_every_model_is_a_file(models):
    assert list(map(reread, models)) == models


def test_the_whole_grammar_is_drawn(models):
    inputs = [entry for model in models for entry in model.inputs]
    assert {entry.kind for entry in inputs} == set(get_args(InputKind))
    assert {(len(e.omega), len(e.delta)) for e in inputs} >= {(1, 0), (2, 1), (3, 0), (1, 2)}
    for operator in OPERATORS:
        factors = [factor for model in models for factor in model.factors(operator)]
        assert {c.free for factor in factors for c in factor.coefficients} == {True, False}
    for field in ("period", "box_cox", "scale", "differences", "yearly_factors"):
        assert len({getattr(model, field) for model in models}) >= 3
    assert {(m.dated, m.yearly_differences) for m in models} >= {(False, 0), (True, 1)}
    assert {len(model.data) % 13 for model in models} == set(range(13))


def test_the_data_follow_the_model(models, fit_on):
    """Seeds are mostly near the truth, so the estimates must be near the seeds."""
    fits = fit_on("sse2", list(map(Request, models[:150])))
    gaps = [
        abs(estimate - seed) / error
        for model, fit in zip(models, fits, strict=False)
        if fit.converged
        for name, seed, estimate, error in zip(
            model.parameter_names(), model.seeds(), fit.estimates, fit.std_errors, strict=False
        )
        if name.startswith(OPERATORS) and abs(seed) > 0.5
    ]
    assert sum(fit.converged for fit in fits) > 110
    assert sorted(gaps)[len(gaps) // 2] < 2


def test_every_candidate_is_a_sound_file(models):
    for model in models[:12]:
        for simpler in islice(simpler_models(model), 0, None, 7):
            assert reread(simpler) == simpler != model
            assert not defects(simpler)


def test_a_fault_of_one_length_in_13_is_found_and_shrunk(models, fit_on, engine):
    file, anchor, planted = when_fitting(5, "abort();")
    broken = str(engine((file, anchor, planted.replace("nobs ==", "nobs % 13 =="))))

    def aborts(candidates):
        fits = fit_on("sse2", list(map(Request, candidates)), broken)
        return ["Abort" in fit.message for fit in fits]

    found = [model for model, bad in zip(models, aborts(models[:100]), strict=False) if bad]
    largest = max(found, key=lambda model: len(model.data) * len(model.seeds()))
    assert len(largest.data) > 100
    small = shrink(largest, simpler_models, aborts)
    assert (len(small.data), len(small.seeds())) == (18, 0)
    assert all(float(f"{value:.2g}") == value for value in small.data)


def test_the_edge_kinds_are_drawn_among_the_others():
    models = [draw_any(0, number) for number in range(50)]
    assert models[:4] == [draw(0, number) for number in range(4)]
    assert list(map(reread, models)) == models
    assert not any(map(defects, models))
    edges = models[4::5]
    assert any(m.ar and (m.ar, m.yearly_ar) == (m.ma, m.yearly_ma) for m in edges)
    assert any(entry.at >= len(m.data) for m in edges for entry in m.inputs)
    assert any(m.period == 12 and (m.first_period + len(m.data) - 1) % 12 == 3 for m in edges)
    assert any(m.box_cox == 0.5 and min(m.data) == 0 for m in edges)
    assert any(f.coefficients[0].value > 1 for m in edges for f in m.yearly_ma)
