#!/usr/bin/env bash
# Fuzz the named targets of tests/fuzz, or all, for a minute each. Flags go to libFuzzer.
#
#   ./dev fuzz mirror json -max_total_time=600
#
# What it learns stays in build/fuzz/corpus for the next run. To repeat a finding:
#
#   build/fuzz/test-bin/fuzz-NAME build/fuzz/NAME-crash-...
source tools/common.sh

readonly tree=build/fuzz

# Copies a target's seeds. A .txtpb file is encoded, as the message that its header names.
sow() {
  local seed message corpus=$tree/corpus/$1
  mkdir -p "$corpus"
  for seed in "tests/fuzz/seeds/$1"/*; do
    if [[ $seed == *.txtpb ]]; then
      message=$(sed -n 's/^# proto-message: //p' "$seed")
      protoc -I proto --encode="$message" proto/orrery/v1/*.proto <"$seed" >"$corpus/${seed##*/}"
    else
      cp "$seed" "$corpus"
    fi
  done
}

shopt -s nullglob
names=()
flags=(-max_total_time=60 -timeout=20 -verbosity=0 -print_funcs=0 -print_final_stats=1)
for argument in "$@"; do
  if [[ $argument == -* ]]; then
    flags+=("$argument")
  elif [[ -f tests/fuzz/$argument.cc ]]; then
    names+=("$argument")
  else
    echo "dev: there is no fuzz target tests/fuzz/$argument.cc" >&2
    exit 2
  fi
done
((${#names[@]})) || mapfile -t names < <(basename -s .cc tests/fuzz/*.cc)

need_groups build sanitizers
cmake --preset fuzz --log-level=WARNING
cmake --build "$tree" --parallel "$jobs" --target "${names[@]/#/fuzz-}"
for name in "${names[@]}"; do
  echo "fuzz: $name"
  sow "$name"
  "$tree/test-bin/fuzz-$name" -artifact_prefix="$tree/$name-" "${flags[@]}" "$tree/corpus/$name"
done
echo "fuzz: passed"
