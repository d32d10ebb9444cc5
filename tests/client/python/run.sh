#!/usr/bin/env bash
# Installs the Python client with pip, offline and over Debian's packages, and tests what was
# installed. Run it from the repository's root. Arguments go to pytest.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# From a copy, so that nothing left over from an earlier build can stand in for a missing file.
tar -c --exclude='*_pb2.py*' --exclude=build --exclude='*.egg-info' client/python proto/orrery |
  tar -x -C "$scratch"
/usr/bin/python3 -m venv --system-site-packages --without-pip "$scratch/venv"
readonly python=$scratch/venv/bin/python
"$python" -m pip install --quiet --no-index --no-build-isolation "$scratch/client/python"
"$python" -B -m pytest -p no:cacheprovider -q tests/client/python "$@"
