#!/usr/bin/env bash
# Prints the Debian packages whose libraries the given programs link.
set -euo pipefail
objdump --private-headers "$@" | awk '$1 == "NEEDED" { print "*/" $2 }' | sort -u |
  xargs dpkg-query --search | cut -d: -f1 | sort -u
