#!/usr/bin/env bash
# Check that every public interface keeps all of the last release. --release then makes it the last.
source tools/common.sh

readonly buf=node_modules/.bin/buf
readonly python=/usr/bin/python3
readonly released=tests/released

fail() {
  echo "compat: the above breaks the last release; see docs/compatibility.md" >&2
  exit 1
}

if [[ $* != "" && $* != --release ]]; then
  echo "Usage: ./dev compat [--release]" >&2
  exit 2
fi
need_groups lint python
need_npm_tools
build orrery
"$python" client/python/generate.py
bash client/js/generate.sh

"$buf" breaking proto --against "$released/protos.binpb" || fail
"$python" -B -m tools.compat "$build_dir" "$@" || fail

if [[ $* == --release ]]; then
  # The protocols between servers are no part of a release.
  "$buf" build proto --path proto/orrery/v1 --path proto/orrery/stored --exclude-source-info \
    --output "$released/protos.binpb"
  echo "compat: renewed $released; commit it"
fi
