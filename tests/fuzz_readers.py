"""Fuzz the readers: python tests/fuzz_readers.py -max_total_time=60 (needs atheris)."""

import contextlib
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["harness"]):
    from harness.bugs.record import Record
    from harness.errors import FileError
    from harness.formats.columns import read_series
    from harness.formats.inp import read_inp
    from harness.formats.inp_writer import write_inp
    from harness.formats.out import read_out

DATA = Path(__file__).parent / "data"
EXAMPLES = [
    b'Title\nday;x\n1;0,5\n2;"1.250,5"\n',
    b"x,y\n1,2.5\n2,3\n",
    b"GRADIENT STOPPING\nAFTER 5 ITERATIONS [GRADIENT NORM = 0.0]\n 1.0 (0.1) [1]\nlogelf: -1.5\n",
]


def read_all_ways(content):
    with contextlib.suppress(FileError):
        model = read_inp(content, "x").model
        assert read_inp(write_inp(model).encode(), "x").model.digest() == model.digest()
    with contextlib.suppress(FileError):
        read_out(content, "x")
    with contextlib.suppress(FileError):
        Record(Path("x"), content.decode(errors="replace")).problems()
    for column in (None, "x", "2"):
        with contextlib.suppress(FileError):
            read_series(content, "x", column)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        files = [*DATA.parents[1].glob("series/ordinary/*.inp"), *DATA.glob("format-1/bugs/BUG-*")]
        for number, example in enumerate([*EXAMPLES, *map(Path.read_bytes, files)]):
            Path(corpus, str(number)).write_bytes(example)
        atheris.Setup([*sys.argv, corpus], read_all_ways)
        atheris.Fuzz()
