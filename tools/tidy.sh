#!/usr/bin/env bash
# Runs clang-tidy on one unit, unless it has passed before with the same content, the same project
# headers and the same $TIDY_SALT.
source tools/common.sh

readonly file=$1
readonly cache=${XDG_CACHE_HOME:-$HOME/.cache}/orrery/tidy
declare -A seen

# Prints a file and, once each, the project headers that it reaches. Those are the quoted includes.
print_with_includes() {
  local path=$1 include
  [[ -f $path ]] || path=$build_dir/proto/generated/$path
  [[ -f $path && -z ${seen[$path]:-} ]] || return 0
  seen[$path]=1
  cat "$path"
  while IFS= read -r include; do
    print_with_includes "$include"
  done < <(sed -n 's/^#include "\(.*\)".*/\1/p' "$path")
}

key=$({ echo "${TIDY_SALT:-}"; print_with_includes "$file"; } | sha256sum | cut -c1-64)
[[ ! -e $cache/$key ]] || exit 0

if ! report=$(clang-tidy-22 -p "$build_dir" --quiet "$file" 2>&1); then
  echo "$report"
  exit 1
fi
mkdir -p "$cache"
touch "$cache/$key"
