#!/usr/bin/env bash
# Generates the client's messages and services from the protos. Run it from the repository's root.
set -euo pipefail
readonly generated=client/js/generated

bash tools/npm.sh build
rm -rf "$generated"
mkdir -p "$generated"
"${PROTOC:-protoc}" -I proto --plugin=node_modules/.bin/protoc-gen-es \
  --es_out="$generated" --es_opt=target=ts proto/orrery/v1/*.proto
