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
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # a control run may need the commit that was accepted
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install the harness
        run: pip install .github/fue-harness/*.whl # `fue-harness init DIR --github` renews it
      - uses: actions/cache@v5
        with:
          path: ~/.cache/fue-harness/downloads
          key: fue-harness/${{ hashFiles('**/engines.yaml', '**/reference_runs/*.yaml') }}
      - run: fue-harness run --no-file --html report.html
      - name: Show which results change
        if: ${{ !cancelled() }}
        env:
          # A pull request is checked out as a merge, whose first parent is the target branch.
          BASE: ${{ github.event_name == 'push' && github.event.before || 'HEAD^' }}
          MAX_BYTES: 1000000 # GitHub drops a step's summary if it is over 1 MiB
        run: |
          # The first push of a branch has no commit before it, and a forced one may have lost it.
          git cat-file -e "$BASE^{commit}" 2>/dev/null || BASE=HEAD^
          # A difference may have been accepted. Only `run` decides whether the job passes.
          fue-harness diff "$BASE" . --markdown changes.md || true
          if [ ! -s changes.md ]; then
            echo "The results were NOT compared with those before this change. The log says why."
          elif [ "$(wc -c <changes.md)" -gt "$MAX_BYTES" ]; then
            printf 'This is cut short. The artifact has all of changes.md.\n\n'
            head -c "$MAX_BYTES" changes.md | sed '$d'
          else
            cat changes.md
          fi >>"$GITHUB_STEP_SUMMARY"
      - name: Find the line
        if: failure()
        run: fue-harness bisect
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: fue-harness
          path: |
            report.html
            changes.md
