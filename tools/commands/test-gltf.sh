#!/usr/bin/env bash
# Export every built-in and corpus model as a GLB, and check each with the Khronos validator.
source tools/common.sh

readonly version=2.0.0-dev.3.10
readonly validator=build/gltf-validator-$version
readonly exports=build/exported-models

if [[ ! -d $validator/node_modules/gltf-validator ]]; then
  need_node
  echo "dev: installing gltf-validator $version from npm"
  npm install --silent --no-audit --ignore-scripts --prefix "$validator" "gltf-validator@$version"
fi

build export-models
rm -rf "$exports"
mkdir -p "$exports"
"$build_dir/test-bin/export-models" "$exports"
NODE_PATH=$validator/node_modules node tests/assets/export/validate/validate.cjs "$exports"/*.glb
