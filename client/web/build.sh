#!/usr/bin/env bash
# Builds the viewer's files into the given folder, from the repository's root.
set -euo pipefail
readonly out=$1

bash tools/npm.sh
bash client/js/generate.sh
mkdir -p "$out"
node_modules/.bin/esbuild --outdir="$out" \
  viewer=client/web/src/main.ts embed=client/web/src/embed.ts orrery=client/web/src/library.ts \
  --bundle --minify --format=esm --target=es2022 --legal-comments=eof --log-level=warning
cp client/web/{index.html,embed.html,icon.svg} "$out"
