#!/usr/bin/env bash
# Builds the npm package's files into client/js/dist. npm runs it before it packs or installs them.
set -euo pipefail
cd "$(dirname "$0")/../.."

[[ -x node_modules/.bin/tsc ]] || bash tools/npm.sh
bash client/js/generate.sh
rm -rf client/js/dist
node_modules/.bin/tsc --project client/js --noEmit false --declaration --noCheck \
  --rootDir client/js --outDir client/js/dist
