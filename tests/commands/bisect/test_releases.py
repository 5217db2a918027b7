import shutil
import subprocess

import pytest

from tests.support import BIN, COMMENT, DATA, LOWER, cli, environment


@pytest.mark.parametrize(
    ("name", "last_same", "changes"),
    [
        ("no_arma", "0.1.16", ["0.1.17"]),
        ("constant", "0.1.16", ["0.1.17"]),
        ("airline_with_ar", "0.1.2", ["0.1.3", "0.1.17"]),
        ("explosive_seed", "0.1.17", []),
    ],
)
def test_bisect_over_the_releases(name, last_same, changes):
    done = cli("bisect", DATA / f"engine/{name}.inp", "-b", "x87", "--json").json
    assert (done["last_same"], done["first_changed"]) == (last_same, next(iter(changes), None))
    assert [change["first_changed"] for change in done["changes"]] == changes
    assert [len(engine["versions"]) for engine in done["engines"]] == [3, 2, 2, 1, 4, 1]


def test_bisect_ends_with_a_checkout(engine):
    text = cli("bisect", "no_arma", "-b", "x87", "--engine", engine(LOWER)).out
    assert "It changed again in engine, after 0.1.17: a lower optimum" in text
    assert "source files that differ: internal/drvmlest.c\n" in text
    assert "csrc/internal/drvmlest.c:69, in est" in text


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_run_serves_git_bisect(engine, workspace):
    """With the command of docs/how-to.md, past a commit that does not compile."""
    folder = engine()
    variables = environment(PATH=f"{BIN}:{environment()['PATH']}", WORKSPACE=workspace)

    def git(*arguments):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments]
        return subprocess.check_output(command, cwd=folder, env=variables, text=True)

    git("init", "-q")
    broken = (*COMMENT[:2], "*/ not C /*")
    for number, edits in enumerate([[], [COMMENT], [broken], [], [LOWER], [LOWER, COMMENT]]):
        engine(*edits)
        git("add", ".")
        git("commit", "-qm", f"step {number}")
    git("bisect", "start", "HEAD", "HEAD~5")
    script = (
        'fue-harness run --workspace "$WORKSPACE" --engine . -b x87 --no-file; '
        "s=$?; exit $((s == 3 ? 125 : s == 2 ? 255 : s))"
    )
    git("bisect", "run", "sh", "-c", script)
    assert git("log", "-1", "--format=%s", "refs/bisect/bad") == "step 4\n"
