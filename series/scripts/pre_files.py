"""The package can go on from the files that it writes, and from those with remarks."""

from pathlib import Path

import fue
import numpy as np
from _samples import close, sales


def checks():
    yield "fixed-frequency AR beside a unit root", beside_a_unit_root
    yield "announced step", announced_step
    yield "remark after a count of zero", lambda: with_remark("variables", " none")
    yield "remark after the differences", lambda: with_remark("differences", " (logarithms)")
    yield "remark after an observation", lambda: with_remark("Time series", " provisional")


def beside_a_unit_root():
    """A sinusoid with hardly any noise takes the estimate to within 5e-7 of −1."""
    steps = np.arange(60)
    data = np.cos(np.pi * steps / 6) + 1e-4 * np.sin(steps**2)
    factor = fue.FixedFreqFactor(1, -0.9999998)
    model = fue.Model(fue.TimeSeries(data), ar_f=[factor]).fit()
    assert -1 < model.params[0] < -0.9999995, "the estimate is not beside the unit root"
    model.write_pre("edge.pre")
    fue.load("edge.pre")[1].fit()


def announced_step():
    """Its size is known and held, and it starts after the last observation."""
    step = fue.Intervention("step", at=42, omega=[5.0], omega_free=[False])
    model = sales(interventions=[step]).fit()
    model.write_pre("announced.pre")
    again = fue.load("announced.pre")[1].fit()
    assert close(again.forecast(6).level, model.forecast(6).level, 1e-5), "another forecast"


def with_remark(title, remark):
    """The remark goes on the first line of the section with this title."""
    sales(interventions=[]).fit().write_pre("plain.pre")
    lines = Path("plain.pre").read_text().split("\n")
    at = next(at for at, line in enumerate(lines) if title in line)
    lines[at + 1] += remark
    Path("remark.pre").write_text("\n".join(lines))
    plain, remarked = fue.load("plain.pre")[1], fue.load("remark.pre")[1]
    assert remarked.fit().loglik == plain.fit().loglik, "another model"
