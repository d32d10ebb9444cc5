#!/usr/bin/env bash
# Build, then start the server with the demo world. Flags go to orrery-server.
source tools/common.sh
build orrery-server orrery
exec "$build_dir/bin/orrery-server" --demo "$@"
