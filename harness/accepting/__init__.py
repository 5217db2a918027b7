"""Make results the baselines, and bring the records into line with them."""
