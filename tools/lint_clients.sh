#!/usr/bin/env bash
# Lints the protos, TypeScript and Python among the given paths; or with --format, rewrites them.
# A language that has no file there costs nothing.
source tools/common.sh

readonly bin=node_modules/.bin
readonly python=/usr/bin/python3
readonly settings=client/python/pyproject.toml

format=false
if [[ ${1:-} == --format ]]; then
  format=true
  shift
fi
all=$(project_files "${@:-.}")
mapfile -t protos < <(grep -E '\.proto$' <<<"$all")
mapfile -t scripts < <(grep -E '\.(ts|js)$' <<<"$all")
mapfile -t web < <(grep -E '\.(ts|js|css|html)$' <<<"$all")
mapfile -t modules < <(grep -E '\.py$' <<<"$all")

if $format; then
  if ((${#web[@]})); then
    need_npm_tools
    "$bin/prettier" --log-level warn --cache --write "${web[@]}"
  fi
  if ((${#modules[@]})); then
    need_groups python
    "$python" -m isort --quiet --settings-path "$settings" "${modules[@]}"
    "$python" -m black --quiet --config "$settings" "${modules[@]}"
  fi
  exit
fi

if ((${#protos[@]})); then
  need_npm_tools
  "$bin/buf" lint proto
fi

if ((${#web[@]})); then
  need_npm_tools
  "$bin/prettier" --log-level warn --cache --check "${web[@]}"
fi

if ((${#scripts[@]})); then
  build orrery_bundle_viewer
  for project in client/js client/web tests/client/js tests/client/web; do
    "$bin/tsc" --project "$project"
  done
  "$bin/eslint" --max-warnings 0 "${scripts[@]}"
fi

if ((${#modules[@]})); then
  need_groups build python
  "$python" -m isort --check --settings-path "$settings" "${modules[@]}"
  "$python" -m black --check --config "$settings" "${modules[@]}"
  # The two rules that are left out disagree with Black.
  "$python" -m flake8 --max-line-length 100 --extend-ignore E203,W503 "${modules[@]}"
  "$python" client/python/generate.py
  "$python" -m mypy --config-file "$settings" \
    client/python/src/orrery client/python/generate.py client/examples/*.py tests/bench/table \
    tests/partition tools/compat tools/structure
fi
