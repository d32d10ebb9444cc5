#!/usr/bin/env bash
# Measure Orrery beside its peers, on an idle machine: every suite, or those named. See --help.
source tools/common.sh

# Only the table goes to standard output.
{
  need_packages python3
  if [[ -d ${ORRERY_PEERS:-../shared/peers} ]]; then need_groups browser; fi
  build orrery-server orrery-bench
} >&2
PYTHONPATH=tests/bench exec /usr/bin/python3 -B -m table "$@"
