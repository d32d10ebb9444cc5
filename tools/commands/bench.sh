#!/usr/bin/env bash
# Run every benchmark, on an otherwise idle machine. It takes about three minutes.
source tools/common.sh
source tools/server.sh

readonly corpus=${ORRERY_CORPUS:-../shared/corpus}

# Runs one benchmark of orrery-bench under its command.
measure() {
  echo "orrery-bench $*"
  "$build_dir/bin/orrery-bench" "$@" | sed 's/^/  /'
}

measure_poses() {
  measure pose --model "$corpus/$1" --clip "$2"
  measure pose --model "$corpus/$1" --clip "$2" --blend "$3"
}

build all
if [[ -d $corpus ]]; then
  measure_poses Fox/Fox.glb Walk Run
  measure_poses KayKitKnight/Knight.glb Walking_A Running_A
else
  echo "There are no models at $corpus, so posing is left out; set ORRERY_CORPUS."
fi
measure octree
measure replicate
measure replicate --erratic
(
  start_server --log-level warning
  measure load --grpc "$grpc" --http "${url#http://}"
)
bash tools/commands/bench-pictures.sh
