"""Search random models for faults, and shrink one example of each."""
