#!/usr/bin/env bash
# Rewrite the source files in the project's format, all of them or under the given paths.
source tools/common.sh
need_groups lint
project_files "${@:-.}" | { grep -E '\.(cc|h|proto)$' || true; } | xargs -r clang-format-22 -i
bash tools/lint_clients.sh --format "$@"
