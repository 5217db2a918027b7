"""The models and horizons on which each table and plot of a forecast is checked."""

from _samples import sales


def outlooks(refactor):
    """Yields the kind of sample, a model and its forecast.

    A check is named after the kind, so that a known fault in one kind hides nothing in another.
    The models stay at their seeds, so that no digit depends on a search.
    """
    for kind, horizon, options in (
        ("in logs", 12, {"count": 30, "freq": 1, "start": (1951, 1)}),
        ("in logs", 8, {}),
        ("in logs", 5, {"freq": 12, "start": (1995, 7)}),
        ("in levels", 6, {"boxlam": 1.0}),
        ("in levels", 4, {"boxlam": 0.5}),
        ("in levels", 5, {"boxlam": -0.5}),
        ("of 14 months", 2, {"count": 14, "freq": 12, "interventions": []}),
        ("far ahead", 30, {"count": 24, "D": 1}),
    ):
        model = sales(refactor=refactor, mu=refactor / 100, **options)
        yield kind, model, model.forecast_fuf(horizon)
