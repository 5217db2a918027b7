name: fue-harness

on:
  push:
    branches: [main, master]
  pull_request:

permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      FUE_HARNESS_WORKSPACE: @WORKSPACE@
      INSTALLED_FROM: @ORIGIN@
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # a control run may need the commit that was accepted
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install the harness
        env:
          SOURCE: ${{ vars.FUE_HARNESS_SOURCE || env.INSTALLED_FROM }}
        run: pip install "${SOURCE:?set the variable FUE_HARNESS_SOURCE of this repository}"
      - uses: actions/cache@v5
        with:
          path: ~/.cache/fue-harness/downloads
          key: fue-harness/${{ hashFiles('**/engines.yaml', '**/reference_runs/*.yaml') }}
      - run: fue-harness run --no-file --html report.html
      - name: Find the line
        if: failure()
        run: fue-harness bisect
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: fue-harness
          path: report.html
