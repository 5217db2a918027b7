"""Measure the harness beside its yardsticks, in one run: tox -e bench [-- PART...]

Each quick figure is the best of a few tries, and every target is a ratio.
"""

import argparse
import compileall
import sys
import tempfile
from pathlib import Path

from growth import cases, commands, hunt, length
from last_release import audit, edit, tests, tox
from overheads import bisect, warm, wheel, windows
from timing import CHECKOUT, Bench

from harness.bank.workspace import RECIPES, SHIPPED
from harness.report.console import table
from harness.subjects.factory import SubjectFactory
from harness.suite.session import Session

_IN_ORDER = (warm, edit, bisect, wheel, windows, audit, hunt, cases, length, commands, tox, tests)
PARTS = {part.__name__: part for part in _IN_ORDER}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tox -e bench --", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--tiny", action="store_true", help="only show that the parts work")
    options = parser.parse_args()
    for name in options.parts:
        if name not in PARTS:
            parser.error(f"there is no part {name}")

    compileall.compile_dir(SHIPPED / "harness", quiet=1)  # as an installed wheel is
    with tempfile.TemporaryDirectory() as scratch, SubjectFactory(RECIPES, "host") as factory:
        bench = Bench(Session(CHECKOUT, factory), Path(scratch), options.tiny)
        chosen = options.parts or PARTS
        rows = [row for name in chosen for row in PARTS[name](bench)]
        print(f"{bench.session.subject('sse2').provenance.cpu}, {factory.jobs} cores")
    if options.tiny:
        print(f"{len(rows)} measures work. At this size their figures mean nothing.")
        return
    cells = (
        [
            row.measure,
            f"{row.ours:.3g} {row.unit}",
            f"{row.yardstick}, {row.theirs:.3g} {row.unit}",
            f"{row.ours / row.theirs:.2f}",
            row.most,
            "MISSED" if row.misses_its_target else "",
        ]
        for row in rows
    )
    table(["measure", "ours", "yardstick", "ratio", "at most", ""], cells)
    sys.exit(any(row.misses_its_target for row in rows))


if __name__ == "__main__":
    main()
