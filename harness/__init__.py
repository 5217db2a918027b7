"""Regression tests and provenance for the fue time-series estimator."""

__version__ = "0.2.0"
