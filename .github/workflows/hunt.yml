name: Weekly

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  hunt:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: core, builds: --build sse2 --build x87 }
          - { name: sanitized, builds: --build sanitized }
          - { name: wheel, builds: --build wheel }
    env:
      BUILDS: ${{ matrix.builds }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Hunt, with another seed each week
        run: |
          read -ra builds <<< "$BUILDS"
          ./tox -e hunt -- "${builds[@]}" --seconds 900 --seed "$GITHUB_RUN_NUMBER" --out results/finds
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: finds-${{ matrix.name }}
          path: results/finds
          if-no-files-found: ignore

  rules:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Try the rules on other sequences of commands each week
        run: RULES_EXAMPLES=1000 RULES_SEED="$GITHUB_RUN_ID" ./tox -e tests -- tests/suite/test_rules.py

  # Its dependencies float, so it can fail with no change here.
  newest:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      matrix:
        build: [wheel-newest]
    env:
      BUILD: ${{ matrix.build }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: ./tox -e "$BUILD" -- --no-file

  fixes:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}/4
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: ./tox -e fixes -- --shard "$SHARD"

  replay:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: ./tox -e replay
