"""A workspace: its builds, cases, references and baselines."""
