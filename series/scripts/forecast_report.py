# /// script
# dependencies = ["fue[report]"]
# ///
"""With that extra alone, fuf-py and write_forecast_report work, and show true figures."""

import html
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import _theory as theory
import fue
import numpy as np
from _commands import in_this_process
from _figures import description
from _outlooks import outlooks
from _panels import checks_of_figure, panels_of_forecast
from _samples import refusal, sales
from _shown import checks_of_text, merged, table_as_text
from matplotlib.figure import Figure

HEADINGS = ("date", "level", "level std", "change", "change std", "annual", "annual std", "err")


class Report(NamedTuple):
    kind: str
    model: fue.Model
    forecast: fue.ForecastResult
    page: str
    chart: Figure


def observe():
    output, files, page = command()
    usual = [one for one in reports() if one.kind == "in logs"]
    return {
        "command": {"output": output, "files": files, "page": page_text(page)},
        "pages": [page_text(one.page) for one in usual],
        "charts": [description(one.chart) for one in usual],
        "refused": refusal(fue.write_forecast_report, sales(), None, "unfitted.html"),
    }


def checks():
    output, _, page = command()
    stated = {"forecast horizon #": 6, "sigma2 #": 1.25, "exit #": 0}
    found = list(checks_of_text("fuf-py", output, stated))
    _, model = fue.load_fuf("forecast_sales.inp")
    found += of_page("table of fuf-py", page, model, model.forecast_fuf())
    for kind, model, forecast, page, chart in reports():
        found += of_page(f"table {kind}", page, model, forecast)
        found += checks_of_figure(f"chart {kind}", chart, panels_of_forecast(model, forecast))
    # A series of less than a year has no annual change to draw, and still has a table.
    model = sales(10, freq=12, interventions=[])
    short = report("of 10 months", model, model.forecast_fuf(2))
    found += of_page(f"table {short.kind}", short.page, short.model, short.forecast)
    return merged(found)


@cache
def command():
    """The one call that really draws."""
    sales().write_fuf(6, 1.25, path="forecast_sales.inp")
    given = Path("forecast_sales.inp").read_bytes()
    labels = ("--title", "Sales", "--source", "The shop", "--sps", "Retail")
    output = in_this_process("fuf-py", "forecast_sales.inp", *labels)
    assert output.endswith("exit 0")
    assert Path("forecast_sales.inp").read_bytes() == given
    assert Path("forecast_sales_forecast.png").read_bytes().startswith(b"\x89PNG")
    _, model = fue.load_fuf("forecast_sales.inp")
    names = {"inp_name": "forecast_sales.inp", "out_name": "forecast_sales.out"}
    wanted = model.write_fuf_out(model.forecast_fuf(), **names)
    assert Path("forecast_sales.out").read_text() == wanted + "\n"
    files = sorted(path.name for path in Path().iterdir())
    return output, files, read_page("forecast_sales.html")


@cache
def reports():
    return [report(*outlook) for outlook in outlooks(refactor=10.0)]


def report(kind, model, forecast):
    """The chart is taken as it is about to be drawn."""
    charts = []

    def keep(figure, file, **_):
        charts.append(figure)
        file.write("<svg></svg>")

    with mock.patch.object(Figure, "savefig", keep):
        path = fue.write_forecast_report(model, forecast, "page", narrative="<p>It grows.</p>")
    assert path == "page.html"
    return Report(kind, model, forecast, read_page(path), *charts)


def read_page(path):
    """Without the style, the drawing and today's date."""
    page = Path(path).read_text(encoding="utf-8")
    assert page.count("<svg") == 1
    return re.sub(r"(?s)<style>.*?</style>|<svg.*</svg>|\d{4}-\d\d-\d\d", "", page)


def page_text(page):
    """A line for each row of the table, and for each block or labelled value around it."""
    parts = re.split(r"</tr>|</div>|</h1>|</strong>", page)
    lines = [html.unescape(re.sub(r"<[^>]*>", " ", part)).split() for part in parts]
    return "\n".join(" ".join(words) for words in lines if words)


def of_page(output, page, model, forecast):
    before, body, after = re.split("</?tbody>", page)
    rows = [re.findall(r"<td[^>]*>(.+?)</td>", row) for row in body.split("</tr>")]
    table = table_as_text(HEADINGS, filter(None, rows))
    yield from checks_of_text(output, table, true_table(model, forecast))
    yield from checks_of_text("page", page_text(before + after), true_details(model, forecast))


def true_details(model, forecast):
    series = model.series
    first, last = theory.date(series, 0), theory.date(series, len(series) - 1)
    date = "#/#" if series.freq > 1 else "#"
    unit = {1: "periods", 4: "quarters", 12: "months"}[series.freq]
    return theory.of_fit(model) | {
        f"forecast origin {date}": last,
        f"horizon # {unit}": forecast.horizon,
        "σ2 #": forecast.sigma2,
        "n #": len(series),
        f"sample {date} – {date}": [*first, *last],
    }


def true_table(model, forecast):
    """The last year and one more period, the first year ahead, and the last forecast."""
    series, horizon = model.series, forecast.horizon
    count, freq = len(series), series.freq
    past = np.arange(count)[-freq - 1 :]
    steps = np.unique([*range(min(freq, horizon)), horizon - 1])
    nothing = np.full(count, np.nan)

    def column(history, future):
        return [*history[past], *future[steps]]

    # A small change of the transformed series, over the level to the power λ, is a share of it.
    errors = 100 * theory.errors(model) / series.data**model.boxlam
    deviations = 100 * theory.deviations(model, forecast) / forecast.level**model.boxlam
    dates = [theory.date(series, place) for place in [*past, *(count + steps)]]
    return {
        "date #/#" if freq > 1 else "date #": dates,
        "level #": column(series.data, forecast.level),
        "level std #": column(nothing, deviations),
        "change #": column(theory.per_cent(series.data, 1), forecast.diff1),
        "change std #": column(nothing, forecast.diff1_std),
        "annual #": column(theory.per_cent(series.data, freq), forecast.seasonal_diff),
        "annual std #": column(nothing, forecast.seasonal_diff_std),
        "err #": column(errors, np.full(horizon, np.nan)),
    }
