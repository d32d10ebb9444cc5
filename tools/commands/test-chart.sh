#!/usr/bin/env bash
# Check the Helm chart on a real kube-apiserver, and run what it and compose give the server.
source tools/common.sh

# Debian has none of these but etcd. Arguments go to pytest.
readonly programs=(helm kubectl kube-apiserver etcd docker-compose)
readonly conda_packages=(kubernetes-helm kubernetes-client=1.34 kubernetes-server=1.34 etcd docker-compose)
readonly prefix=$PWD/build/kubernetes
PATH=$PATH:$prefix/bin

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
need_packages haproxy openssl python3-pytest python3-yaml
build orrery-server
exec /usr/bin/python3 -B -m pytest -p no:cacheprovider -q tests/deploy "$@"
