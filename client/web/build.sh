#!/usr/bin/env bash
# Builds the viewer's files into the given folder, from the repository's root.
set -euo pipefail
readonly out=$1

bash client/js/generate.sh
mkdir -p "$out"
node_modules/.bin/esbuild viewer=client/web/src/main.ts --outdir="$out" \
  --bundle --minify --format=esm --target=es2022 --legal-comments=eof --log-level=warning
cp client/web/index.html client/web/icon.svg "$out"
