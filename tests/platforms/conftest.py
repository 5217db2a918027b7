import io
import os
import zipfile

import pytest

from harness import storage
from harness.toolchain.pip import Target
from harness.toolchain.published import published_wheel
from tests.support import CHECKOUT

WANTED = bool(os.environ.get("FUE_HARNESS_TEST_WINE"))


@pytest.fixture
def wine():
    if not WANTED:
        pytest.skip("it takes 1.2 GB for Wine; FUE_HARNESS_TEST_WINE=1 runs it")


@pytest.fixture
def save_wheel():
    """save_wheel(folder, system, edit) saves a published wheel, as edit(files) changes it."""

    def save(folder, system="linux", edit=lambda files: None):
        pinned = CHECKOUT.releases().wheels_of("0.1.17")
        name, content = published_wheel(pinned, Target("3.11", "x86_64", system), print)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            files = {member: archive.read(member) for member in archive.namelist()}
        edit(files)
        folder.mkdir(exist_ok=True)
        with zipfile.ZipFile(folder / name, "w") as archive:
            for member, text in files.items():
                archive.writestr(member, text)
        return folder / name

    return save


@pytest.fixture
def dist(session, tmp_path):
    """A folder with the sdist of 0.1.17, and no wheel yet."""
    (folder := tmp_path / "dist").mkdir()
    sdist = storage.cache_get("downloads", session.source.sdist_sha256)
    (folder / session.source.sdist_name).write_bytes(sdist)
    return folder
