"""Wheels are built as users build them, and installed with only what they declare."""

import os

import pytest
from msgspec.structs import replace

from harness.bank.workspace import RECIPES
from harness.errors import CompileError, EvidenceError
from harness.subjects.factory import SubjectFactory
from harness.subjects.subject import Progress
from harness.toolchain import pythons
from harness.toolchain.pip import Target
from harness.toolchain.published import published_wheel
from harness.values.fit import Request
from tests.support import CHECKOUT, model

WHEEL = CHECKOUT.build("wheel")
LOGLIK = pytest.approx(-53.50869, abs=1e-5)


class Listener(Progress):
    def __init__(self):
        self.said = []

    def announce(self, message):
        self.said.append(message)


def edited(source, *edits, **files):
    tree = source.tree() | files
    for name, old, new in edits:
        assert old.encode() in tree[name]
        tree[name] = tree[name].replace(old.encode(), new.encode(), 1)
    return source.with_tree(tree)


def loglik(subject):
    return subject.fit([Request(model("a2"))])[0].loglik


def test_the_environment_has_what_the_wheel_declares_and_no_more(session, backend, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT.root))
    listing = "import importlib.metadata as m; print(*(d.name.lower() for d in m.distributions()))"
    with SubjectFactory(RECIPES, backend) as factory:
        subject, lines = factory.make(session.source, WHEEL), []
        subject.driver.sandbox.call([*subject.driver.command[:-2], "-c", listing], lines.append)
        assert loglik(subject) == LOGLIK
    names = set(lines[0].decode().split())
    assert {"numpy", "scipy", "cffi", "matplotlib"} <= names
    assert not names & {"setuptools", "pip", "wheel", "pytest", "fue-harness"}
    assert "manylinux" in subject.provenance.artifact


def test_a_wheel_fits_up_to_the_glibc_that_runs_it(session, backend):
    name, content = published_wheel(session.source.published, Target("3.11", "x86_64"), print)

    def tagged(minor):
        label = f"{name.rpartition('-')[0]}-manylinux_2_{minor}_x86_64.whl"
        return replace(session.source, label=label, wheel=content)

    with SubjectFactory(RECIPES, backend) as factory:
        minor = int(factory.make(session.source, WHEEL).provenance.libc.split(".")[1])
        assert loglik(factory.make(tagged(minor), WHEEL)) == LOGLIK
        with pytest.raises(EvidenceError, match="does not fit"):
            factory.make(tagged(minor + 1), WHEEL)


def test_an_edit_to_c_compiles_one_file_and_equals_a_clean_build(session, backend, monkeypatch):
    for name, value in {"CC": "false", "CFLAGS": "-Werror=nonsense", "FUE_SKIP_C": "1"}.items():
        monkeypatch.setenv(name, value)

    def marked():
        mark = f'const char *mark = "{os.urandom(8).hex()}";\n#include'
        return edited(session.source, ("csrc/internal/usmelard.c", "#include", mark))

    with SubjectFactory(RECIPES, backend, progress=(listener := Listener())) as factory:
        first, source = factory.make(marked(), WHEEL), marked()
        second = factory.make(source, WHEEL)
        assert listener.said[-1] == "compiled 1 of 8 files for the wheel"
        assert loglik(second) == LOGLIK
        made = second.provenance
        assert made.binary_sha256 != first.provenance.binary_sha256
        assert {"-O2", "-std=c99"} <= set(made.flags)
        assert not [flag for flag in made.flags if "/" in flag]
        if backend == "host":
            assert (
                made.binary_sha256
                == factory.make(source, WHEEL, fresh=True).provenance.binary_sha256
            )
            assert listener.said[-1] == "compiled 8 of 8 files for the wheel"


def test_sound_changes_to_the_build_and_its_imports(session, tmp_path, monkeypatch):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/math.h").write_text("#error another GSL was found")
    (config := tmp_path / "gsl-config").write_text(f"#!/bin/sh\necho {tmp_path}\n")
    config.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    source = edited(
        session.source,
        ("pyproject.toml", "setuptools>=60,<69", "setuptools>=77"),
        ("pyproject.toml", '{ text = "GPL-2.0-or-later" }', '"GPL-2.0-or-later"'),
        ("setup.py", "import os", "import os; open('CHANGELOG.md').read()"),
        ("src/fue/__init__.py", "from .series", "import matplotlib\nfrom .series"),
        **{"CHANGELOG.md": b"# Changes"},
    )
    with SubjectFactory(RECIPES, "host") as factory:
        assert loglik(factory.make(source, WHEEL)) == LOGLIK


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("csrc/fue_api.h", "typedef", "#error on purpose\ntypedef"), r"fue_api.h:\d+.*on purpose"),
        (("src/fue/_build_cffi.py", "import cffi", "import numpy"), "No module named 'numpy'"),
    ],
)
def test_a_failure_has_the_words_of_the_build(session, edit, words):
    with pytest.raises(CompileError, match=words) as raised:
        session.factory.make(edited(session.source, edit), WHEEL)
    assert "Traceback" not in raised.value.cause


def test_a_new_requirement_of_the_build_is_asked_for_after_a_build_without_it(session):
    session.factory.make(edited(session.source, ("setup.py", "import os", "import os\n")), WHEEL)
    asking = ("setup.py", "\nsetup(", "\nsetup(setup_requires=['cffi<0'],")
    with pytest.raises(EvidenceError, match="cffi<0"):
        session.factory.make(edited(session.source, asking), WHEEL)


def test_a_python_that_is_not_here_comes_from_conda_forge(session, monkeypatch):
    monkeypatch.setattr(pythons, "_described", lambda *_: None)
    python = pythons.find_python(Target("3.11", "x86_64"), print, local=True)
    assert (python.version, bool(python.folders)) == (pythons.PINNED["3.11"], True)
    subject = session.factory.make(session.source, replace(WHEEL, description="fetched"))
    assert f"Python {python.version}" in subject.provenance.compiler
    assert loglik(subject) == LOGLIK
