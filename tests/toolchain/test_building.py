import io
import os
import tarfile

import pytest
from msgspec.structs import replace

from harness.bank.workspace import RECIPES
from harness.errors import EvidenceError, UsageError
from harness.subjects.factory import SubjectFactory
from harness.toolchain import host_toolchain, sysroots
from harness.toolchain.engines import load_source
from harness.toolchain.pip import download_sdist
from harness.values.fit import Request
from tests.support import CHECKOUT, COMMENT, LOWER, cli, model, replace_in, series, start


@pytest.mark.parametrize(
    ("build", "old", "new", "found"),
    [
        ("x87", "-O0", "-O2", "found 32-bit words with macheps 2.22045e-16"),
        ("sse2", "-O0", "-O3, -ffast-math", "found 64-bit words with macheps 0"),
        ("sse2", "-O0", "-O2, -mfma", "and fused multiply-add"),
    ],
)
def test_a_build_must_prove_its_arithmetic(workspace, build, old, new, found):
    replace_in(workspace / "builds" / f"{build}.yaml", f"{old}]", f"{new}]")
    message = cli("run", "--build", build, cwd=workspace, code=3).err
    assert "expected" in message
    assert found in message


def test_builds_lists_what_is_measured_and_what_is_missing(workspace):
    replace_in(workspace / "builds/typx.yaml", "maxcmax = 5;", "no such text")
    text = cli("builds", "-b", "x87", "-b", "typx", cwd=workspace, code=3).out
    assert "1.0842e-19" in text
    assert "exactly once, and matches 0 times" in text


def test_the_compilers_error_is_shown(engine, workspace, backend):
    broken = engine(("fue_api.c", "spec->chkma       = 1;", "spec->chkma = nonsense;"))
    done = cli("run", "-b", "x87", "--engine", broken, "--backend", backend, cwd=workspace, code=3)
    assert "fue_api.c" in done.err
    assert "'nonsense' undeclared" in done.err


def test_only_what_changed_is_compiled_and_nothing_is_stale(engine, workspace):
    def run(folder, code):
        return cli(
            "run", "-b", "x87", "--no-file", "--engine", folder, cwd=workspace, code=code
        ).err

    unique = (*COMMENT[:2], os.urandom(8).hex())
    assert "compiling 1 of 8" in run(engine(unique), 0)
    assert "compiling" not in run(engine(unique), 0)
    folder = engine(unique)
    file = folder / "csrc" / LOWER[0]
    before = file.stat()
    engine(unique, LOWER)  # the same size, and now the same time
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    run(folder, 1)
    header = ("internal/fue.h", "#define MAXSTR 90", f"#define MAXSTR 90 /* {unique[2]} */")
    assert "compiling 8 of 8" in run(engine(header), 0)


def test_two_runs_at_once_compile_once(engine, workspace):
    folder = engine((*COMMENT[:2], os.urandom(8).hex()))
    runs = [start("run", "-b", "sse2", "--engine", folder, cwd=workspace) for _ in range(3)]
    texts = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0, 0]
    assert sum("compiling" in text for text in texts) == 1


def test_the_users_compiler_settings_do_not_leak(engine, workspace, tmp_path):
    (tmp_path / "math.h").write_text("#error leaked")
    folder = engine((*COMMENT[:2], os.urandom(8).hex()))
    leaks = {"CC": "false", "CFLAGS": "-ffast-math", "CPATH": tmp_path}
    assert "PASSED" in cli("run", "--engine", folder, cwd=workspace, **leaks).out


def test_a_local_sdist_is_the_same_engine(tmp_path, session, engine):
    (sdist,) = download_sdist("0.1.17").files.values()
    (tmp_path / "fue.tar.gz").write_bytes(sdist)
    for choice in (tmp_path / "fue.tar.gz", engine(), engine() / "csrc"):
        assert load_source(str(choice), CHECKOUT.releases()).digest() == session.source.digest()


@pytest.mark.parametrize("name", ["fue/../../evil.c", "/evil.c"])
def test_an_sdist_may_not_leave_its_folder(tmp_path, name):
    with tarfile.open(tmp_path / "bad.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    with pytest.raises(UsageError, match="outside its folder"):
        load_source(str(tmp_path / "bad.tar.gz"), CHECKOUT.releases())


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ("9.9.9", "not pinned"),
        ("series", "no csrc/"),
        ("LICENSE", "not a readable"),
        ("x", "neither"),
    ],
)
def test_a_wrong_engine_is_bad_usage(choice, cause):
    assert cause in cli("fit", series("f"), "--engine", choice, code=2).err


def test_a_release_with_another_hash_is_refused(workspace):
    replace_in(workspace / "builds/engines.yaml", "34d3d8a6", "ffffffff")
    assert "does not match" in cli("run", cwd=workspace, code=3).err


def test_a_machine_without_a_compiler_fetches_one(session, bare_path):
    with SubjectFactory(RECIPES, "host") as factory:
        (build,) = CHECKOUT.builds(["sse2"])
        fit = factory.subject(session.source, build).fit([Request(model("a1"))])[0]
        assert "/kits/" in factory.sandbox(build).toolchain.compiler[0]
    assert fit.in_words() == session.subject("sse2").fit([Request(model("a1"))])[0].in_words()


def test_elsewhere_it_names_what_to_install(monkeypatch):
    monkeypatch.setattr(sysroots, "can_fetch", lambda: False)
    build = replace(CHECKOUT.builds(["x87"])[0], compiler="gcc-99")
    with pytest.raises(EvidenceError, match=r"(?s)gcc-99.*Install Docker"):
        host_toolchain.find_toolchain(build, print)
