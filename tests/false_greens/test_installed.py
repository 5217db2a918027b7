"""Edits that build here and fail for users. `audit` takes each of these builds."""

import json
import re

import pytest

from harness.bank.workspace import AUDIT_BUILDS
from harness.values.text import FOREIGN_WORDS, is_same_answer
from tests.support import cli, commit, needs_git, write_wheel

INIT = "src/fue/__init__.py"


def importing(module):
    return (INIT, "from .series", f"import {module}\nfrom .series")


@pytest.mark.parametrize(
    "edit",
    [
        ("pyproject.toml", '<69", "cffi>=1.15",', '<69",'),
        ("pyproject.toml", '    "cffi>=1.15",\n]', "]"),
    ],
    ids=["to build", "to run"],
)
def test_a_requirement_that_is_not_declared_is_not_there(engine, edit):
    options = ("f", "-b", "wheel", "--engine", engine(edit, whole=True))
    assert "engine: python, but the oracle expects c" in cli("fit", *options, code=1).out


@pytest.mark.parametrize(
    ("build", "python", "edit", "words"),
    [
        ("wheel", "3.11", importing("pkg_resources"), "No module named 'pkg_resources'"),
        ("wheel-oldest", "3.10", importing("tomllib"), "No module named 'tomllib'"),
        (
            "wheel-oldest",
            "3.10",
            ("src/fue/forecast.py", "    # [5] Det", "    np.concat([nt])\n    # [5] Det"),
            "concat",
        ),
    ],
    ids=["pkg_resources", "tomllib", "np.concat"],
)
def test_what_users_get_is_what_is_tested(tmp_path, build, python, edit, words):
    assert build in AUDIT_BUILDS
    wheel = write_wheel(tmp_path, edit, python=python)
    assert words in cli("fit", "f", "-b", build, "--engine", wheel, code=1).out


def test_an_import_that_hangs_ends_with_the_time_limit(tmp_path):
    wheel = write_wheel(tmp_path, importing("time; time.sleep(9999)"))
    # Without the seconds that are allowed for starting, which this test would only wait out.
    prelude = (
        "from harness.subjects import driver as d; d._START_SECONDS = d._LEAST_PROBE_SECONDS = 0"
    )
    done = cli("fit", "f", "--engine", wheel, "--timeout", 1, code=1, prelude=prelude)
    assert "the engine hangs while it is loaded or imported" in done.out


@needs_git
def test_a_module_that_git_ignores_is_not_in_the_wheel(engine):
    folder = engine(importing("fue.local"), whole=True)
    (folder / ".gitignore").write_text("local.py")
    (folder / "src/fue/local.py").touch()
    commit(folder, "it works here")
    assert "No module named 'fue.local'" in cli("fit", "f", "-b", "wheel", cwd=folder, code=1).out


def test_a_wheel_for_this_cpu_alone_dies_on_an_older_one(engine):
    # As -march=native does on most machines. Without optimisation it compiles sooner.
    newer = ("src/fue/_build_cffi.py", '"-O2", "-std=c99"', '"-O0", "-march=haswell", "-std=c99"')
    options = ("f", "-b", "wheel-old-cpu", "--no-file", "--engine", engine(newer, whole=True))
    done = cli("run", *options, "--json", code=1).json
    assert "Illegal instruction" in done["results"][0]["message"]
    assert "-march=haswell" in done["builds"][0]["flags"]


def test_the_release_passes_on_its_oldest_versions_with_the_records_of_the_wheel():
    done = cli("run", "f", "ma_flipped", "refused/", "-b", "wheel-oldest", "--no-file", "--json")
    assert done.results()["ma_flipped", "wheel-oldest"]["bug"] == "BUG-8014"
    described = json.dumps(done.json["builds"])
    assert all(part in described for part in ("Python 3.10.", "numpy 1.24.0", "matplotlib 3.7.0"))


def test_a_build_that_shares_baselines_has_its_own_only_where_a_record_says(workspace):
    """`near` is x87 with a looser gradient test."""
    shared = (workspace / "builds/x87.yaml").read_text() + "baselines: x87\n"
    (workspace / "builds/near.yaml").write_text(shared + "gradtol: 1.0e-3\n")
    near, own = ("-b", "near"), workspace / "reference_runs/baselines/near"
    refusal = cli("accept", *near, "--reason", "x", cwd=workspace, code=1).err
    assert "f on near: it differs from x87" in refusal
    cli(
        "run",
        "f",
        *near,
        cwd=workspace,
        code=1,
        says="The same optimum with a different termcode or iteration count",
    )
    cli("bugs", "accept", 1, "--reason", "a looser test", cwd=workspace)
    assert [path.name for path in own.iterdir()] == ["f.json"]
    assert cli("run", "f", *near, "--json", cwd=workspace).verdicts() == {"known"}

    (workspace / "builds/near.yaml").write_text(shared)
    advice = re.search(r"Next: fue-harness (.*)", cli("run", *near, cwd=workspace, code=1).out)
    assert "BUG-9001 is closed" in cli(*advice[1].split(), cwd=workspace).out
    assert not [*own.iterdir()]
    assert cli("run", *near, "--json", cwd=workspace).verdicts() == {"agrees"}


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("ValueError: math domain error#", "ValueError: expected a positive input#", True),
        ("ValueError: bad data", "ValueError: math domain error#", False),
        ("ValueError: a#", "TypeError: a#", False),
        ("ValueError: a", "ValueError: b", False),
    ],
)
def test_the_words_of_pythons_own_exceptions_are_no_answer(one, other, same):
    assert is_same_answer(*(text.replace("#", FOREIGN_WORDS) for text in (one, other))) == same
