"""Pure functions from a fit, its baseline, its reference and the known bugs to a finding."""
