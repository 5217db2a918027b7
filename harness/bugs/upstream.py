"""Upstream's own past bugs, and how each shows in a result."""

from functools import cache
from pathlib import Path

from msgspec import Struct

from harness import storage
from harness.values.fault import Fault
from harness.values.model import Model

_FILE = Path(__file__).with_suffix(".yaml")


class UpstreamBug(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """One row of upstream.yaml, which explains the fields."""

    record: int
    title: str
    mended: str = ""
    check: str = ""
    mark: str = ""
    inputs: tuple[str, ...] = ()
    drift: bool = False
    quantity: str = ""
    had: str = ""
    clean: str = ""
    build: str = "wheel"
    case: str = "box_jenkins/f"
    unseen: str = ""

    @property
    def name(self) -> str:
        return f"upstream's BUG-{self.record:04d}"

    def shows_as(self, fault: Fault, model: Model) -> bool:
        if fault.check != self.check or self.mark not in fault.mark:
            return False
        if self.drift:
            is_differenced = model.observations_used() < len(model.data)
            return is_differenced and bool(model.mean.free or model.mean.value)
        return not self.inputs or any(entry.kind in self.inputs for entry in model.inputs)


@cache
def upstream_bugs() -> tuple[UpstreamBug, ...]:
    rows = storage.parse_yaml(storage.read_stored(_FILE), _FILE)
    return storage.convert(rows, tuple[UpstreamBug, ...], _FILE)
