#!/usr/bin/env bash
# Run the C++ tests under "address" (ASan and UBSan) or "thread" (TSan); by default, both.
source tools/common.sh
need_groups build database proxy sanitizers video
need_node

# Flags after the sanitizer's name go to ctest.
run() {
  [[ -f build/$1/build.ninja ]] || cmake --preset "$1" --log-level=WARNING
  cmake --build --preset "$1" --parallel "$jobs"
  ctest --preset "$1" --parallel "$jobs" "${@:2}"
}

if (($#)); then
  run "$@"
else
  run address
  run thread
fi
