import os
import shutil
import signal
import sys
import zipfile

import pytest
from hypothesis import settings

from harness import storage
from harness.bank.workspace import RECIPES
from harness.errors import EvidenceError
from harness.subjects.factory import SubjectFactory, available_cores
from harness.suite.session import Session
from tests.support import (
    ARCHIVE,
    CHECKOUT,
    NO_GITHUB,
    ROOT,
    SSE2_AND_X87,
    cli,
    copy_of,
    replace_in,
    series,
    without_slow_audit_builds,
    write_engine,
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

IN_CI = bool(os.environ.get("CI"))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since a test often waits: for a download, or for a time limit."""
    return available_cores() + 1


@pytest.fixture(scope="session", autouse=True)
def plain_environment():
    """Tests choose strictness and the back end themselves, and never go to GitHub."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            kept = name in (
                "FUE_HARNESS_CACHE",
                "FUE_HARNESS_BASE_IMAGE",
                "FUE_HARNESS_IMAGE_NETWORK",
            )
            if name == "CI" or (name.startswith(("GITHUB_", "FUE_HARNESS_")) and not kept):
                patch.delenv(name)
        patch.setenv("FUE_HARNESS_BACKEND", "host")
        patch.setenv("FUE_HARNESS_ARCHIVE", ARCHIVE or str(ROOT / "no-archive"))
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        yield


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A background job ignores SIGINT, and its children would too. A handler is not inherited."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: None)


@pytest.fixture(scope="session")
def session():
    with SubjectFactory(RECIPES, "host") as factory:
        yield Session(CHECKOUT, factory)


@pytest.fixture(scope="session")
def fit_on(session):
    def fit(build, requests, version=None):
        chosen = session.with_engine(version) if version else session
        return chosen.subject(build).fit(requests)

    return fit


@pytest.fixture(scope="session")
def docker_client():
    try:
        return SubjectFactory(RECIPES, "docker").backend.images.client
    except EvidenceError as error:
        if IN_CI:
            raise
        pytest.skip(error.cause)


@pytest.fixture(params=["host", "docker"])
def backend(request):
    if request.param == "docker":
        request.getfixturevalue("docker_client")
    return request.param


@pytest.fixture(scope="session")
def workspace_template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    cli("init", folder)
    replace_in(folder / "builds/sse2.yaml", "-O2", "-O0")  # most tests compile an edit
    for name in ("a2", "e1", "f"):
        shutil.copy(series(name), folder / "series")
    cli("accept", *SSE2_AND_X87, "--reason", "the start", cwd=folder)
    return folder


@pytest.fixture
def workspace(workspace_template, tmp_path):
    """Three cases, a2, e1 and f, with baselines on sse2 and x87. So `run` takes those two."""
    return copy_of(workspace_template, tmp_path / "workspace")


@pytest.fixture(scope="session")
def bank_template(tmp_path_factory):
    cli("init", folder := tmp_path_factory.mktemp("bank"), "--with-bank")
    return folder


@pytest.fixture
def bank(bank_template, tmp_path):
    """The shipped cases, baselines and records, in a folder that a test may change."""
    return copy_of(bank_template, tmp_path / "bank")


@pytest.fixture(scope="session")
def quick_template(workspace_template, tmp_path_factory):
    folder = copy_of(workspace_template, tmp_path_factory.mktemp("quick") / "workspace")
    shutil.copy(folder / "builds/sse2.yaml", folder / "builds/sanitized.yaml")
    without_slow_audit_builds(folder)
    cli("accept", "-b", "wheel", "-b", "sanitized", "--reason", "the start", cwd=folder)
    return folder


@pytest.fixture
def quick(quick_template, tmp_path):
    """With the usual four builds, but no sanitizers, which take most of an audit's compiles."""
    return copy_of(quick_template, tmp_path / "workspace")


@pytest.fixture(scope="session")
def cores_template(workspace_template, tmp_path_factory):
    folder = copy_of(workspace_template, tmp_path_factory.mktemp("cores") / "workspace")
    for name in ("wheel", "sanitized"):
        shutil.copy(folder / "builds/sse2.yaml", folder / f"builds/{name}.yaml")
    without_slow_audit_builds(folder)
    cli("accept", "--reason", "the start", cwd=folder)
    return folder


@pytest.fixture
def cores(cores_template, tmp_path):
    """As `quick`, but `wheel` too is a copy of sse2: for audits that do not concern the package."""
    return copy_of(cores_template, tmp_path / "workspace")


@pytest.fixture
def without_downloads(tmp_path, workspace_template):
    """A cache that has all that was compiled, and neither the engine nor the preserved runs."""
    (cache := tmp_path / "cache").mkdir()
    for shelf in storage.cache_folder().iterdir():
        if shelf.name not in ("downloads", "strength"):
            (cache / shelf.name).symlink_to(shelf)
    return cache


@pytest.fixture
def no_github(without_downloads):
    """The variables of a machine that has the engine, and cannot get the preserved runs."""
    (downloads := without_downloads / "downloads").mkdir()
    for entry in (storage.cache_folder() / "downloads").iterdir():
        if entry.stat().st_size >= 100_000:  # every preserved file is smaller
            (downloads / entry.name).symlink_to(entry)
    return NO_GITHUB | {"FUE_HARNESS_CACHE": without_downloads}


@pytest.fixture
def private_cache(tmp_path, workspace_template):
    """A cache of its own, which shares only the downloads and the toolchains."""
    cache = tmp_path / "caché de Ana"
    copy_of(storage.cache_folder() / "downloads", cache / "downloads")
    for entry in (cache / "downloads").iterdir():
        if entry.stat().st_size < 100_000:  # any preserved file that the real cache has
            entry.unlink()
    if (sysroots := storage.cache_folder() / "kits").exists():
        (cache / "kits").symlink_to(sysroots)
    return cache


@pytest.fixture
def engine(tmp_path):
    """engine(*edits) saves the pinned source with those edits, always in the same checkout."""
    return lambda *edits, **options: write_engine(tmp_path / "engine", *edits, **options)


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The wheel's command, in an environment that has our dependencies and not the checkout."""
    folder = tmp_path_factory.mktemp("installed")
    python = [sys.executable, "-m"]
    cli("build", "--no-isolation", "--outdir", folder, program=python)
    (wheel,) = folder.glob("*.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if "fue_api" in name]
    cli("venv", "--without-pip", folder / "venv", program=python)
    target = folder / "venv" / "bin"
    cli("pip", "--python", target / "python", "install", "--no-deps", wheel, program=python)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(pytest.__path__[0].removesuffix("/pytest"))
    return [target / "fue-harness"]
