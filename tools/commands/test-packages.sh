#!/usr/bin/env bash
# Prove `cmake --install`, the .deb files and FetchContent (of the last commit) outside the checkout.
source tools/common.sh

readonly checkout=$PWD
scratch=$(mktemp -d)
server_pid=
trap '[[ -z $server_pid ]] || kill "$server_pid"; rm -rf "$scratch"' EXIT

fail() {
  echo "test-packages: $1" >&2
  exit 1
}

# Starts the demo from a prefix, and sets $grpc and $http.
start_server() {
  local label address
  grpc='' http=''
  exec 3< <(exec "$1/bin/orrery-server" --demo --grpc 127.0.0.1:0 --http 127.0.0.1:0)
  server_pid=$!
  while [[ -z $http ]] && read -r -t 300 -u 3 label address _; do
    case $label in
      gRPC) grpc=$address ;;
      HTTP) http=$address ;;
    esac
  done
  [[ -n $http ]] || fail "the server in $1 did not start"
}

stop_server() {
  kill "$server_pid"
  wait "$server_pid" || fail "the server did not exit cleanly"
  server_pid=
}

check_programs() {
  local examples=$1/share/doc/orrery/examples script updates
  "$1/bin/orrery" --server "$grpc" snapshot demo --width 320 --quality fast -o demo.png
  [[ $(file demo.png) == *"PNG image data, 320 x 180"* ]] || fail "the demo gave no picture"

  script=$(curl -fsS "$http/" | sed -n 's/.*<script[^>]* src="\.\?\/\?\([^"]*\)".*/\1/p')
  [[ $script && $(curl -fsS "$http/$script") == *WebGL* ]] || fail "the viewer is not served"

  # The subscription ends when `head` has had enough.
  updates=$("$examples/subscribe.sh" "$grpc" | head -n 2000 || true)
  [[ $updates == *windmill-0-blades*'"rotations"'* ]] || fail "grpcurl saw no windmill turn"
}

# check_player SOURCE BUILD [CMAKE_OPTION...]. The demo does not run while it compiles.
check_player() {
  cmake -S "$1" -B "$2" -G Ninja --log-level=WARNING "${@:3}"
  if grep -iE 'assimp|boost|cli11|draco|epoxy|gtest|npm|spdlog|sqlite' "$2/CMakeCache.txt"; then
    fail "the SDK looked for the above, which only the server needs"
  fi
  cmake --build "$2" --parallel "$jobs"
  start_server unpacked/usr
  [[ $("$2/player" "$grpc") == *arrived ]] || fail "the player in $2 did not arrive"
  stop_server
}

need_packages curl git
need_grpcurl || fail "install grpcurl, or micromamba to get it with"
./dev package
cp -r tests/packages/fetch "$scratch"
cd "$scratch"
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$scratch

echo "test-packages: cmake --install"
cmake --install "$checkout/$build_dir" --prefix installed >/dev/null
start_server installed
check_programs installed
stop_server

# They are unpacked rather than installed, so that the machine stays as it is.
echo "test-packages: the .deb files, and find_package"
debs=("$checkout/$build_dir"/packages/*.deb)
apt-get install --simulate "${debs[@]}" >/dev/null || fail "their dependencies cannot be met"
for deb in "${debs[@]}"; do dpkg-deb --extract "$deb" unpacked; done
if grep -rlF --include='*.cmake' "$checkout" installed unpacked; then
  fail "the above refer to the checkout"
fi
start_server unpacked/usr
check_programs unpacked/usr
stop_server
check_player unpacked/usr/share/doc/orrery/examples/player found \
  -DCMAKE_PREFIX_PATH="$scratch/unpacked/usr"

echo "test-packages: released include paths, and a player that asks for version 0.1 of the SDK"
cp -r "$checkout/tests/released/examples/player" released
sed -i 's/find_package(Orrery/& 0.1/' released/CMakeLists.txt
sed 's/.*/#include <&>/' "$checkout/tests/released/headers.txt" >>released/player.cc
check_player released found-released -DCMAKE_PREFIX_PATH="$scratch/unpacked/usr"

echo "test-packages: FetchContent"
check_player fetch fetched -DURL="file://$checkout" -DTAG="$(git -C "$checkout" rev-parse HEAD)"
echo "test-packages: passed"
