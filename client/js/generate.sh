#!/usr/bin/env bash
# Generates the client's messages and calls from the protos. Run it from the repository's root.
set -euo pipefail

node_modules/.bin/buf generate proto --path proto/orrery/v1 --template '{
  "version": "v2",
  "clean": true,
  "plugins": [
    {"local": "node_modules/.bin/protoc-gen-es", "out": "client/js/generated",
     "opt": ["target=ts", "import_extension=js"]},
    {"local": ["node", "client/js/generate_calls.js"], "out": "client/js/generated",
     "opt": ["target=ts", "import_extension=js"], "strategy": "all"}
  ]
}'
