from harness.subjects.measured import MeasuredPackage
from harness.values.fit import Request, Script
from harness.values.model import Model
from harness.values.run import WHOLE_FILE

FILES = {
    "src/fue/extra.py": b"""\
from pathlib import Path
def read():
    return Path(__file__).with_name("read.txt").read_text()
def never():
    return 1
""",
    "src/fue/read.txt": b"1",
    "src/fue/unread.txt": b"2",
}
IN_A_CHILD = """\
import subprocess, sys
def observe():
    subprocess.run([sys.executable, "-c", "import fue.extra; fue.extra.read()"], check=True)
    return {}
"""
LOOKING = """\
from importlib.util import find_spec
def observe():
    return {"found": [name for name in ("coverage", "fue.extra", "fue.model") if find_spec(name)]}
"""


def script(text):
    return Request(Model(()), script=Script("case.py", (("case.py", text.encode()),)))


def test_a_child_process_is_measured_and_the_tested_package_gains_nothing(session):
    package, seen = session.subject("wheel"), {}
    copy = MeasuredPackage(package, FILES, FILES, core={})
    copy.run((), [script(IN_A_CHILD)], seen.__setitem__, is_enough=lambda: False)
    lines = {("src/fue/extra.py", line) for line in (1, 2, 3, 4)}
    assert list(seen.values()) == [{*lines, ("src/fue/read.txt", WHOLE_FILE)}]
    (fit,) = package.fit([script(LOOKING)])
    assert ("fue.model",) in fit.outputs.values()
