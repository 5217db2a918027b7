"""What the checks of forecasts and files rest on."""

import math
from typing import NamedTuple

from harness.oracle.noise import ENGINE
from harness.values.model import Model
from harness.values.package import Result

# The package's Python has the core's shortcuts, but the whole of π.
PYTHON = ENGINE._replace(pi=math.pi)


class Fitted(NamedTuple):
    """A sound fit."""

    model: Model  # with the estimates in place of its seeds
    result: Result
