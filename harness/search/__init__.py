"""Ways to reach other models and starting points."""
