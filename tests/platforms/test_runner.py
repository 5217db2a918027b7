"""The runner answers on a wheel's own system, and the audit judges only whole, current replies."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest
import yaml

from harness import storage
from harness.errors import EvidenceError
from harness.suite.session import open_session
from harness.toolchain.wheel_files import installed_hashes
from tests.platforms.wheels import LINUX, MUSL, edit_sdist, save_wheel
from tests.signing import key_pair, payload
from tests.support import BIN, CHECKOUT, ROOT, cached_compiles, cli, copy_of, records, series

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
    session = open_session(str(workspace), str(files / "dist"), "host", replies=files / "replies")
    with session.factory:
        return list(session.replied.values())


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
    assert "-cp310-" in wheel.file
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
        assert (
            archive.read("driver/job.py")
            == (ROOT / "harness/drivers/package-driver/job.py").read_bytes()
        )


def audit(workspace, files, *more, code):
    options = ("--engine", files / "dist", "--against", files / "dist", "--out", files / "out")
    options += ("--replies", files / "replies", *more)
    return cli("audit", *options, cwd=workspace, code=code, prelude=cached_compiles())


def test_a_wrong_reply_fails_the_audit_and_its_record_reproduces_it(quick, files):
    edit_replies(files, lambda text: re.sub(r'"loglik":-', '"loglik":-1', text))
    out = audit(quick, files, code=1).out
    assert f"3 case(s) on {NAME}" in out and "may not ship" in out
    line = re.search(r"^fue-harness (run .*)", records(quick)[-1].read_text(), re.MULTILINE)[1]
    assert f"on {NAME}: 1 regression" in cli(*shlex.split(line), cwd=quick, code=1).out


def write_replies(files, made, wheel, deaths):
    """As if that wheel had given them. `deaths` has the signal that ends each request's fit."""
    (real,) = (made / "replies").iterdir()
    heading, *lines = map(json.loads, real.read_text().splitlines())
    heading["installed"] = installed_hashes(wheel.read_bytes())
    for line in lines:
        if line["index"] in deaths:
            line["signal"] = deaths[line["index"]]
            line["answer"] = {"running": "fit", "load": line["answer"]["load"]}
    name = real.name if "-cp310-" in wheel.name else "musl.jsonl"
    (files / "replies" / name).write_text("\n".join(map(json.dumps, [heading, *lines])))


def test_a_crash_on_one_wheel_is_accepted_for_that_wheel_case_and_signal(quick, files, made):
    (glibc,) = files.glob("dist/*.whl")
    musl = save_wheel(files / "dist", MUSL)
    options = ("--engine", files / "dist", "--replies", files / "replies")
    on_musl, crash = "cp311-musllinux-x86_64", {1: signal.SIGSEGV}

    def verdicts(musl_deaths, glibc_deaths):
        write_replies(files, made, musl, musl_deaths)
        write_replies(files, made, glibc, glibc_deaths)
        results = cli("run", *options, "--no-file", "--json", cwd=quick, code=None).json["results"]
        return {(r["case"], r["build"]): r["verdict"] for r in results if r["verdict"] != "agrees"}

    write_replies(files, made, musl, crash)
    cli("run", *options, cwd=quick, code=1, says="A failure (Segmentation fault)")
    accepting = ("bugs", "accept", "BUG-9001", "--reason", "until it is mended")
    assert "--replies DIR" in cli(*accepting, cwd=quick, code=3).err
    cli(*accepting, "--replies", files / "replies", cwd=quick)

    known = {("a2", on_musl): "known"}
    assert verdicts(crash, {}) == known
    assert verdicts(crash, crash) == known | {("a2", NAME): "regression"}
    assert verdicts(crash | {3: signal.SIGSEGV}, {}) == known | {("f", on_musl): "regression"}
    assert verdicts({1: signal.SIGABRT}, {}) == {("a2", on_musl): "regression"}
    assert "stays open" in cli("bugs", "close", "BUG-9001", *options, cwd=quick, code=1).err

    assert verdicts({}, {}) == {("a2", on_musl): "fixed"}
    assert "BUG-9001" in cli("accept", *options, "--reason", "mended", cwd=quick).out
    assert "status: fixed" in records(quick)[-1].read_text()
    assert verdicts(crash, {}) == {("a2", on_musl): "regression"}


def test_replies_of_a_changed_engine_say_that_its_changes_were_not_traced(quick_template, files):
    edit_sdist(files / "dist", "src/fue/model.py", b"import warnings\n", b"")
    options = ("--engine", files / "dist", "--replies", files / "replies", "--no-file", "--json")
    gaps = cli("run", *options, cwd=quick_template).json["gaps"]
    assert [gap["what"] for gap in gaps if gap["what"].startswith("Untested changes")]


def test_replies_are_not_passed_over_in_silence(quick_template, files):
    options = ("--engine", files / "dist", "--replies", files / "replies", "--build", "sse2")
    assert f"They are of {NAME}." in cli("run", *options, cwd=quick_template, code=2).err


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
