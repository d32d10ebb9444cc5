#!/usr/bin/env bash
# A subscription with grpcurl alone: prints the updates of a view of the demo until interrupted.
# The server describes its own API, so no .proto file is needed.
#
#   subscribe.sh [HOST:PORT]
exec grpcurl -plaintext -d '{
  "world": "demo",
  "view": {"region": {"sphere": {"center": {"y": 5}, "radius": 10}}, "tags": {"all": ["windmill"]}}
}' "${1:-127.0.0.1:50051}" orrery.v1.SessionService/Subscribe
