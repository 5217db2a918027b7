name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  HISTORY: reference_runs/history.jsonl
  FUE_HARNESS_ARCHIVE: ${{ github.workspace }}/.archive

jobs:
  # The preserved runs and the history are fetched once, for all the other jobs.
  fetch:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - id: cache
        uses: actions/cache@v5
        with:
          path: .archive
          key: archive/${{ hashFiles('reference_runs/preserved.yaml') }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: pip install . && env -u FUE_HARNESS_ARCHIVE fue-harness mirror .archive
      - name: Join the history's branch with any committed history, which may hold a reset
        run: .github/history.sh read
      - uses: actions/upload-artifact@v6
        with:
          name: inputs
          include-hidden-files: true
          path: |
            .archive
            ${{ env.HISTORY }}

  build:
    needs: fetch
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        build:
          [sse2, x87, wheel, wheel-oldest, wheel-old-cpu, wheel-windows, wheel-aarch64, sanitized,
           python, sse2-library, fma, aarch64, clang, x87-O2, drvus-1.0, typx]
    env:
      BUILD: ${{ matrix.build }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v7
        with:
          name: inputs
      - name: Compare
        run: >-
          ./tox -e "$BUILD" -- --backend docker --no-file --record
          --results "results/$BUILD.json" --junit "results/$BUILD.xml" --html "results/$BUILD.html"
      - name: Watch for drift
        run: >-
          ".tox/$BUILD/bin/fue-harness" drift --build "$BUILD" --no-file
          --html "results/$BUILD-drift.html"
      - name: Add the history to the results
        if: ${{ !cancelled() }}
        run: mkdir -p results && cp "$HISTORY" "results/$BUILD.jsonl"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: results-${{ matrix.build }}
          path: results/

  records:
    needs: build
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write # for the history's branch
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v7
        with:
          pattern: results-*
          merge-multiple: true
          path: results
      - run: sort -u -o "$HISTORY" results/*.jsonl
      - if: github.event_name == 'push'
        run: .github/history.sh write
      - run: pip install .
      - name: File one record for each cause
        run: |
          fue-harness bugs file results/*.json
          fue-harness drift || true # the matrix has reported its verdict
      - uses: actions/upload-artifact@v6
        with:
          name: bug-records
          path: bugs/

  tests:
    needs: fetch
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v7
        with:
          name: inputs
      - run: ./tox -e lint,tests,floor
