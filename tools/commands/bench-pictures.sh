#!/usr/bin/env bash
# Time uncached PNG thumbnails over HTTP, of the given model files, and the demo's MJPEG stream.
source tools/common.sh
source tools/server.sh
need_packages curl jq

readonly thumbnails=100 warm_ups=5 stream_seconds=10
readonly corpus=${ORRERY_CORPUS:-../shared/corpus}

get() { curl --silent --show-error --fail --noproxy '*' "$@"; }
call() { get "$url/orrery.v1.$1" --json "$2"; }

# The median, on one connection. Each picture has a clip time of its own, so none is in the cache.
time_thumbnails() {
  local query="shadows=false&time=0.[001-$((warm_ups + thumbnails))]7"
  get --write-out '%{stderr}%{time_total}\n' "$url/v1/models/$1/thumbnail.png?$query" \
    2>&1 >/dev/null | jq --slurp ".[$warm_ups:] | sort | .[length / 2] * 10000 | round / 10"
}

bench_thumbnails() {
  local file
  echo "Uncached 512 x 512 anti-aliased PNG, without shadows"
  printf '  %-16s %6s ms\n' walker "$(time_thumbnails walker)"
  for file in "$@"; do
    get --upload-file "$file" "$url/v1/models/upload?filename=model.${file##*.}" >/dev/null
    printf '  %-16s %6s ms\n' "$(basename "$file")" "$(time_thumbnails upload)"
  done
}

# Curl hangs up after the time given, which it counts as an error.
count_frames() {
  { get --max-time "$2" "$url/v1/worlds/demo/stream.mjpeg?fps=60&quality=$1" 2>/dev/null || true; } |
    grep --text --count '^Orrery-Tick: '
}

skipped_ticks() { call WorldService/GetWorld '{"name": "demo"}' | jq --raw-output .skippedTicks; }

bench_stream() {
  local quality picture skipped frames
  echo "MJPEG of the demo at 1280 x 720, of up to 60 frames a second (a 30 Hz world gives 30)"
  for quality in fast balanced high; do
    picture=$(call RenderService/Snapshot "{\"world\": \"demo\", \"quality\": \"$quality\"}" |
      jq --raw-output '"\(.instancesDrawn) entities, \(.triangles) triangles"')
    count_frames "$quality" 2 >/dev/null || true # Each render thread compiles its shaders.
    skipped=$(skipped_ticks)
    frames=$(count_frames "$quality" "$stream_seconds")
    printf '  %-16s %6s frames a second, %d ticks skipped; %s\n' "$quality" \
      "$(jq --null-input "$frames / $stream_seconds")" $(($(skipped_ticks) - skipped)) "$picture"
  done
}

if (($# == 0)) && [[ -d $corpus ]]; then
  set -- "$corpus"/{Fox/Fox,CesiumMan/CesiumMan,KayKitKnight/Knight}.glb
fi
build orrery-server
start_server --demo --log-level warning
call WorldService/SetClock '{"world": "demo", "paused": true}' >/dev/null
bench_thumbnails "$@"
call WorldService/SetClock '{"world": "demo", "paused": false}' >/dev/null
bench_stream
