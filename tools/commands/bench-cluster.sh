#!/usr/bin/env bash
# Measure what a cluster's work costs, and how long worlds take to move. It takes about two minutes.
source tools/common.sh
need_groups database
build cluster_e2e_test
printf '| Work | Measured |\n|---|---|\n'
exec "$build_dir/test-bin/cluster_e2e_test" --gtest_also_run_disabled_tests \
  --gtest_filter='*Sizing*' --gtest_brief=1
