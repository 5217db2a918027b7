- id: fue-harness
  name: fue-harness
  description: Compare the engine in this checkout with its baselines.
  entry: fue-harness run --no-file
  language: python
  # pre-commit does not match `files` against deleted files, so a filter would miss some commits.
  always_run: true
  pass_filenames: false
  require_serial: true
