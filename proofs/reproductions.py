"""Does the reproduction of each record pass with the patch?"""

from harness.bugs.reproduction import reproduction_of
from harness.formats.script_header import read_needs
from harness.oracle.all_checks import ask_oracle
from harness.values.fit import Request, Script
from harness.values.model import Model
from proofs.patches import Engines, Findings, Patch


def reproductions_pass(engines: Engines, patch: Patch) -> Findings | None:
    """That each fails without the patch is shown by tests/bugs/test_reproductions.py."""
    if not engines.builds_for(patch, ["wheel"]):
        return None
    found, requests = Findings(), {}
    for record in patch.mends:
        reproduction = reproduction_of(record)
        if reproduction and not record.get("not_in_python"):
            requests[record.id] = _request(reproduction.script().encode())
        elif record.id in patch.own and not record.merged_into:
            found.notes.append(f"{record.id} has none that the package can run")
    fits = engines.patched(patch, "wheel").fit(list(requests.values()))
    for (bug, request), fit in zip(requests.items(), fits, strict=True):
        review = ask_oracle(request, fit)
        found.faults += [f"{bug}: {objection}" for objection in review.objections]
        found.faults += [f"{bug}: skipped {reason}" for reason in review.unchecked]
    return found


def _request(code: bytes) -> Request:
    name = "reproduction.py"
    script = Script(name, ((name, code),), read_needs(code, name).libraries)
    return Request(Model(()), script=script)
