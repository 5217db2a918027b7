# /// script
# dependencies = ["jinja2>=3.0", "pandas>=2.0"]
# ///
"""In the HTML report, a title stays text."""

from pathlib import Path
from unittest import mock

import fue
from _samples import sales


def observe():
    model = sales()
    # The chart is slow to draw. If this private name goes, the script only takes longer.
    with mock.patch("fue.report_forecast._make_charts_svg", return_value="", create=True):
        fue.write_forecast_report(model, model.forecast_fuf(4), "page", title="Prices <food>")
    assert "<food>" not in Path("page.html").read_text(encoding="utf-8")
    return {}
