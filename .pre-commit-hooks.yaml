- id: fue-harness
  name: fue-harness
  description: Compare the engine in this checkout with its baselines.
  entry: fue-harness run --no-file
  language: python
  files: ^(csrc/|src/|setup\.(py|cfg)$|pyproject\.toml$)|(^|/)(series|reference_runs|builds|bugs)/
  pass_filenames: false
  require_serial: true
