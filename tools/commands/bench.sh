#!/usr/bin/env bash
# Measure Orrery beside its peers, on an idle machine: every suite, or those named. See --help.
source tools/common.sh

# Only the table goes to standard output.
{
  need_packages python3
  need_groups browser video
  need_npm_tools
  build orrery-server orrery-bench
} >&2
PYTHONPATH=tests/bench exec /usr/bin/python3 -B -m table "$@"
