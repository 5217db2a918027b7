"""The runner answers on a wheel's own system, and the audit judges only whole, current replies."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml

from harness import storage
from harness.commands.audit.replies import replied_wheels
from harness.errors import EvidenceError
from harness.suite.session import open_session
from tests.platforms.wheels import LINUX, MUSL, save_wheel
from tests.signing import key_pair, payload
from tests.support import BIN, CHECKOUT, ROOT, cached_compiles, cli, copy_of, series

NAME = "cp310-manylinux-x86_64"


@pytest.fixture(scope="module")
def made(quick_template, tmp_path_factory):
    """A folder with a runner, a dist folder, and the replies of its wheel for Python 3.10."""
    folder = tmp_path_factory.mktemp("runner")
    cli("runner", folder / "runner.pyz", cwd=quick_template)
    wheel = save_wheel(folder / "dist", python="3.10")
    session = open_session(str(quick_template), None, "host")
    with session.factory:
        sdist = storage.cache_get("downloads", session.source.sdist_sha256)
        (folder / "dist" / session.source.sdist_name).write_bytes(sdist)
        driver = session.with_engine(str(wheel)).subject(CHECKOUT.build("wheel-oldest")).driver
        python = driver.command[:-2]  # without the driver and its package
        done = driver.sandbox.call(
            [*python, f"{folder}/runner.pyz", "--out", str(folder / "replies")]
        )
    assert done.exit_code == 0, done.errors
    return folder


@pytest.fixture
def files(made, tmp_path):
    return copy_of(made, tmp_path / "files")


def matched(workspace, files):
    session = open_session(str(workspace), str(files / "dist"), "host")
    with session.factory:
        return replied_wheels(session, files / "replies")


def edit_replies(files, edit):
    (file,) = (files / "replies").iterdir()
    file.write_text(edit(file.read_text()))


def without_last_line(text):
    return "".join(text.splitlines(keepends=True)[:-1])


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (without_last_line, r"are partial: .*\(3 for 4 requests\)"),
        (lambda text: without_last_line(text) + text.splitlines()[1], "are partial"),
        (lambda text: text[:-100], "are cut off"),
        (lambda text: "", "are cut off"),
        (lambda text: text.replace('driver_sha256": "', 'driver_sha256": "0'), "another version"),
    ],
)
def test_damaged_replies_are_refused(quick_template, files, edit, cause):
    edit_replies(files, edit)
    with pytest.raises(EvidenceError, match=cause):
        matched(quick_template, files)


def test_replies_are_stale_once_the_wheel_or_the_bank_changes(quick, files):
    (wheel,) = matched(quick, files)
    assert "-cp310-" in wheel.subject.provenance.artifact
    shutil.copy(series("b"), quick / "series")
    with pytest.raises(EvidenceError, match="stale: they answer other cases"):
        matched(quick, files)
    save_wheel(files / "dist", LINUX, lambda f: f.update({"fue/notes.txt": b""}), python="3.10")
    with pytest.raises(EvidenceError, match="stale: no wheel in the folder"):
        matched(quick, files)


def test_the_runner_says_so_where_fue_is_not_installed(made, tmp_path):
    python = [sys.executable, "-I", "-S"]
    done = cli(made / "runner.pyz", "--out", tmp_path / "out", program=python, code=3)
    assert done.err.startswith("error: fue is not installed for ")
    with zipfile.ZipFile(made / "runner.pyz") as archive:
        assert archive.read("driver/job.py") == (ROOT / "builds/package_driver/job.py").read_bytes()


def audit(workspace, files, *more, code):
    options = ("--engine", files / "dist", "--against", files / "dist", "--out", files / "out")
    options += ("--replies", files / "replies", *more)
    return cli("audit", *options, cwd=workspace, code=code, prelude=cached_compiles())


def test_a_wrong_reply_fails_the_audit_and_is_not_filed(quick, files):
    edit_replies(files, lambda text: re.sub(r'"loglik":-', '"loglik":-1', text))
    out = audit(quick, files, code=1).out
    assert f"3 case(s) on {NAME}" in out and "may not ship" in out
    assert f"--build {NAME}" not in out and not list(quick.glob("*bugs/BUG-9*"))


def test_a_wheel_that_nobody_ran_stops_the_audit(quick, files):
    save_wheel(files / "dist", MUSL)
    last = audit(quick, files, "--untested-because", "a line", code=3).out.splitlines()[-1]
    assert last.startswith("INCOMPLETE: 1 wheel(s) were not run (cp311-cp311-musllinux_1_2_x86_64)")
    assert "[1 of 2 wheels run; " in last


def documented_lines():
    section = (ROOT / "docs/platforms.md").read_text().partition("## In the release workflow")[2]
    return list(map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", section, re.DOTALL)))


@pytest.fixture(scope="module")
def signed(made, quick_template, tmp_path_factory):
    """A workspace after the documented step that audits and signs."""
    folder = copy_of(quick_template, tmp_path_factory.mktemp("signed") / "workspace")
    for name in ("dist", "replies"):
        copy_of(made / name, folder / name)
    (folder / ".github").mkdir()
    private, _ = key_pair(folder / ".github", "audit")
    (command := folder.parent / "fue-harness").write_text(
        f"#!{sys.executable}{cached_compiles()}from harness.cli import main\nmain()\n"
    )
    command.chmod(0o755)
    (step,) = (step for step in documented_lines()[0]["audit"]["steps"] if "env" in step)
    variables = {
        "KEY": private.read_text(),
        "RUNNER_TEMP": folder.parent,
        "PATH": f"{folder.parent}:{BIN}:{os.environ['PATH']}",
        "FUE_HARNESS_AGAINST": "dist",  # the pinned release has more wheels
    }
    done = cli("-ec", step["run"], program=["sh"], cwd=folder, **variables)
    assert "[1 of 1 wheels run; " in done.out
    return folder


def test_a_wheel_with_replies_is_a_subject_of_the_evidence(signed):
    statement = json.loads(payload(signed / "evidence/test-result.json"))
    (wheel,), (replies,) = signed.glob("dist/*.whl"), signed.glob("replies/*")
    assert wheel.name in {subject["name"] for subject in statement["subject"]}
    assert f"a2[{NAME}]" in statement["predicate"]["passedTests"]
    listed = {entry["name"]: entry for entry in statement["predicate"]["configuration"]}
    assert listed[f"replies/{NAME}"]["digest"]["sha256"] == storage.sha256(replies.read_bytes())
    assert "Python 3.10" in listed["audit"]["annotations"]["other_wheels"][0]["compiler"]


@pytest.mark.skipif(not shutil.which("cosign"), reason="cosign is not installed")
def test_cosign_accepts_only_an_audited_file(signed, tmp_path):
    offline = ["unshare", "--map-root-user", "--net"]  # cosign would look for its trust root
    if subprocess.run([*offline, "true"], capture_output=True).returncode:
        pytest.skip("cosign cannot be kept off the network here")
    manual = (ROOT / "docs/how-to.md").read_text().replace("\\\n", "")
    *words, sdist = re.search(r"^cosign (verify.*)", manual, re.MULTILINE)[1].split()
    shutil.copy(signed / ".github/audit.pub", signed / "key.pub")

    def cosign(file, code):
        return cli(*words, file, program=[*offline, "cosign"], cwd=signed, code=code, HOME=tmp_path)

    (wheel,) = signed.glob("dist/*.whl")
    assert all("Verified OK" in cosign(file, 0).err for file in (sdist, wheel))
    assert "no matching subject" in cosign(save_wheel(tmp_path, MUSL), 1).err


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_documented_lines_fit_a_workflow_of_upstreams_shape(tmp_path):
    jobs, download, variables, run_pure, upload = documented_lines()
    checkout = {"uses": "actions/checkout@v4"}
    cibuildwheel = {"uses": "pypa/cibuildwheel@v2.22", "env": variables}
    upload_pure = {**upload[0], "with": upload[0]["with"] | {"name": "replies-pure"}}
    linux = {"runs-on": "ubuntu-latest", "steps": [checkout]}
    jobs["build_wheels"] = {
        "needs": "runner",
        "runs-on": "${{ matrix.os }}",
        "strategy": {"matrix": {"os": ["ubuntu-latest", "macos-14", "windows-latest"]}},
        "steps": [checkout, *download, cibuildwheel, *upload],
    }
    pure_steps = [checkout, *download, *run_pure, upload_pure]
    jobs["build_pure_wheel"] = linux | {"needs": "runner", "steps": pure_steps}
    jobs["build_sdist"] = linux
    jobs["publish"] = linux | {"needs": ["build_wheels", "audit"]}
    workflow = json.dumps({"on": {"push": {"tags": ["v*"]}}, "jobs": jobs}, indent=1)
    (tmp_path / "wheels.yml").write_text(workflow)
    assert not cli("wheels.yml", program=["actionlint"], cwd=tmp_path).out
