# /// script
# dependencies = ["jinja2>=3.0", "pandas>=2.0"]
# ///
"""fuf-py and write_forecast_report, which need jinja2.

It lists pandas too, so that one environment serves all the scripts that need more libraries.
"""

import re
from pathlib import Path
from unittest import mock

import fue
from _commands import in_new_process
from _figures import description
from _samples import refusal, sales
from matplotlib.figure import Figure


def observe():
    annual = sales(30, freq=1, start=(1951, 1), refactor=10.0, mu=0.1)
    monthly = sales(30, freq=12, start=(1995, 7))
    return {
        "command": command(),
        "annual": report(annual, 12, narrative="<p>Sales grow.</p>"),
        "monthly": report(monthly, 3),
        "refused": refusal(fue.write_forecast_report, sales(), None, "unfitted.html"),
    }


def page_text(path):
    """Without the style, the drawing and today's date."""
    page = Path(path).read_text(encoding="utf-8")
    assert page.count("<svg") == 1
    page = re.sub(r"(?s)<style>.*?</style>|<svg.*</svg>|\d{4}-\d\d-\d\d", "", page)
    rows = (
        " ".join(re.sub(r"<[^>]*>", " ", row).split()) for row in re.split("</tr>|</div>", page)
    )
    return "\n".join(filter(None, rows))


def command():
    sales().write_fuf(6, 1.25, path="forecast_sales.inp")
    given = Path("forecast_sales.inp").read_bytes()
    labels = ("--title", "Sales", "--source", "The shop", "--sps", "Retail")
    output = in_new_process("fuf-py", "forecast_sales.inp", *labels)
    assert Path("forecast_sales.inp").read_bytes() == given
    assert Path("forecast_sales_forecast.png").read_bytes().startswith(b"\x89PNG")
    _, model = fue.load_fuf("forecast_sales.inp")
    names = {"inp_name": "forecast_sales.inp", "out_name": "forecast_sales.out"}
    wanted = model.write_fuf_out(model.forecast_fuf(), **names)
    assert Path("forecast_sales.out").read_text() == wanted + "\n"
    files = sorted(path.name for path in Path().iterdir())
    return {"output": output, "files": files, "page": page_text("forecast_sales.html")}


def report(model, horizon, **options):
    """The figure is taken as it is about to be drawn."""
    figures = []

    def keep(figure, file, **_):
        figures.append(description(figure))
        file.write("<svg></svg>")

    with mock.patch.object(Figure, "savefig", keep):
        path = fue.write_forecast_report(model, model.forecast_fuf(horizon), "page", **options)
    return {"path": path, "page": page_text(path), "figure": figures}
