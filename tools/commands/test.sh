#!/usr/bin/env bash
# Build and run the tests. Flags go to ctest, such as -R Octree.
source tools/common.sh
need_groups browser database python
need_npm_tools
build all orrery_tests
exec ctest --preset release --parallel "$jobs" "$@"
