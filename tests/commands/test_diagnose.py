import pytest
from msgspec.structs import replace

from harness.formats.inp_writer import write_inp
from harness.search.seeds import rescaled
from harness.values.model import Coefficient, Factor
from tests.support import DATA, cli, model, needs_archive, series


def diagnosed(case, *options):
    return cli("diagnose", case, *options, "--json").json


def saved(folder, changed):
    (folder / "x.inp").write_text(write_inp(changed))
    return folder / "x.inp"


def test_series_a_needs_a_seed_and_the_mended_file_converges(tmp_path):
    done = diagnosed("a1", "--write", tmp_path / "a1.inp", "--html", tmp_path / "a1.html")
    assert (done["cause"], done["best_converged"]) == ("seed", True)
    assert done["best_loglik"] == pytest.approx(-50.745092, abs=1e-6)
    assert [(t["name"], t["met"]) for t in done["tests"]] == [("gradient", False), ("step", True)]
    assert done["tests"][0]["dominated_by"] == "ar1.1"
    assert done["digits"]["loglik"] >= 8
    assert (tmp_path / "a1.html").read_text().count("<svg") == 2
    for result in cli("fit", tmp_path / "a1.inp", "--json").json["results"]:
        assert result["loglik"] == pytest.approx(-50.745092, abs=1e-6)


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("e2", "none"),
        ("nothing_free", "none"),
        ("explosive_seed", "seed"),
        ("constant", "model"),
        ("shorter_than_a_year", "model"),
    ],
)
def test_causes(case, cause):
    assert diagnosed(case)["cause"] == cause


@pytest.mark.parametrize(
    ("name", "defect", "parameters"),
    [
        ("twin_steps", "not identified", "omega1.0 and omega2.0"),
        ("step_at_start", "not identified", "omega1.0"),
        ("mean_and_trend", "not identified", "omega1.0 and mu"),
        ("straight_line", "no maximum", "mu"),
    ],
)
def test_an_ill_posed_model_is_the_cause(name, defect, parameters):
    done = diagnosed(DATA / "reported" / f"{name}.inp")
    assert (done["cause"], done["remedy"]) == ("model", None)
    (symptom,) = done["symptoms"]
    assert symptom.startswith(defect)
    assert parameters in symptom


def test_a_false_convergence_is_mended():
    done = diagnosed("huge_first_objective")
    assert (done["termcode"], done["cause"]) == (1, "seed")
    assert done["best_loglik"] == pytest.approx(-85.959027, abs=1e-6)


def test_a_scale_is_the_cause_where_no_seed_helps(tmp_path):
    huge = rescaled(model("f"), 1e8)
    done = diagnosed(saved(tmp_path, huge), "--write", tmp_path / "mended.inp")
    assert done["cause"] == "scale"
    assert done["best_loglik"] == pytest.approx(diagnosed("f")["loglik"] - 70 * 18.420681, abs=0.02)
    cli("fit", tmp_path / "mended.inp", "-b", "sse2")


def test_an_over_differenced_series_shows_its_root(tmp_path):
    twice = replace(model("f"), differences=1, ma=(Factor((Coefficient(0.5),)),))
    done = diagnosed(saved(tmp_path, replace(twice, mean=Coefficient(0.0))))
    assert "ma1 has a root on the boundary" in done["symptoms"][0]


def test_a_higher_maximum_is_found_and_saved(tmp_path):
    done = diagnosed(DATA / "reported/lower_maximum.inp", "--write", tmp_path / "higher.inp")
    assert (done["cause"], done["best_converged"]) == ("seed", True)
    assert done["loglik"] == pytest.approx(-99.0175, abs=1e-4)
    assert done["best_loglik"] == pytest.approx(-97.83895, abs=1e-5)  # as statsmodels finds
    (result,) = cli("fit", tmp_path / "higher.inp", "-b", "sse2", "--json").json["results"]
    assert (result["loglik"], result["higher"]) == (pytest.approx(done["best_loglik"]), None)


def test_fit_says_that_other_starts_end_higher():
    text = cli("fit", DATA / "reported/lower_maximum.inp", "-b", "sse2").out
    assert "a higher maximum exists, from other starting values: logL -97.8389" in text
    assert "end higher for 1 file(s)" in text.splitlines()[-1]


def test_a_wrong_loglik_is_no_higher_maximum(engine):
    # The fit has a first AR coefficient below 1, and the higher maximum one of 1.6.
    edit = ("internal/drvmlest.c", "*sigma2 = pi1", "*logelf += par[1] > 1;\n*sigma2 = pi1")
    options = (DATA / "reported/lower_maximum.inp", "-b", "sse2", "--engine", engine(edit))
    assert cli("fit", *options, "--json").json["results"][0]["higher"] is None
    assert diagnosed(*options)["cause"] == "none"


def test_one_shared_root_in_twelve_is_no_reason_to_drop_a_factor():
    done = diagnosed(DATA / "reported/one_root_in_twelve.inp")
    (symptom,) = done["symptoms"]
    assert symptom.startswith("ma1 has a root on the boundary")


@pytest.mark.parametrize(
    ("ar", "advice"),
    [([(0.95,), (-0.4,)], "drop both"), ([(0.55, 0.38)], "lower the order of each by one")],
)
def test_a_simpler_model_is_advised_with_its_loglik(tmp_path, ar, advice):
    def factors(values):
        return tuple(Factor(tuple(map(Coefficient, factor))) for factor in values)

    held = Factor((Coefficient(0.95, free=False),))
    done = diagnosed(saved(tmp_path, replace(model("f"), ar=factors(ar), ma=(held,))))
    (symptom,) = (text for text in done["symptoms"] if "nearly cancel" in text)
    simpler = saved(tmp_path, replace(model("f"), ar=factors([(0.1,)])))
    (result,) = cli("fit", simpler, "-b", "sse2", "--json").json["results"]
    assert f"{advice}, for logL {result['loglik']:.6f}" in symptom


def test_more_iterations_are_tried_before_they_are_advised():
    assert (
        "With up to 5000 iterations alone, it converges"
        in diagnosed("iteration_limit")["conclusion"]
    )
    assert "iterations" not in diagnosed("a1")["conclusion"]


def test_the_input_is_never_overwritten():
    cli("diagnose", "a1", "--write", series("a1"), code=2, says="is not overwritten")


@needs_archive
def test_the_run_that_never_converged():
    done = diagnosed("Coint/R.4")
    assert done["best_loglik"] == pytest.approx(251.682958, abs=0.01)
    assert done["digits"]["loglik"] <= 1
    assert diagnosed("Coint/R.1", "-b", "x87")["cause"] == "none"
