#!/usr/bin/env bash
# Cut a cluster's network with nftables, in namespaces of its own, and check that nothing is lost.
source tools/common.sh

# Arguments go to pytest. ORRERY_SERVER_PROGRAM names a server to test in place of a new build.
need_groups build database partition python
[[ -n ${ORRERY_SERVER_PROGRAM:-} ]] || build orrery-server
/usr/bin/python3 client/python/generate.py

as_root=()
((EUID == 0)) || as_root=(sudo)

# The tests get a network, a process table and a /run of their own, and `ip netns` keeps its
# namespaces in /run. So however pytest ends, the kernel removes every process, namespace, rule and
# file that it made. The environment is emptied because it may name a proxy or a real database.
exec "${as_root[@]}" env --ignore-environment \
  PATH=/usr/sbin:/usr/bin:/sbin:/bin PYTHONPATH=client/python/src GRPC_ENABLE_FORK_SUPPORT=0 \
  ORRERY_SERVER_PROGRAM="${ORRERY_SERVER_PROGRAM:-$build_dir/bin/orrery-server}" \
  ORRERY_TEST_SEED="${ORRERY_TEST_SEED:-}" \
  timeout --foreground --signal=KILL 30m \
  unshare --net --ipc --pid --mount-proc --kill-child \
  sh -c 'mount -t tmpfs -o size=1g,mode=755 partition /run && exec "$@"' sh \
  /usr/bin/python3 -B -m pytest -p no:cacheprovider --basetemp=/run/pytest -v tests/partition "$@"
