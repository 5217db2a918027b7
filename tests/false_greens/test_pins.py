"""A record excuses the fault that it describes, and no other."""

from tests.support import (
    DATA,
    WIDER_ERRORS,
    after_fitting,
    cli,
    copy_of,
    on_another_cpu,
    series,
)

AIC = "result->aic += 2.0;"


def test_a_pin_holds_each_value_as_a_baseline_does(bank, engine):
    options = ("run", "a1", "-b", "sse2", "--json", "--engine")
    cli(*options, engine(after_fitting(AIC)), cwd=bank, code=1, says="1 regression")
    cli(
        "bugs",
        "accept",
        max(p.name[:8] for p in bank.glob("bugs/BUG-*")),
        "--reason",
        "x",
        cwd=bank,
    )
    assert cli(*options, engine(after_fitting(AIC)), cwd=bank).verdicts() == {"known"}
    both = after_fitting(AIC + "result->cov_matrix[0] *= -100.0;")
    assert cli(*options, engine(both), cwd=bank, code=1).verdicts() == {"regression"}


def test_a_pin_lets_no_other_source_use_the_band(workspace, engine):
    on_another_cpu(workspace)
    options = ("run", "-b", "x87", "--engine")
    cli(
        *options, engine(after_fitting(AIC)), cwd=workspace, code=1, says="A wrong AIC or BIC (aic)"
    )
    cli("bugs", "accept", 1, "--reason", "x", cwd=workspace)
    cli(
        *options,
        engine(after_fitting(AIC + "result->std_errors[0] *= 1.0001;")),
        cwd=workspace,
        code=1,
        says="Only the standard errors or covariances changed",
    )


def test_nothing_hides_in_the_sums_of_an_old_pin(tmp_path, engine):
    home = copy_of(DATA / "format-1", tmp_path / "home")
    cancelling = after_fitting(
        "result->residuals[0] += 0.5 * 0.6909830056250525; result->residuals[1] -= 0.5;"
    )
    options = ("run", "-b", "sse2", "--json", "--engine", engine(WIDER_ERRORS, cancelling))
    assert cli(*options, cwd=home, code=1).verdicts() == {"regression"}


def test_a_known_crash_excuses_no_other(engine):
    anchor = "if (populate_globals(spec) != 0)"
    edit = ("fue_api.c", anchor, f"if (spec->nobs < spec->sper) exit(7); {anchor}")
    options = ("shorter_than_a_year", "-b", "x87", "--no-file", "--json", "--engine", engine(edit))
    assert cli("run", *options, code=1).verdicts() == {"regression"}


def test_a_case_that_is_no_longer_fitted_never_agrees(workspace, engine):
    cli("add", series("arma_4_1"), cwd=workspace)
    options = ("arma_4_1", "-b", "x87")
    lower = ("--engine", engine(("fue_api.h", "FUE_MAX_POLYORD  64", "FUE_MAX_POLYORD 3")))
    assert "lacks" in cli("accept", *options, *lower, "--reason", "x", cwd=workspace, code=1).err
    cli("accept", *options, "--reason", "x", cwd=workspace)
    cli(
        "run",
        *options,
        *lower,
        cwd=workspace,
        code=1,
        says="A failure (this engine lacks a polynomial of this order)",
    )
    cli("bugs", "accept", 1, "--reason", "x", cwd=workspace)
    cli("accept", *options, *lower, "--reason", "x", cwd=workspace)
    assert cli("run", *options, *lower, "--json", cwd=workspace).verdicts() == {"known"}
