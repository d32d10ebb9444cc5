#!/usr/bin/env bash
# Check format, layering, links and the code in every language, all of it or under the given paths.
source tools/common.sh
need_groups lint

files() { project_files "${paths[@]}" | { grep -E "$1" || true; }; }

# Prints the unit that each file on standard input is compiled in; see cmake/Targets.cmake.
units() {
  local file unit
  while IFS= read -r file; do
    unit=$build_dir/${file%/*}/folder.cc
    if grep -qsF "\"$file\"" "$unit"; then echo "$unit"; else echo "$file"; fi
  done | sort -u
}

paths=("${@:-.}")
files '\.(cc|h|proto)$' | xargs -r clang-format-22 --dry-run --Werror
files '(\.sh|^dev|^\.ci/run)$' | xargs -r shellcheck --external-sources
bash tools/lint_clients.sh "${paths[@]}"
[[ -z $(files '\.proto$|^docs/flags\.md$|^client/(cli|cpp|js|python|sdk)/|^proto/.*\.h$') ]] || ./dev compat

project_files '*.cc' '*.h' '*.md' | /usr/bin/python3 -B -m tools.structure

build orrery_generated
# A tool or library upgrade can change the verdict on unchanged files.
TIDY_SALT=$({ cat .clang-tidy; dpkg-query -W 2>/dev/null || true; } | sha256sum)
export TIDY_SALT
files '\.cc$' | units | xargs -r -P "$jobs" -n 1 bash tools/tidy.sh
echo "lint: passed"
