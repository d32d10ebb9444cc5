#!/usr/bin/env bash
# Build and run the tests. Flags go to ctest, such as -R Octree.
source tools/common.sh
build all orrery_tests
exec ctest --preset release --parallel "$jobs" "$@"
