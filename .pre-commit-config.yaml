# The tools come from tox's environment, so their versions are those of requirements.lock.
repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, mypy and the import contracts
        entry: ./tox -q -e lint
        language: system
        types: [python]
        pass_filenames: false
