import re
import runpy
import shutil
import sys

import yaml

from tests.support import (
    BIN,
    CHECKOUT,
    ROOT,
    SHORTCUTS,
    cached_compiles,
    cli,
    commit,
    environment,
    keep_only,
    needs_archive,
    needs_git,
    replace_in,
    without_slow_audit_builds,
    write_engine,
)

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def test_the_provenance_tables_are_current():
    script = runpy.run_path(ROOT / "docs/generate.py")
    assert script["PAGE"].read_text() == script["renewed"](), "run: python docs/generate.py"


def test_the_readme_counts_the_records():
    script = runpy.run_path(ROOT / "docs/generate.py")
    written = script["README"].read_text()
    assert written == script["renewed_readme"](), "run: python docs/generate.py"


@needs_git
@needs_archive
def test_the_tutorial_works_as_written(tmp_path):
    commit(folder := write_engine(tmp_path / "fue", whole=True), "the release")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    steps = re.sub(r"(.*) # exit 1", r"status=0; \1 || status=$?; [ $status = 1 ]", "".join(blocks))
    init, _, script = steps.partition("git add")
    person = {
        f"GIT_{who}_{key}": "t" for who in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")
    }
    path = f"{BIN}:{environment()['PATH']}"
    cli("-ec", init, program=["sh"], cwd=folder, PATH=path)
    # For speed, it goes on with the few cases that its steps concern.
    cases = ("box_jenkins/[af]*", "*/constant", "*/delta_cut*", "*/transfer_function", "*/RIPC.4")
    keep_only(folder / "cases", cases, ("sse2", "x87", "wheel", "sanitized"))
    without_slow_audit_builds(folder / "cases")
    # Its audits compile only `sanitized` from clean, and that without optimisation.
    replace_in(folder / "cases/builds/sanitized.yaml", "-O1", "-O0")
    prelude = SHORTCUTS + cached_compiles("sanitized")
    command = tmp_path / "fue-harness"
    command.write_text(f"#!{sys.executable}{prelude}from harness.cli import main\nmain()\n")
    command.chmod(0o755)
    path = f"{tmp_path}:{path}"
    done = cli("-ec", f"git add{script}", program=["sh"], cwd=folder, PATH=path, **person)
    assert "csrc/internal/drvmlest.c:69, in est" in done.out
    assert "has it as its root cause" in done.out
    assert done.out.count("may ship]") == 2

    def statuses(workspace):
        listed = cli("bugs", "list", "--json", cwd=workspace).json["bugs"]
        return {record["title"]: record["status"] for record in listed}

    shipped = statuses(ROOT)
    changed = {
        title[:17]: status
        for title, status in statuses(folder).items()
        if shipped.get(title) != status
    }
    assert changed == {
        "A wrong logL in 3": "fixed",
        "A constant series": "fixed",
        "Responses of δ(B)": "fixed",
        "Results depart fr": "wontfix",
    }


def test_the_example_build_is_valid(workspace):
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/formats.md").read_text(), re.DOTALL)
    (workspace / "builds/mine.yaml").write_text(example[1])
    (build,) = cli("builds", "-b", "mine", "--json", cwd=workspace).json["builds"]
    assert build["measured"]["steptol"] == 1e-5


def test_the_next_step_gives_a_new_build_its_baselines(workspace):
    shutil.copy(ROOT / "builds/sse2.yaml", workspace / "builds/mine.yaml")
    run = ("run", "-b", "mine", "--no-file")
    advice = re.search(r"Next: fue-harness (.*)", cli(*run, cwd=workspace, code=1).out)
    cli(*advice[1].split(), cwd=workspace)
    cli(*run, cwd=workspace)


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[`?',]", "", h.lower().replace(" ", "-")) for h in headings]


def test_every_build_has_its_tox_environment_and_matrix_job():
    workflow = yaml.safe_load((ROOT / ".github/workflows/ci.yml").read_text())
    weekly = yaml.safe_load((ROOT / ".github/workflows/hunt.yml").read_text())
    jobs = (workflow["jobs"]["build"], weekly["jobs"]["newest"])
    matrix = [build for job in jobs for build in job["strategy"]["matrix"]["build"]]
    environments = re.search(r"testenv:\{(.*)\}", (ROOT / "tox.ini").read_text())[1].split(",")
    assert sorted(matrix) == sorted(environments) == CHECKOUT.build_names()


def test_the_monitors_examples_run():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/monitor.md").read_text(), re.DOTALL)
    exec("".join(blocks), names := {})
    assert names["monitor"].stopped_at < 5000
