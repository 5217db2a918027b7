"""All that the engine returns is compared."""

import pytest

from tests.support import after_fitting, cli, write_engine


def when_nothing_is_free(statement):
    return (
        "fue_api.c",
        "if (npar == 0) {\n        result",
        f"if (npar == 0) {{ {statement} result",
    )


@pytest.mark.parametrize(
    ("case", "edit", "quantity"),
    [
        (
            "unidentified_at_the_optimum",
            ("internal/fdhess_se.c", "dev[i] = NAN", "dev[i] = 0.001"),
            "std_errors",
        ),
        ("nothing_free", when_nothing_is_free("result->sigma2 = -1;"), "sigma2"),
        ("nothing_free", when_nothing_is_free("result->aic = 1e6;"), "aic"),
        ("nothing_free", when_nothing_is_free("result->residuals[0] = 99;"), "residuals"),
        ("constant", after_fitting("result->params[0] += 1;"), "params"),
        ("constant", after_fitting("result->loglik = NAN;"), "loglik"),
        ("explosive_seed", ("fue_api.c", "AR has a unit root", "all is well"), "status"),
        ("a2", ("internal/qnewtopt.c", "GRADIENT STOPPING", "SOME STOPPING"), "announced"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_whatever_the_status(engine, case, edit, quantity):
    done = cli("run", case, "-b", "x87", "--no-file", "--json", "--engine", engine(edit), code=1)
    (result,) = done.json["results"]
    assert result["verdict"] == "regression"
    assert quantity in result["differences"][0]["quantity"]


@pytest.mark.parametrize(
    ("old", "new"), [("sgrad", "slope"), ("loglik", "logl"), ("cov_matrix", "vcov")]
)
def test_a_renamed_field_is_one_finding(workspace, tmp_path, old, new):
    folder = write_engine(tmp_path / "renamed")
    for file in folder.glob("csrc/fue_api.*"):
        form = "{};" if file.suffix == ".h" else "->{}"
        file.write_text(file.read_text().replace(form.format(old), form.format(new)))
    done = cli("run", "-b", "x87", "--json", "--engine", folder, cwd=workspace, code=1)
    found = [
        [(d["kind"], d["expected"], d["observed"]) for d in r["differences"]]
        for r in done.json["results"]
    ]
    assert found == [[("interface", old, new)]] * 3
