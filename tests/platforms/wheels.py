"""The files of release 0.1.17, as published or with an edit."""

import base64
import hashlib
import io
import tarfile
import zipfile
from functools import cache

from harness import storage
from harness.toolchain import pip
from tests.support import CHECKOUT

RECORD = "fue-0.1.17.dist-info/RECORD"
LINUX, ARM, WINDOWS, PURE = "manylinux_2_28_x86_64", "manylinux_2_28_aarch64", "win_amd64", "any"
MUSL, MACOS = "musllinux_1_2_x86_64", "macosx_14_0_arm64"


@cache
def published(platform, python="3.11"):
    """The name and the content of a wheel."""
    pinned = CHECKOUT.releases().wheels_of("0.1.17")
    tag = "py3" if platform == PURE else f"cp{python.replace('.', '')}"
    for name in (name for name in pinned if f"-{tag}-" in name and f"{platform}.whl" in name):
        if content := storage.cache_get("published", pinned[name]):
            return name, content
    options = ["--no-deps", "--only-binary=:all:", f"--python-version={python}"]
    found = pip.download("a wheel", ["fue==0.1.17"], [*options, f"--platform={platform}"])
    ((name, content),) = found.files.items()
    assert f"-{tag}-" in name
    return name, content


def files_of(platform, python="3.11"):
    with zipfile.ZipFile(io.BytesIO(published(platform, python)[1])) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}


def save_wheel(folder, platform=LINUX, edit=None, *, python="3.11", renew_record=True):
    """A published wheel, as edit(files) changes it."""
    name, content = published(platform, python)
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(content)
    if edit:
        edit(files := files_of(platform, python))
        if renew_record:
            files[RECORD] = record_of(files)
        with zipfile.ZipFile(folder / name, "w") as archive:
            for member, text in files.items():
                archive.writestr(member, text)
    return folder / name


def record_of(files):
    def row(name):
        digest = base64.urlsafe_b64encode(hashlib.sha256(files[name]).digest()).rstrip(b"=")
        return f"{name},sha256={digest.decode()},{len(files[name])}\n"

    return "".join([*map(row, files.keys() - {RECORD}), f"{RECORD},,\n"]).encode()


def edit_sdist(folder, file, old, new):
    (sdist,) = folder.glob("*.tar.gz")
    original = io.BytesIO(sdist.read_bytes())
    with tarfile.open(fileobj=original) as source, tarfile.open(sdist, "w:gz") as edited:
        for member in filter(tarfile.TarInfo.isfile, source):
            content = source.extractfile(member).read()
            if member.name == f"fue-0.1.17/{file}":
                assert old in content
                content = content.replace(old, new, 1)
            member.size = len(content)
            edited.addfile(member, io.BytesIO(content))
    return sdist
