#!/usr/bin/env bash
# Build the programs into build/release/bin, or the named targets.
source tools/common.sh
build "$@"
