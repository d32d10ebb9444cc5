#!/usr/bin/env bash
# Check the Helm chart on a real kube-apiserver, and run what it and compose give the server.
source tools/common.sh

# Arguments go to pytest. ORRERY_SERVER_PROGRAM names a server to test in place of a new build.
# Debian has none of these programs but etcd.
readonly programs=(helm kubectl kube-apiserver etcd traefik docker-compose)
readonly conda_packages=(
  kubernetes-helm kubernetes-client=1.34 kubernetes-server=1.34 etcd traefik docker-compose
)
readonly prefix=$PWD/build/kubernetes
PATH=$prefix/bin:$PATH

missing=()
for program in "${programs[@]}"; do
  command -v "$program" >/dev/null || missing+=("$program")
done
if ((${#missing[@]})); then
  if ! command -v micromamba >/dev/null; then
    echo "test-chart: put ${missing[*]} on PATH; or micromamba, to install them from conda-forge" >&2
    exit 1
  fi
  echo "dev: installing ${conda_packages[*]} into $prefix"
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "${conda_packages[@]}"
fi

need_groups database
need_packages haproxy openssl python3-grpcio python3-pytest python3-websocket python3-yaml
[[ -n ${ORRERY_SERVER_PROGRAM:-} ]] || build orrery-server
exec /usr/bin/python3 -B -m pytest -p no:cacheprovider -q tests/deploy "$@"
