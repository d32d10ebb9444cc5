#!/usr/bin/env bash
# Check that the protos and flags keep all of the last release. --release then makes them the last.
source tools/common.sh

readonly buf=node_modules/.bin/buf
readonly released=tests/released

fail() {
  echo "compat: $1; see docs/compatibility.md" >&2
  exit 1
}

# A test holds this page to the server's own list.
flags() { sed -n 's/^| .\(--[a-z-]*\). |.*/\1/p' docs/flags.md | LC_ALL=C sort; }

if [[ $* != "" && $* != --release ]]; then
  echo "Usage: ./dev compat [--release]" >&2
  exit 2
fi
need_npm_tools

"$buf" breaking proto --against "$released/protos.binpb" || fail "the above breaks the last release"
lost=$(grep -vxFf <(flags) "$released/flags.txt" | xargs || true)
[[ -f $released/flags.txt && -z $lost ]] || fail "released flags are gone: ${lost:-their list}"

if [[ $* == --release ]]; then
  # What servers say to each other is no part of a release.
  "$buf" build proto --path proto/orrery/v1 --path proto/orrery/stored --exclude-source-info \
    --output "$released/protos.binpb"
  flags >"$released/flags.txt"
  echo "compat: renewed $released; commit it"
fi
