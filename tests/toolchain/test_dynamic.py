"""Sanitized programs and extensions, which unlike our other programs are not static."""

import sys
import sysconfig

import pytest

from harness.errors import EvidenceError

FAULTY = b"""#include <stdio.h>
#include <gsl/gsl_vector.h>
static void spoil(gsl_vector *vector, int at) { vector->data[at] = 1; }
int main(int count, char **words) {
    gsl_vector *vector = gsl_vector_alloc(2);
    if (words[1][0] == 'o') spoil(vector, count);
    if (words[1][0] == 'u') printf("%d", 2147483646 + count);
    gsl_vector_free(vector);
}
"""
EXTENSION = b"""#include <Python.h>
#include <gsl/gsl_sf_gamma.h>
int factorial(int number) { return Py_IsInitialized() * gsl_sf_fact(number); }
"""


def check_reports(sandbox):
    tools = sandbox.toolchain
    sandbox.put({"faulty.c": FAULTY})
    flags = ["-fsanitize=address,undefined", "-g", *tools.linking]
    done = sandbox.call([*tools.compiler, *flags, "faulty.c", "-o", "faulty", *tools.libraries])
    assert done.exit_code == 0, done.errors
    assert sandbox.call(["./faulty", "sound"]) == (0, "")
    overflow = sandbox.call(["./faulty", "overflow"]).errors
    assert "heap-buffer-overflow" in overflow
    assert any("in spoil" in line and "faulty.c:3" in line for line in overflow.splitlines())
    assert "faulty.c:7:29: runtime error" in sandbox.call(["./faulty", "undefined"]).errors


def test_reports_name_function_file_and_line(open_sandbox, backend):
    check_reports(open_sandbox(backend, sanitize=True))


def test_a_bare_machine_sanitizes(open_sandbox, bare_path):
    sandbox = open_sandbox("host", sanitize=True)
    assert "/kits/" in sandbox.toolchain.compiler[0]
    check_reports(sandbox)


def test_a_bare_machine_links_an_extension(open_sandbox, bare_path):
    sandbox = open_sandbox("host", subject="package")
    tools = sandbox.toolchain
    sandbox.put({"x.c": EXTENSION})
    folders = [flag for flag in tools.libraries if flag.startswith("-L")]
    folders.append(f"-I{sysconfig.get_path('include')}")
    done = sandbox.call([*tools.compiler, "-shared", "-fPIC", "x.c", *folders, "-lgsl", "-ox.so"])
    assert done.exit_code == 0, done.errors
    code = "import ctypes; raise SystemExit(ctypes.CDLL('./x.so').factorial(4))"
    assert sandbox.call(["env", *tools.loading, sys.executable, "-c", code]) == (24, "")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"subject": "package", "target": "i686"}, "must run natively"),
        ({"sanitize": True, "emulate": True}, "must run natively"),
        ({"sanitize": True, "compiler": "clang"}, "with gcc"),
    ],
)
def test_what_cannot_work_is_refused(open_sandbox, backend, changes, cause):
    with pytest.raises(EvidenceError, match=cause):
        open_sandbox(backend, **changes)
