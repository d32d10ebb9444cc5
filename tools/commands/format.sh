#!/usr/bin/env bash
# Rewrite the C++ and proto files in the project's format.
source tools/common.sh
need_groups lint
project_files '*.cc' '*.h' '*.proto' | xargs -r clang-format-22 -i
