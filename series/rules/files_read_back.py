"""Every model file that the package writes reads back as that model, with its forecasts."""

import copy
from functools import cache, partial
from pathlib import Path

import fue
import numpy as np
from _answers import differences, flattened, require_none
from _calls import public_calls, quiet, usual_answers
from _table import COUNT, HORIZON, Samples

THIRD = 1 / 3  # no number of decimals holds it
SHARE_OF_ERROR = 0.01  # of a forecast's standard error, by which rounded estimates may move it


def variants():
    """By name, the samples that differ from the table's."""
    data, regressor = Samples()["data"], Samples()["regressor"]
    yield "the usual model", {}
    yield "a free mean", {"estimate_mu": True}
    yield "a regressor with many digits", {"regressor": THIRD * regressor}
    yield "data with many digits", {"data": THIRD * data}
    for name in ("mu", "boxlam", "effect", "refactor", "FixedFreqFactor.freq"):
        yield f"a fixed {name} with many digits", {name: THIRD}
    yield (
        "fixed factors with many digits",
        {"ma": [[THIRD]], "ar_s": [[THIRD]], "coef": -THIRD, "ma_free": [[False]]},
    )
    yield "a yearly MA factor", {"ma_s": [[THIRD]], "ma_s_free": [[False]]}
    yield "an MA factor of fixed frequency", {"ma_f": [fue.FixedFreqFactor(1, -THIRD, False)]}
    transfer = {"delta": [THIRD, -THIRD], "delta_free": [False, False]}
    yield "a transfer function", transfer | {"omega": [4.0, THIRD], "omega_free": [True, False]}
    yield "a yearly difference", {"d": 0, "D": 1}
    yield "a factor of the yearly difference", {"d": 0, "ifadf": [1, 0, 1]}
    # The writers refuse a seasonal dummy, and the usual model has a regressor.
    for kind in sorted(set(fue.Intervention.TYPES) - {"seasonal", "custom"}):
        monthly = {"freq": 12, "ifadf": [], "omega": [0.25], "omega_free": [False]}
        yield f"an input of type {kind}", monthly | {"type": kind, "harmonic": 1 + THIRD}
    for freq, period in ((1, 1), (4, 1), (4, 4), (12, 1), (12, 2), (12, 12)):
        dates = {"freq": freq, "start": (1961, period), "ifadf": []}
        yield f"a start in period {period} of {freq}", dates
    yield "an undated series", {"freq": 0, "start": (1, 1), "ifadf": []}
    yield "a name with a space", {"name": "Real GDP"}
    yield "a name that is a number", {"name": "2020", "freq": 1, "start": (1961, 1), "ifadf": []}
    for words, scale in (("1e-6", 1e-6), ("1e6", 1e6)):
        yield f"logs of data times {words}", {"data": scale * data}
        in_levels = {"data": scale * data / 100, "boxlam": 1.0, "refactor": 1.0}
        effects = {"omega": [scale / 5], "effect": scale / 50, "mu": scale / 20}
        yield (
            f"fixed effects in levels times {words}",
            in_levels | effects | {"omega_free": [False]},
        )
        yield f"free effects in levels times {words}", in_levels | effects | {"estimate_mu": True}


def checks():
    writers, readers = writers_and_readers()
    for words, replaced in variants():
        copies = cache(partial(read_back, writers, readers, replaced))
        yield f"{words} reads back", partial(is_the_same_model, copies)
        yield f"{words} keeps its forecasts", partial(has_the_same_forecasts, copies)
    for name in ("written.pre", "written.fuf"):
        copies = partial(read_back, writers, readers, {}, name)
        yield f"a file called {name} reads back", partial(is_the_same_model, copies)


def writers_and_readers():
    """A writer's file has the sections of an .inp. A reader needs only such a file."""
    calls = [call for call in public_calls() if "path" in call.parameters]
    writers, readers, samples = [], [], Samples()
    for call, arguments, answer in usual_answers(samples, calls):
        if "\n** " in answer.get("file", ""):
            writers.append(call)
        elif arguments == {"path": samples["file"]}:
            readers.append(call)
    assert writers and readers, "no call writes a model, or none reads one"
    return writers, readers


def read_back(writers, readers, replaced, name="written.inp"):
    """The fitted model, and its copy by each writer and each reader that takes the file."""
    # The format holds a regressor only over the sample.
    regressor = replaced.get("regressor", Samples()["regressor"]).copy()
    regressor[COUNT:] = 0
    samples = Samples(**{"mu": 0.0} | replaced | {"regressor": regressor, "path": name})
    copies, seen = [], set()
    with quiet():
        for writer in writers:
            writer.run(writer.arguments(samples))
            content = Path(name).read_bytes()
            if content not in seen:
                seen.add(content)
                is_for_forecasts = "horizon" in writer.parameters
                taking = [r for r in readers if is_for_forecasts or "fuf" not in r.name]
                copies += [reader.run({"path": name})[1] for reader in taking]
            Path(name).unlink()
        return samples["model"], copies


def specification(model):
    """All but the estimates, which a file may round, and what the model does not use."""
    model = copy.deepcopy(model)
    model.ar = [len(factor) for factor in model.ar]  # free in every variant
    for given in model.interventions:
        given.omega = np.where(given.omega_free, 0.0, given.omega)
        if given.type not in ("cos", "sin"):
            given.harmonic = None
        if given.type not in ("pulse", "impulse", "compimp", "step", "ramp"):
            given.at = None
        if given.data is not None:
            given.data = given.data[:COUNT]
    if model.estimate_mu:
        model.mu0 = None
    model.series.name = "_".join(model.series.name.split())  # in a file it is one field
    model.ifadf = np.flatnonzero(model.ifadf)
    if getattr(model.series, "numbering", False):  # an undated series is read with freq=1
        model.series.freq = 0
    return flattened(model)


def is_the_same_model(copies):
    model, others = copies()
    expected = specification(model)
    paths = [path for other in others for path in differences(specification(other), expected)]
    require_none(paths, "it comes back with another")


def has_the_same_forecasts(copies):
    model, others = copies()
    with quiet():
        expected = copy.deepcopy(model).forecast_fuf(HORIZON)
        for other in others:
            for given in other.interventions:
                if given.data is not None:  # a file has no future values, and the model's are 0
                    given.data = np.append(given.data[:COUNT], np.zeros(HORIZON))
            moved = abs(other.forecast_fuf(HORIZON).diff1 - expected.diff1) / expected.diff1_std
            assert np.all(moved < SHARE_OF_ERROR), "they move by more than 1% of a standard error"
