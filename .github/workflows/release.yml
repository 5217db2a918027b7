# To audit the files that cibuildwheel made, call it from the workflow that uploads them:
#
#   audit:
#     needs: [build_wheels, build_sdist]
#     uses: ./.github/workflows/release.yml
#     with: {artifacts: cibw-*}
#     secrets: inherit
#   upload:
#     needs: audit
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
  workflow_call:
    inputs:
      artifacts:
        description: A pattern for the artifacts that hold the sdist and its wheels
        type: string
        required: true
    secrets:
      AUDIT_SIGNING_KEY:
        required: false

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      FUE_HARNESS_ENGINE: ${{ inputs.artifacts && 'dist' || inputs.engine }}
      FUE_HARNESS_AGAINST: ${{ inputs.against }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: inputs.artifacts
        uses: actions/download-artifact@v7
        with:
          pattern: ${{ inputs.artifacts }}
          path: dist
          merge-multiple: true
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
