"""A script asks for an extra by name, and the wheel under test says what that brings."""

import pytest

from harness.formats.script_header import read_needs, with_extras_resolved

DECLARED = [
    "numpy>=1.24",
    'jinja2>=3.0; extra == "report"',
    'colorama; extra == "report" and sys_platform == "win32"',
    'weasyprint; extra == "pdf"',
    'fue[report,pdf,all]; extra == "all"',
]


@pytest.mark.parametrize(
    ("asked", "platform", "installed"),
    [
        (["fue"], "linux", []),
        (["fue[report]>=0.1", "pandas"], "linux", ["jinja2>=3.0", "pandas"]),
        (["fue[report]"], "win32", ["colorama", "jinja2>=3.0"]),
        (["FUE[all]"], "linux", ["jinja2>=3.0", "weasyprint"]),
        (["fue[absent]"], "linux", []),
    ],
)
def test_an_extra_brings_its_libraries_and_never_a_published_fue(asked, platform, installed):
    needs = read_needs(f"# /// script\n# dependencies = {asked}\n# ///\n".encode(), "case.py")
    assert with_extras_resolved(needs.libraries, DECLARED, {"sys_platform": platform}) == installed
