#!/usr/bin/env bash
# Makes node_modules match package-lock.json, unless it does already. No package's scripts are run.
set -euo pipefail
readonly stamp=node_modules/.orrery-installed
lock=$(sha256sum package-lock.json)

[[ $(cat "$stamp" 2>/dev/null) != "$lock" ]] || exit 0
if ! command -v npm >/dev/null; then
  echo "The web viewer is built with Node.js 18 or later and npm, and there is no npm." >&2
  exit 1
fi
echo "dev: installing npm packages" >&2
npm ci --include=dev --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error >/dev/null
echo "$lock" >"$stamp"
