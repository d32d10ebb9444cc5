#!/usr/bin/env bash
# Makes node_modules match package-lock.json, unless it does already. With "build" it installs only
# what the viewer is built from; with "all", the linters and the browser tests' libraries too.
set -euo pipefail
readonly wanted=$1
readonly stamp=node_modules/.orrery-installed
lock=$(sha256sum package-lock.json)

case $(cat "$stamp" 2>/dev/null) in "all $lock" | "$wanted $lock") exit 0 ;; esac
if ! command -v npm >/dev/null; then
  echo "The web viewer is built with Node.js 18 or later and npm, and there is no npm." >&2
  exit 1
fi
echo "dev: installing npm packages"
if [[ $wanted == all ]]; then scope=--include=dev; else scope=--omit=dev; fi
npm ci "$scope" --prefer-offline --no-audit --no-fund --loglevel=error >/dev/null
echo "$wanted $lock" >"$stamp"
