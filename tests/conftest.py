import os
import shutil
import sys
import zipfile

import pytest
from hypothesis import settings

from harness.bank.workspace import RECIPES
from harness.errors import EvidenceError
from harness.subjects.lab import Lab
from harness.suite.session import Session
from tests.support import ARCHIVE, CHECKOUT, ROOT, cli, copy_of, series, write_engine

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

IN_CI = bool(os.environ.get("CI"))


@pytest.fixture(scope="session", autouse=True)
def plain_environment():
    """Tests choose strictness and the back end themselves, and never go to GitHub."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            kept = name in ("FUE_HARNESS_CACHE", "FUE_HARNESS_BASE_IMAGE")
            if name == "CI" or (name.startswith(("GITHUB_", "FUE_HARNESS_")) and not kept):
                patch.delenv(name)
        patch.setenv("FUE_HARNESS_BACKEND", "host")
        patch.setenv("FUE_HARNESS_ARCHIVE", ARCHIVE or str(ROOT / "no-archive"))
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        yield


@pytest.fixture(scope="session")
def session():
    with Lab(RECIPES, "host") as lab:
        yield Session(CHECKOUT, lab)


@pytest.fixture(scope="session")
def fit_on(session):
    def fit(build, requests, version=None):
        chosen = session.with_engine(version) if version else session
        return session.lab.fit(chosen.engines(CHECKOUT.builds([build]))[0], requests)

    return fit


@pytest.fixture(scope="session")
def docker_client():
    try:
        return Lab(RECIPES, "docker").backend.images.client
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
    for name in ("a2", "e1", "f"):
        shutil.copy(series(name), folder / "series")
    cli("accept", "--reason", "the start", cwd=folder)
    return folder


@pytest.fixture
def workspace(workspace_template, tmp_path):
    """Three accepted cases: a2, e1 and f."""
    return copy_of(workspace_template, tmp_path / "workspace")


@pytest.fixture
def engine(tmp_path):
    """engine(*edits) saves the pinned source with those edits, always in the same checkout."""
    return lambda *edits: write_engine(tmp_path / "engine", *edits)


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
