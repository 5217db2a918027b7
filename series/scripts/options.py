"""`chkma` and `hessian` have their effects."""

import fue
import numpy as np
from _samples import close, noise, sales


def observe():
    usual, searched = sales().fit(), sales(hessian="bfgs").fit()
    assert close(searched.params, usual.params)
    assert not close(searched.std_errors, usual.std_errors, 1e-3)
    assert "Standard errors: bfgs\n" in searched.write_out()
    assert "Standard errors: fdhess\n" in usual.write_out()

    # Held outside the unit circle, an MA(2) is refused only where invertibility is checked.
    def fitted(**options):
        series = fue.TimeSeries(np.diff(noise(41)))
        held = {"ma": [[0.2, 1.05]], "ma_free": [[False, False]]}
        try:
            return fue.Model(series, ar=[[0.1]], **held, **options).fit()
        except RuntimeError:
            return None

    unchecked = fitted(chkma=False)
    assert unchecked and not fitted()
    assert "unconstrained search" in unchecked.write_out()
    return {}
