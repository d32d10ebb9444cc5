# shellcheck shell=bash disable=SC2154
# Starts the built server on free ports, until this shell exits, and sets $grpc and $url. The
# arguments are its flags.
start_server() {
  coproc server { exec "$build_dir/bin/orrery-server" "$@" \
    --grpc 127.0.0.1:0 --http 127.0.0.1:0; }
  # shellcheck disable=SC2064 # The shell unsets it when the server ends.
  trap "kill $server_PID" EXIT
  local label address
  while [[ ${label:-} != HTTP ]]; do
    read -r label address <&"${server[0]}"
    # shellcheck disable=SC2034 # For the caller.
    case $label in gRPC) grpc=$address ;; HTTP) url=$address ;; esac
  done
}
