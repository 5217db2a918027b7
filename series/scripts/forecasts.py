"""Forecasts of every length agree, and a forecast file reads back as the model that wrote it."""

import dataclasses
from pathlib import Path

import fue
import numpy as np
from _samples import close, noise, refusal, sales, write_sales

ROWS = ("level", "level_std", "diff1", "diff1_std", "seasonal_diff", "seasonal_diff_std")


def observe():
    check_horizons()
    check_variance()
    check_forecast_file()
    write_sales("sales.inp")
    return {
        "fields": [field.name for field in dataclasses.fields(fue.ForecastResult)],
        "files": files(),
        "refused": [
            refusal(fue.load_fuf, "sales"),
            refusal(sales().forecast_fuf),
            refusal(sales().write_fuf, 4),
            refusal(sales(ar=[[1.5]]).forecast_fuf, 4),
        ],
    }


def checks():
    yield "the report has the calibration", report_has_calibration
    yield "no change since before the series", no_change_since_before_the_series


def report_of_short_series():
    model = sales(9, mu=0.0, estimate_mu=False, interventions=[])
    return model, fue.write_fuf_out(model, model.forecast_fuf(10))


def report_has_calibration():
    _, report = report_of_short_series()
    assert "Calibration" in report, "it is left out"


def no_change_since_before_the_series():
    model, report = report_of_short_series()
    assert f"{100 * np.log(model.series.data[1]):.4f}" not in report, "a level is given as a change"


def check_horizons():
    model = sales(60, freq=12, ma_s=[[0.3]], ma_s_free=[[False]]).fit()
    whole = model.forecast(26)
    for horizon in (1, 6, 11, 12, 13):
        short = model.forecast(horizon)
        assert short.horizon == horizon
        for row in ROWS:
            assert close(getattr(short, row), getattr(whole, row)[:horizon]), (horizon, row)


def check_variance():
    model = sales().fit()
    usual = model.forecast(6)
    assert close(usual.sigma2, (100 * usual.level_std[0]) ** 2)
    assert close(usual.sigma2, np.mean(model.residuals.data**2), 0.02)
    given = model.forecast_fuf(6, sigma2=4 * usual.sigma2)
    assert close(given.sigma2, 4 * usual.sigma2) and close(given.level, usual.level)
    assert close(given.level_std, 2 * usual.level_std)


def check_forecast_file():
    model = sales().fit()
    wanted = model.forecast(7)
    model.write_fuf(7, path="forecast_sales.inp")
    assert Path("forecast_sales.inp").read_text() == model.write_fuf(7)
    _, read = fue.load_fuf("forecast_sales")
    assert read.write_fuf(7) == model.write_fuf(7)
    found = read.forecast_fuf()
    assert found.horizon == 7 and close(found.sigma2, wanted.sigma2)
    for row in ROWS:  # the file has four decimals of each coefficient
        assert close(getattr(found, row), getattr(wanted, row), 1e-3), row


def files():
    """Of models at their seeds, so that no digit depends on a search."""
    inputs = [
        fue.Intervention("ramp", 9, [0.25, -0.125], [0.5], [True, False], [True]),
        fue.Intervention("custom", data=noise(20), omega=[0.75]),
        fue.Intervention("sin", harmonic=1, omega=[0.5]),
    ]
    full = sales(
        20,
        **{name: [[0.125 * n]] for n, name in enumerate(("ar_s", "ma", "ma_s"), 1)},
        ar_f=[fue.FixedFreqFactor(1, -0.25)],
        ma_f=[fue.FixedFreqFactor(1, -0.5, free=False)],
        ifadf=[0, 1],
        interventions=inputs,
    )
    annual = sales(22, freq=1, start=(1950, 1), estimate_mu=False, refactor=10.0)
    plain = sales(9, mu=0.0, estimate_mu=False, interventions=[])
    annual.write_fuf_out(annual.forecast_fuf(3), "annual.out", "annual.inp", "annual.out")
    return {
        "full": fue.write_fuf(full, 8, 1.5),
        "annual": sales(22, freq=1, start=(1950, 1), estimate_mu=False).write_fuf(3, 0.25),
        "plain": plain.write_fuf(2, 2.0),
        "annual_report": Path("annual.out").read_text(),
        "quarterly_report": report_of_short_series()[1],
    }
