#!/bin/sh
# Use each dependency once, as installed. `./tox -e floor` has the oldest that we allow.
set -eu
stored=$(cd "$(dirname "$0")/data/format-1" && pwd)
folder=$(mktemp -d)
cd "$folder"
trap 'rm -rf "$folder"' EXIT
fue-harness --help >/dev/null
fue-harness init . --with-bank
fue-harness run a1 a2 --build sse2 --build wheel --html run.html --junit run.xml
fue-harness bugs check
pytest -q --fue --fue-build sse2 -k "a1 or a2"
fue-harness verify "$stored/bundle" --key "$stored/key.pub"
