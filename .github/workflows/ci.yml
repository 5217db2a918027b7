name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

# Runs of one branch take turns, so that none overwrites another's history.
concurrency: ci-${{ github.ref }}

env:
  HISTORY: reference_runs/history.jsonl

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        build: [sse2, x87, sse2-library, fma, aarch64, clang, x87-O2, drvus-1.0, typx]
    env:
      BUILD: ${{ matrix.build }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Restore the history
        uses: actions/cache/restore@v4
        with:
          path: results/${{ matrix.build }}.jsonl
          key: history/${{ matrix.build }}/${{ github.run_id }}/${{ github.run_attempt }}
          restore-keys: history/${{ matrix.build }}/
      - name: Join it with any committed one, which may hold a reset
        run: |
          mkdir -p results
          touch "results/$BUILD.jsonl" "$HISTORY"
          sort -u -o "$HISTORY" "$HISTORY" "results/$BUILD.jsonl"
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
        run: cp "$HISTORY" "results/$BUILD.jsonl"
      - name: Keep the history
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: results/${{ matrix.build }}.jsonl
          key: history/${{ matrix.build }}/${{ github.run_id }}/${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results-${{ matrix.build }}
          path: results/

  records:
    needs: build
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v4
        with:
          pattern: results-*
          merge-multiple: true
          path: results
      - run: pip install .
      - name: File one record for each cause
        run: |
          fue-harness bugs file results/*.json
          sort -u -o "$HISTORY" results/*.jsonl
          fue-harness drift || true # the matrix has reported its verdict
      - uses: actions/upload-artifact@v4
        with:
          name: bug-records
          path: bugs/

  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: ./tox -e lint
      - run: .tox/lint/bin/fue-harness mirror "$RUNNER_TEMP/archive"
      - run: FUE_HARNESS_ARCHIVE="$RUNNER_TEMP/archive" ./tox -e tests
