"""Regression tests and provenance for the fue time-series estimator."""

__version__ = "0.1.0"
