import hashlib
import json
import sys

import pytest

from harness.commands.audit.distribution import wheel_faults
from harness.errors import UsageError
from harness.toolchain.source import load_distribution
from tests.platforms.wheels import (
    ARM,
    LINUX,
    MACOS,
    MUSL,
    PURE,
    RECORD,
    WINDOWS,
    files_of,
    record_of,
    save_wheel,
)
from tests.support import cached_compiles, cli

METADATA = "fue-0.1.17.dist-info/METADATA"
COMMANDS = "fue-0.1.17.dist-info/entry_points.txt"
PYD, SO = "fue/_fue_engine.pyd", "fue/_fue_engine.abi3.so"


def replacing(name, old, new):
    def edit(files):
        assert old in files[name]
        files[name] = files[name].replace(old, new)

    return edit


def renaming(old, new):
    return lambda files: files.update({new: files.pop(old)})


def without(start):
    def edit(files):
        for name in [name for name in files if name.startswith(start)]:
            del files[name]

    return edit


def with_code_of(platform, start):
    """The file whose name starts so gets the content of its like in another platform's wheel."""

    def edit(files):
        (ours,) = (name for name in files if name.startswith(start))
        (files[ours],) = (c for name, c in files_of(platform).items() if name.startswith(start))

    return edit


def omit_the_extension(files):
    files[RECORD] = record_of({name: files[name] for name in files if name != SO})


STALE = replacing("fue/forecast.py", b"xi[nobs + l]", b"xi[nobs + l - 1]")


def test_the_published_wheels_of_each_platform_are_sound(dist):
    # The Windows wheel has CRLF, and its requirements in another order.
    for platform in (LINUX, ARM, MUSL, MACOS, WINDOWS, PURE):
        save_wheel(dist, platform)
    assert wheel_faults(load_distribution(dist)) == []


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        (STALE, "fue/forecast.py differs from the sdist's"),
        (lambda files: files.pop("fue/plots.py"), "fue/plots.py is missing"),
        (lambda files: files.update({"fue/old.py": b""}), "fue/old.py is not in the sdist"),
        (lambda files: files.pop(PYD), "lacks the extension"),
        (lambda files: files.update({PYD: b""}), "is no library in the format PE"),
        (lambda files: files.update({PYD: b"\x7fELF"}), "is no library in the format PE"),
        (renaming(PYD, "fue/_fue_engine.cp310-win_amd64.pyd"), "lacks the extension"),
        (replacing(METADATA, b"Version: 0.1.17", b"Version: 0.1.16"), "0.1.16 for Version"),
        (replacing(METADATA, b"numpy>=1.24", b"numpy>=1.2"), "the sdist has numpy>=1.24"),
        (replacing(METADATA, b"Python: >=3.10", b"Python: >=3.9"), ">=3.9 for Requires-Python"),
        (replacing(METADATA, b"numpy>=1.24", b"numpy>>1"), "cannot be read"),
        (replacing(COMMANDS, b"fue.cli:main", b"fue.cli:old"), "fue-py = fue.cli:old"),
    ],
)
def test_a_wheel_that_is_not_the_sdists_is_named(dist, edit, fault):
    save_wheel(dist)
    wheel = save_wheel(dist, WINDOWS, edit)
    (found,) = wheel_faults(load_distribution(dist))
    assert found.startswith(wheel.name) and fault in found


@pytest.mark.parametrize(
    ("platform", "edit", "fault"),
    [
        (LINUX, without("fue.libs/"), f"{SO} needs libgsl-"),
        (MUSL, without("fue.libs/libgslcblas"), f"{SO} needs libgslcblas-"),
        (MACOS, without("fue/.dylibs/"), f"{SO} needs @loader_path/.dylibs/libgsl."),
        (LINUX, replacing(SO, b"$ORIGIN/../fue.libs", b"/tmp/build/fue.libs"), "needs libgsl-"),
        (WINDOWS, replacing(PYD, b"KERNEL32.dll", b"gslcblas.dll"), "needs gslcblas.dll"),
        (WINDOWS, replacing(PYD, b"VCRUNTIME140.dll", b"python310.dll\0\0\0"), "needs python310"),
        (MACOS, replacing(SO, b"libgsl.28", b"libgsl\xff28"), "cannot be read"),
        (ARM, with_code_of(LINUX, SO), f"{SO} holds code for x86_64, not aarch64"),
        (ARM, with_code_of(LINUX, "fue.libs/libgsl-"), "23.1.0 holds code for x86_64, not aarch64"),
        (MUSL, with_code_of(LINUX, "fue.libs/libgsl-"), "27.0.0 needs libm.so.6"),
        (MACOS, with_code_of(ARM, SO), "is no library in the format Mach-O"),
        (LINUX, lambda files: files.update({SO: files[SO][:4000]}), "does not export PyInit_"),
        (PURE, lambda files: files.update({"tests/a.inp": b""}), "installs tests at the top level"),
    ],
)
def test_a_wheel_that_would_not_load_or_that_litters_is_named(dist, platform, edit, fault):
    wheel = save_wheel(dist, platform, edit)
    first, *_ = wheel_faults(load_distribution(dist))
    assert first.startswith(wheel.name) and fault in first


