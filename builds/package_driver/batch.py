"""What one call of the driver is asked to do."""

from pathlib import Path
from typing import NamedTuple


class Batch(NamedTuple):
    """The requests, with their limits."""

    package: Path  # the folder in which the wheel is installed
    withhold_extension: bool
    requests: list[bytes]
    jobs: int
    seconds: float  # for each request
    scratch: Path
