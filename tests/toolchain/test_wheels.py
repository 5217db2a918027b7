"""The package's environment, and wheels that are built or published."""

import base64
import functools
import hashlib
import io
import os
import tarfile
import zipfile

import pytest

from harness import storage
from harness.errors import CompileError, EvidenceError
from harness.toolchain import environment, index
from harness.toolchain.backend import Interpreter
from harness.toolchain.wheels import build_wheel
from tests.support import CHECKOUT, series

SCRIPT = "src/fue/_build_cffi.py"
EXTENSION = "fue/_fue_engine.abi3.so"
FIT = """
import sys
sys.path.insert(0, "site")
import fue, fue._fue_engine
_, model = fue.load("a.inp")
model.fit()
model.forecast(3), model.write_pre("a.pre"), model.write_out("a.out")
print(f"{model._result.loglik:.5f}")
"""
LOGLIK = "-53.50869"


@functools.cache
def sdist(version="0.1.17"):
    digest = CHECKOUT.releases().releases[version]
    packed = storage.cache_get("downloads", digest) or index.download_sdist(version)
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        files = (member for member in archive if member.isfile())
        return {file.name.partition("/")[2]: archive.extractfile(file).read() for file in files}


def edited(name, old, new):
    assert old.encode() in sdist()[name]
    return sdist() | {name: sdist()[name].replace(old.encode(), new.encode(), 1)}


def members(wheel):
    with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}


def run_python(sandbox, code):
    lines = []
    done = sandbox.call([*sandbox.toolchain.python, "-c", code], lines.append)
    assert done.exit_code == 0, done.errors
    return [line.decode().strip() for line in lines]


def fit_with(wheel, sandbox):
    sandbox.put({f"site/{name}": content for name, content in members(wheel).items()})
    sandbox.put({"a.inp": series("a2").read_bytes()})
    return run_python(sandbox, FIT)[-1]


@pytest.fixture
def host(open_sandbox):
    return open_sandbox("host", subject="package")


@pytest.fixture
def built(host):
    return build_wheel(sdist(), host, 2, print)


def test_the_environment_has_its_pins_and_nothing_of_ours(open_sandbox, backend, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT.root))
    sandbox = open_sandbox(backend, subject="package")
    *found, rest = run_python(
        sandbox,
        "import importlib.metadata as m, importlib.util as u, os, platform, numpy\n"
        "print('Python', platform.python_version())\n"
        "for found in m.distributions(): print(found.name, found.version)\n"
        "print(u.find_spec('fue'), u.find_spec('harness'), len(os.listdir('/proc/self/task')))",
    )
    assert sorted(found) == sorted(sandbox.toolchain.packages.split(", "))
    assert rest == "None None 1"


def test_a_built_wheel_and_the_published_one_fit_alike(open_sandbox, backend):
    sandbox = open_sandbox(backend, subject="package")
    assert fit_with(build_wheel(sdist(), sandbox, 2, print), sandbox) == LOGLIK
    name, wheel = index.published_wheel("0.1.17", CHECKOUT.releases().wheels, sandbox.toolchain)
    assert "manylinux" in name
    assert fit_with(wheel, sandbox) == LOGLIK


def test_a_release_without_wheels_builds(host):
    assert index.published_wheel("0.1.2", CHECKOUT.releases().wheels, host.toolchain) is None
    assert fit_with(build_wheel(sdist("0.1.2"), host, 2, print), host) == LOGLIK


def test_an_edit_to_python_needs_no_build(host, built, monkeypatch):
    tree = edited("src/fue/model.py", "import", "import ")
    with monkeypatch.context() as patch:
        patch.setattr(host, "call", pytest.fail)
        wheel = members(build_wheel(tree, host, 2, pytest.fail))
    module = tree["src/fue/model.py"]
    digest = base64.urlsafe_b64encode(hashlib.sha256(module).digest()).rstrip(b"=")
    assert wheel["fue/model.py"] == module
    assert b"fue/model.py,sha256=" + digest in wheel["fue-0.1.17.dist-info/RECORD"]


def test_an_edit_to_c_compiles_one_file_and_equals_a_fresh_build(
    open_sandbox, backend, monkeypatch
):
    for name, value in {"CC": "false", "CFLAGS": "-Werror=nonsense", "FUE_SKIP_C": "1"}.items():
        monkeypatch.setenv(name, value)
    sandbox = open_sandbox(backend, subject="package")

    def tree():
        mark = f'const char *mark = "{os.urandom(8).hex()}";\n#include'
        return edited("csrc/internal/usmelard.c", "#include", mark)

    first, second = build_wheel(tree(), sandbox, 2, print), tree()
    compiled, call = [], sandbox.call
    monkeypatch.setattr(sandbox, "call", lambda command, _=None: call(command, compiled.append))
    wheel = build_wheel(second, sandbox, 2, print)
    assert len(compiled) == 1
    assert members(wheel)[EXTENSION] != members(first)[EXTENSION]
    assert wheel == build_wheel(second, sandbox, 2, print, fresh=True)
    assert len(compiled) == 1 + 8


def test_the_flags_of_its_script_take_effect(host, built):
    wheel = build_wheel(edited(SCRIPT, '"-O2"', '"-Ofast"'), host, 2, print)
    assert members(wheel)[EXTENSION] != members(built)[EXTENSION]


def test_a_module_that_the_script_imports_is_part_of_the_script(host):
    def version(number):
        tree = {
            "setup.py": b"import sys, setuptools; sys.path.insert(0, 'src'); import fue\n"
            b"setuptools.setup(name='fue', version=fue.version)",
            "src/fue/__init__.py": f"version = '{number}'".encode(),
        }
        return members(build_wheel(tree, host, 2, pytest.fail))

    assert "fue-1.dist-info/METADATA" in version(1)
    assert "fue-2.dist-info/METADATA" in version(2)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("csrc/fue_api.h", "typedef", "#error on purpose\ntypedef"), r"fue_api.h:\d+.*on purpose"),
        ((SCRIPT, "import cffi", "import absent"), "No module named 'absent'"),
    ],
)
def test_a_failure_has_the_words_of_the_build(host, edit, words):
    with pytest.raises(CompileError, match=words) as raised:
        build_wheel(edited(*edit), host, 2, print)
    assert "Traceback" not in raised.value.cause


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
@pytest.mark.parametrize("version", ["3.11.0", "3.12.0", "3.13.0", "3.14.0"])
def test_the_pins_serve_each_python(version, machine, monkeypatch):
    monkeypatch.setattr(index, "pinned_wheel", lambda *_: b"")
    names = environment.download_wheels(Interpreter(version, "", machine, "2.28"), print)
    assert {"numpy", "scipy", "cffi", "setuptools"} <= {name.split("-")[0] for name in names}


def test_a_python_that_the_pins_do_not_serve():
    with pytest.raises(EvidenceError, match=r"(?s)numpy .* glibc 2\.17.*Use Docker"):
        environment.download_wheels(Interpreter("3.11.2", "", "x86_64", "2.17"), print)
