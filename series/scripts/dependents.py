# /// script
# [[tool.fue-harness.wheels]]  # it uses all that 0.2.3 does, and fue.plots too
# name = "art_tseries-0.2.2-py3-none-any.whl"
# sha256 = "d7e369ef6c1ab730a09b64933154785f69c2bdacef464c98fe012d7eaf662bc0"
#
# [[tool.fue-harness.wheels]]
# name = "drtran-0.2.6-py3-none-any.whl"
# sha256 = "d7a6d0b45c4f4ce7e9037a7eab46936c0c9b6149ac1f7da81868f27ffe37b6cc"
# ///
"""Each name that the packages above take from fue exists, and their calls fit its signature."""

from pathlib import Path

from _uses import uses_in


def observe():
    packages = [uses_in(wheel) for wheel in sorted(Path(__file__).parent.glob("*.whl"))]
    assert packages, "the header lists no wheel"
    broken = {uses.package: sorted(uses.faults) for uses in packages if uses.faults}
    faults = sorted({fault for uses in packages for fault in uses.faults})
    complaint = f"{' and '.join(broken)} would break: {'; '.join(faults)}"
    assert broken == {}, complaint
    # A call still fits after two parameters change places, so the baseline holds their order.
    return {uses.package: "\n".join(sorted(uses.found)) for uses in packages}