@pytest.mark.parametrize(
    ("platform", "tag", "fault"),
    [
        (WINDOWS, "win_arm64", f"{PYD} holds code for x86_64, not aarch64"),
        (WINDOWS, "win32", f"{PYD} holds code for x86_64, not i686"),
        (MACOS, "macosx_14_0_universal2", f"{SO} holds code for aarch64, not x86_64"),
        (LINUX, "freebsd_14_0_amd64", "since the system freebsd is unknown"),
    ],
)
def test_a_wheel_is_held_to_all_that_its_name_promises(dist, platform, tag, fault):
    save_wheel(dist, platform).rename(dist / f"fue-0.1.17-cp311-cp311-{tag}.whl")
    (found,) = wheel_faults(load_distribution(dist))
    assert found.endswith(fault)


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        (omit_the_extension, f"{SO} is not mentioned in RECORD"),
        (lambda files: files.update({SO: files[SO] + b"\0"}), f"{SO} didn't match RECORD"),
        (without("fue-0.1.17.dist-info/top"), "top_level.txt, which is not there"),
        (without(RECORD), "cannot be read: RECORD: "),
        (lambda files: files.update({RECORD: b"a,b\n"}), "cannot be read: RECORD: "),
    ],
)
def test_record_must_list_just_the_files_of_the_wheel(dist, edit, fault):
    save_wheel(dist, LINUX, edit, renew_record=False)
    (found,) = wheel_faults(load_distribution(dist))
    assert fault in found


def test_inspecting_prints_nothing_even_at_the_exit(dist):
    save_wheel(dist, LINUX, lambda files: files.update({SO: files[SO][:4000]}))
    script = f"""
import gc, pathlib
from harness.commands.audit.distribution import wheel_faults
from harness.toolchain.source import load_distribution
assert wheel_faults(load_distribution(pathlib.Path({str(dist)!r})))
gc.freeze()  # as the command does
"""
    assert cli("-c", script, program=[sys.executable]).text == ""


def test_a_wheel_of_another_version_or_a_cut_one_is_a_fault(dist):
    wheel = save_wheel(dist)
    wheel.with_name(wheel.name.replace("0.1.17", "0.1.16")).write_bytes(wheel.read_bytes())
    wheel.write_bytes(wheel.read_bytes()[:-1000])
    old, cut = wheel_faults(load_distribution(dist))
    assert "its name is not that of the sdist" in old and "cannot be read" in cut


def test_a_folder_needs_exactly_one_sdist(dist, tmp_path):
    with pytest.raises(UsageError, match="has none"):
        load_distribution(save_wheel(tmp_path / "wheels").parent)
    (dist / "fue-0.1.16.tar.gz").touch()
    with pytest.raises(UsageError, match=r"has fue-0\.1\.16\.tar\.gz, fue-0\.1\.17\.tar\.gz"):
        load_distribution(dist)


def test_an_audit_fails_on_a_wheel_that_it_cannot_run(quick, dist, tmp_path):
    sound = save_wheel(dist)
    stale = save_wheel(dist, MUSL, STALE)
    bare = save_wheel(dist, LINUX, without("fue.libs/"), python="3.12")
    options = ("--engine", dist, "--out", tmp_path / "out")
    done = cli("audit", *options, cwd=quick, code=1, prelude=cached_compiles())
    assert f"{stale.name}: fue/forecast.py differs" in done.out
    assert f"{bare.name}: {SO} needs libgsl-" in done.out
    assert (
        "not run (cp311-cp311-musllinux_1_2_x86_64, cp312-cp312-manylinux2014_x86_64." in done.out
    )

    evidence = json.loads((tmp_path / "out/test-result.json").read_text())
    hashes = {r["name"]: r["digest"].get("sha256") for r in evidence["predicate"]["configuration"]}
    for file in (sound, stale, bare):
        assert hashes[f"dist/{file.name}"] == hashlib.sha256(file.read_bytes()).hexdigest()
    assert evidence["predicate"]["result"] == "FAILED"
