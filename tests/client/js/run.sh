#!/usr/bin/env bash
# Runs tests/client/FOLDER/NAME.test.ts, given as FOLDER/NAME, from the repository's root. Further
# arguments go to Node.
set -euo pipefail
readonly bundle=build/js-tests/$1.mjs

node_modules/.bin/esbuild "tests/client/$1.test.ts" --outfile="$bundle" --log-level=warning \
  --bundle --platform=node --format=esm --sourcemap=inline \
  --external:playwright-core --external:pngjs --external:ws --external:esbuild
exec node --enable-source-maps --test-reporter=spec "${@:2}" "$bundle"
