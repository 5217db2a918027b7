"""Faults that a process for each fit hides, and changed lines that no case runs."""

import json

import pytest

from tests.support import COMMENT, after_fitting, cli, records, when_fitting

FITS = "sequences/fits"
OVERRUN = (
    "fue_api.c",
    "Ar1 = (double **)calloc((size_t)(Tm.NumAr1 + 1)",
    "Ar1 = calloc((Tm.NumAr1)",
)


@pytest.mark.parametrize(
    "statement",
    [
        "static int calls; if (calls++) result->sigma2 *= 2.0;",
        "static int calls; if (calls++) abort();",
    ],
    ids=["wrong", "crash"],
)
def test_a_static_variable_that_spoils_the_second_fit(engine, statement):
    options = (FITS, "-b", "x87", "--engine", engine(after_fitting(statement)), "--json")
    (result,) = cli("run", *options, "--no-file", code=1).json["results"]
    assert [d["aspect"] for d in result["differences"]] == ["memory"]
    assert cli("fit", *options, code=1).json["results"][0]["objections"]


def test_an_overrun_into_the_padding_in_a_workspace_from_before_the_sanitizers(workspace, engine):
    (workspace / "builds/sanitized.yaml").unlink()
    done = cli("run", "--engine", engine(COMMENT), cwd=workspace)
    assert "To add them: fue-harness accept --build sanitized" in done.out
    cli("accept", "-b", "sanitized", "--reason", "as advised", cwd=workspace)
    done = cli("run", "--engine", engine(OVERRUN), cwd=workspace, code=1)
    assert "heap-buffer-overflow in populate_globals" in done.out
    assert "from fue\\_estimate at csrc/fue\\_api.c" in records(workspace)[0].read_text()


def test_a_report_names_its_kind_function_file_and_line(engine, backend):
    undefined = when_fitting(70, "volatile int most = 2147483647; most = most + 1;")
    options = ("-b", "sanitized", "--backend", backend, "--engine", engine(undefined))
    results = cli(
        "run", "f", "shorter_than_a_year", *options, "--no-file", "--json", code=1
    ).results()
    overflow, known = results["f", "sanitized"], results["shorter_than_a_year", "sanitized"]
    assert overflow["message"].startswith(
        "signed integer overflow in fue_estimate: csrc/fue_api.c:"
    )
    assert known["message"].startswith("heap-buffer-overflow in elf: csrc/internal/elfvarma.c:39")
    assert (overflow["verdict"], known["bug"]) == ("regression", "BUG-8009")


def test_changed_lines_that_no_case_ran_are_named_everywhere(workspace, engine, tmp_path):
    block = "if (npar > 999) {\n/* why */\ndouble spare;\nspare = 1 +\n2;\n}\nresult->aic += 0;"
    folder = engine(after_fitting(block), COMMENT)
    first = (folder / "csrc/fue_api.c").read_text().split("\n").index("spare = 1 +") + 1
    files = {name: tmp_path / name for name in ("results", "html", "summary")}
    options = (
        "-b",
        "x87",
        "--engine",
        folder,
        "--results",
        files["results"],
        "--html",
        files["html"],
    )
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": files["summary"]}
    done = cli("run", *options, cwd=workspace, **github)
    unreached = json.loads(files["results"].read_text())["unreached"]
    assert unreached == [
        {"file": "csrc/fue_api.c", "line": first - 3, "branch": "`npar > 999` was never true"},
        *({"file": "csrc/fue_api.c", "line": n} for n in (first - 1, first, first + 1)),
    ]
    for text in (done.out, files["html"].read_text(), files["summary"].read_text()):
        assert f"was never true), {first - 1}-{first + 1}" in text.replace("\\", "")


def test_a_leak_that_grows_is_refused_and_one_that_shrinks_is_better(bank, engine):
    options = ("f", "-b", "sanitized", "--engine")
    lost = ("fue_api.c", "free_vector(dev, 1, npar);", "")
    assert (
        "it leaks 11 blocks, baseline 10"
        in cli("accept", *options, engine(lost), cwd=bank, code=1).err
    )
    done = cli("run", *options, engine(after_fitting("free(Tm.ifadf);")), cwd=bank, code=1)
    assert "Better, since it leaks less" in done.out


def test_a_value_that_another_model_leaves_behind_shows_in_a_case_alone(engine):
    statement = (
        "static int inputs; if (inputs) result->sigma2 *= 2; inputs |= spec->ninterventions;"
    )
    options = ("-b", "x87", "--no-file", "--json", "--engine", engine(after_fitting(statement)))
    for cases in ([FITS], ["box_jenkins/f", FITS]):
        results = cli("run", *cases, *options, code=1).results()
        assert results["fits", "x87"]["checks"]["memory.state"] == "failed"


def test_state_is_checked_on_an_engine_that_cannot_take_some_models_of_a_sequence(engine):
    no_inputs = (
        "fue_api.h",
        "#endif /* FUE_API_H */",
        "#undef FUE_MAX_DETVARS\n#define FUE_MAX_DETVARS 0\n#endif",
    )
    spoiling = after_fitting("static int calls; if (calls++) result->sigma2 *= 2.0;")
    options = (FITS, "-b", "x87", "--engine", engine(no_inputs, spoiling), "--json")
    (result,) = cli("run", *options, "--no-file", code=1).json["results"]
    assert [d["quantity"][:6] for d in result["differences"]] == ["sigma2"]
