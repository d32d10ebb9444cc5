#!/usr/bin/env bash
# Build the container image, then run, use and restart it. Flags go to the engine's build.
source tools/common.sh

readonly image=orrery:test name=orrery-test-$$
readonly grpc=127.0.0.1:50951 http=127.0.0.1:8951
readonly files=build/test-image
build_flags=(--network=host "$@")
[[ -z ${NODE_EXTRA_CA_CERTS:-} ]] || build_flags+=(--secret "id=authority,src=$NODE_EXTRA_CA_CERTS")
mkdir -p "$files"
need_packages curl

if docker info >/dev/null 2>&1; then
  engine=(docker)
else
  # Podman needs no daemon, and a base made of Debian's packages needs no registry.
  need_packages podman runc mmdebstrap
  engine=(podman --runtime runc)
  if ! podman image exists localhost/orrery-base; then
    mmdebstrap --quiet --variant=minbase bookworm - | podman import - localhost/orrery-base
  fi
  build_flags+=(--format docker --build-arg BASE=localhost/orrery-base)
fi

fail() {
  echo "test-image: $*" >&2
  "${engine[@]}" logs "$name" >&2
  exit 1
}

clean_up() {
  "${engine[@]}" rm --force "$name" >/dev/null 2>&1 || true
  "${engine[@]}" volume rm "$name" >/dev/null 2>&1 || true
}

start() {
  "${engine[@]}" run --detach --name "$name" --network=host --read-only --cap-drop=all \
    --security-opt no-new-privileges --ulimit nofile=4096:4096 --ulimit nproc=4096:4096 \
    --volume "$name:/data" --env "ORRERY_GRPC=$grpc" --env "ORRERY_HTTP=$http" \
    --no-healthcheck "$image" --demo >/dev/null
  for _ in $(seq 120); do
    if inside orrery-health-check >/dev/null; then return; fi
    sleep 0.5
  done
  fail "the health check never passed"
}

stop() {
  "${engine[@]}" stop "$name" >/dev/null
  [[ $("${engine[@]}" inspect --format '{{.State.ExitCode}}' "$name") == 0 ]] ||
    fail "SIGTERM did not end the server cleanly"
  "${engine[@]}" rm "$name" >/dev/null
}

inside() { "${engine[@]}" exec "$name" "$@"; }
orrery() { inside orrery --server "$grpc" "$@"; }
get() { curl --silent --show-error --fail --noproxy '*' "http://$http$1" "${@:2}"; }

"${engine[@]}" build "${build_flags[@]}" --tag "$image" --file docker/Dockerfile .
trap clean_up EXIT

start
[[ $(inside id -u) != 0 ]] || fail "the server runs as root"
get /v1/models/walker/model.glb --output "$files/dancer.glb"
get /v1/models/dancer --upload-file "$files/dancer.glb" >/dev/null
orrery world create stage
orrery world pause stage
orrery spawn stage star --model dancer --clip wave
orrery world step stage 20
get /v1/worlds/stage/snapshot.png --output "$files/before.png"
get /v1/worlds/demo/snapshot.png --output "$files/demo.png"
[[ -n $(inside find /dev/shm -mindepth 3 -type f) ]] || fail "no compiled shader was cached"
stop

start
orrery query stage | grep -q star || fail "the entity did not survive a restart"
get /v1/worlds/stage/snapshot.png --output "$files/after.png"
cmp "$files/before.png" "$files/after.png" || fail "the world looks different after a restart"
stop

size=$("${engine[@]}" image inspect --format '{{.Size}}' "$image")
echo "test-image: passed. The image has $((size / 1000000)) MB; its pictures are in $files."
