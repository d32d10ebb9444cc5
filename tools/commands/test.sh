#!/usr/bin/env bash
# Build and run the tests. Flags go to ctest, such as -R Octree.
source tools/common.sh
need_groups browser database proxy python video
need_npm_tools
need_grpcurl || echo "dev: there is no grpcurl, so its example is skipped" >&2
build all orrery_tests
exec ctest --preset release --parallel "$jobs" "$@"
