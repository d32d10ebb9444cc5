#!/usr/bin/env bash
# Builds the viewer's files into the given folder, from the repository's root.
set -euo pipefail
readonly out=$1
readonly generated=client/web/generated

bash tools/npm.sh build
rm -rf "$generated"
mkdir -p "$generated" "$out"
"${PROTOC:-protoc}" -I proto --plugin=node_modules/.bin/protoc-gen-es \
  --es_out="$generated" --es_opt=target=ts proto/orrery/v1/*.proto
node_modules/.bin/esbuild viewer=client/web/src/main.ts --outdir="$out" \
  --bundle --minify --format=esm --target=es2022 --legal-comments=eof --log-level=warning
cp client/web/index.html client/web/icon.svg "$out"
