# It audits a published release. docs/platforms.md shows how to audit files before their upload.
name: Release audit

on:
  push:
    tags: ["v*"]
  workflow_dispatch:
    inputs:
      engine:
        description: A version in builds/engines.yaml (default, the pinned one)
      against:
        description: List what moved since this version

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      FUE_HARNESS_ENGINE: ${{ inputs.engine }}
      FUE_HARNESS_AGAINST: ${{ inputs.against }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Take the signing key, where the repository has one
        env:
          KEY: ${{ secrets.AUDIT_SIGNING_KEY }}
        run: |
          if [ -n "$KEY" ]; then
            (umask 077; printf '%s\n' "$KEY" > "$RUNNER_TEMP/key.pem")
            echo "FUE_HARNESS_SIGNING_KEY=$RUNNER_TEMP/key.pem" >> "$GITHUB_ENV"
          fi
      - run: ./tox -e audit -- --backend docker --no-file --out audit
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: audit-bundle
          path: audit/
          if-no-files-found: error
