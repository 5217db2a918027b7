import os
import shutil
import subprocess

import pytest

from harness.toolchain.c_probes import with_probes
from harness.toolchain.source import Source
from harness.values.run import Place

PROGRAM = """\
int main(int count, char **words) {
    int total = 1;                  /* runs */
    if (count > 5)                  /* runs */
        total +=
            100;
    else if (count > 4) {           /* runs */
        total = 0;
    } else                          /* runs */
        total += 2;                 /* runs */
    switch (count) {                /* runs */
    case 1: total += 4;             /* runs */
        break;                      /* runs */
    case 2:
        total = 0;
    }
    return total;                   /* runs */
}
"""


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_probes_log_the_statements_that_run_and_change_nothing(tmp_path):
    lines = dict(enumerate(PROGRAM.splitlines(), 1))
    places = [Place("csrc/fue_api.c", n) for n in range(2, 17) if lines[n].strip() != "}"]
    source = Source("toy", {"fue_api.c": PROGRAM.encode(), "fue_api.h": b""})
    (tmp_path / "a.c").write_bytes(with_probes(source, places).files["fue_api.c"])
    subprocess.run(["gcc", "a.c"], cwd=tmp_path, check=True)
    variables = os.environ | {"FUE_HARNESS_EXECUTED": "log"}
    assert subprocess.run(["./a.out"], cwd=tmp_path, env=variables, check=False).returncode == 7
    logged = {int(row.split()[0]) for row in (tmp_path / "log").read_text().splitlines()}
    assert logged == {number for number, line in lines.items() if "runs" in line}
