"""What the harness asks of the driver, one batch after another."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple


class Batch(NamedTuple):
    """The requests, with their limits."""

    withhold_extension: bool  # the same in every batch
    requests: list[bytes]
    jobs: int
    seconds: float  # for each request


def batches(orders: BinaryIO, out: BinaryIO) -> Iterator[Batch]:
    """Going on to the next tells the harness, by an empty line, that the last is done."""
    home = Path.cwd()  # importing the package may change it
    while order := orders.readline().split():
        file = home / os.fsdecode(order[0])
        options, *requests = file.read_bytes().splitlines()
        file.unlink()
        withhold_extension = json.loads(options)["withhold_extension"]
        yield Batch(withhold_extension, requests, max(1, int(order[1])), float(order[2]))
        out.write(b"\n")
        out.flush()
