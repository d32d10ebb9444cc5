#!/usr/bin/env bash
# Have clients come and go for 600 seconds, or as many as given, and check that nothing grows.
source tools/common.sh
build soak_test
ORRERY_SOAK_SECONDS=${1:-600} exec "$build_dir/test-bin/soak_test"
