"""The real engine against figures that were measured without this harness."""

import csv

import pytest

from harness.bank.cases import Bank, load_file
from harness.values.fit import Request
from tests.support import (
    CHECKOUT,
    DATA,
    SERIES,
    SHARED,
    cli,
    model,
    needs_archive,
    needs_shared,
    table,
)


def assert_figures(fit, row, prefix=""):
    expected = (int(row[f"{prefix}termcode"]), int(row[f"{prefix}iterations"]))
    assert (fit.termcode, fit.iterations) == expected, row
    assert f"{fit.loglik:.10f}" == row[f"{prefix}loglik"], row


def engine_input(name):
    return load_file(DATA / "engine" / f"{name}.inp").request()


@pytest.mark.parametrize("build", ["sse2", "x87"])
@pytest.mark.parametrize(
    "figures", ["box_jenkins.tsv", pytest.param("preserved_runs.tsv", marks=needs_archive)]
)
def test_the_bank(fit_on, build, figures):
    rows, bank = table(figures), Bank(CHECKOUT)
    fits = fit_on(build, [bank.one(row["case"]).request() for row in rows])
    for row, fit in zip(rows, fits, strict=True):
        assert_figures(fit, row, f"{build}_")
        if build == "x87" and "x87_parameters" in row:
            assert " ".join(f"{value:.6f}" for value in fit.estimates) == row["x87_parameters"]


def test_ordinary_files(fit_on):
    rows = table("ordinary/expected.tsv")
    fits = fit_on("sse2", [load_file(SERIES / "ordinary" / row["file"]).request() for row in rows])
    for row, fit in zip(rows, fits, strict=True):
        assert_figures(fit, row)


@needs_shared
@pytest.mark.parametrize("build", ["sse2", "x87"])
def test_real_files(fit_on, build):
    folder = SHARED / "inputs" / "real"
    rows = list(csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    fits = fit_on(build, [load_file(folder / row["file"]).request() for row in rows])
    for row, fit in zip(rows, fits, strict=True):
        if row["sse2_loglik"] == "none":
            assert (fit.status, fit.loglik) == ("nothing_free", None)
        else:
            assert_figures(fit, row, f"{build}_")


@pytest.mark.parametrize(
    ("build", "outcome"),
    [
        ("sse2-library", "termcode 2, 23 iterations, logL -57.6038617001"),
        ("drvus-1.0", "termcode 2, 25 iterations, logL -57.6037540996"),
        ("x87-O2", "termcode 2, 23 iterations, logL -57.6038617465"),
        ("fma", "termcode 2, 23 iterations, logL -57.6038617452"),
        ("aarch64", "termcode 2, 23 iterations, logL -57.6038617452"),
        ("clang", "termcode 2, 23 iterations, logL -57.6038617504"),
    ],
)
def test_series_a_on_the_other_builds(session, fit_on, build, outcome):
    if not session.subject(build).provenance.compiler.startswith(("gcc 12.", "clang 14.")):
        pytest.skip("which operations are fused or rounded is the compiler's choice")
    assert fit_on(build, [Request(model("a1"))])[0].in_words() == outcome


def test_faults_of_the_engine_get_their_true_status():
    done = cli("fit", *(DATA / "engine").glob("*.inp"), "--json", code=1)
    for build in ("sse2", "x87"):
        results = {name[:-4]: r for (name, b), r in done.results().items() if b == build}
        assert {name: result["status"] for name, result in results.items()} == {
            "airline_with_ar": "ok",
            "compimp": "ok",
            "no_arma": "ok",
            "constant": "invalid",
            "explosive_seed": "refused",
            "nothing_free": "nothing_free",
        }
        assert (results["constant"]["termcode"], results["constant"]["loglik"]) == (1, None)
        assert results["explosive_seed"]["termcode"] is None
        assert results["nothing_free"]["loglik"] is None
        assert results["nothing_free"]["oracle_loglik"] == pytest.approx(-61.0806888, abs=1e-7)
        assert results["compimp"]["loglik"] == pytest.approx(-136.0693419588, abs=1e-9)


@pytest.mark.parametrize("version", CHECKOUT.releases().releases)
def test_every_release_builds_and_runs(fit_on, version):
    patch = int(version.rpartition(".")[2])
    names = ("no_arma", "airline_with_ar", "compimp", "constant")
    a1, *others = fit_on("sse2", [Request(model("a1")), *map(engine_input, names)], version)
    assert a1.in_words() == "termcode 2, 23 iterations, logL -57.6038617504"
    assert [fit.status for fit in others] == [
        "ok" if patch >= 17 else "crash",
        "ok" if patch >= 3 else "crash",
        "ok" if patch >= 9 else "unsupported",
        "invalid",
    ]
