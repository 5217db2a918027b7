"""Charts of the recorded runs, or of any series."""
