# shellcheck shell=bash
# What the ./dev commands share. They run in the repository's root.
set -euo pipefail

readonly build_dir=build/release
readonly jobs=${ORRERY_JOBS:-$(nproc)}

# Installs those of the named Debian packages that are missing, saying which.
need_packages() {
  local package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "dev: this is not Debian, so nothing is installed. Needed: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "dev: installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs the packages of tools/packages/GROUP.txt, for each GROUP.
need_groups() {
  local group packages
  for group in "$@"; do
    mapfile -t packages < <(grep -Ev '^(#|$)' "tools/packages/$group.txt")
    need_packages "${packages[@]}"
  done
}

# Node.js comes from Debian only where there is none, because other builds conflict with Debian's.
need_node() {
  command -v npm >/dev/null || need_packages nodejs npm
}

# Installs the npm packages that build, lint and test the JavaScript client and the viewer.
need_npm_tools() {
  need_node
  bash tools/npm.sh
}

# Puts grpcurl on the PATH, or fails. Debian 12 does not package it.
need_grpcurl() {
  local folder=$PWD/build/grpcurl
  PATH=$PATH:$folder/bin
  ! command -v grpcurl >/dev/null || return 0
  command -v micromamba >/dev/null || return 1
  echo "dev: installing grpcurl from conda-forge"
  micromamba create --quiet --yes --prefix "$folder" --channel conda-forge grpcurl
}

# Builds the named targets, or else the three programs.
build() {
  need_groups build
  need_node
  [[ -f $build_dir/build.ninja ]] || cmake --preset release --log-level=WARNING
  cmake --build --preset release --parallel "$jobs" --target "${@:-all}"
}

# Prints the project's files that match the patterns, committed or not. It leaves out the last
# release's example programs, which no formatter may change.
project_files() {
  local file
  git ls-files --cached --others --exclude-standard -- "$@" | while IFS= read -r file; do
    [[ ! -f $file || $file =~ ^tests/released/(examples|manual)/ ]] || echo "$file"
  done
}
