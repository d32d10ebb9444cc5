#!/usr/bin/env bash
# Pictures with curl alone: uploads a model, puts it in a world, and saves three pictures.
#
#   pictures.sh MODEL_FILE FOLDER [http://HOST:PORT]
set -euo pipefail
readonly model=${1:?give a model file} folder=${2:?give a folder} server=${3:-http://127.0.0.1:8080}

ask() { curl --silent --show-error --fail-with-body "$server$1" "${@:2}" && echo; }
save() { curl --silent --show-error --fail --create-dirs "$server$1" --output "$folder/$2"; }

ask /v1/models/exhibit --upload-file - <"$model"
save '/v1/models/exhibit/thumbnail.png?width=256&background=transparent' thumbnail.png
save '/v1/models/exhibit/preview.webp?width=128&frames=12' preview.webp

ask /orrery.v1.WorldService/CreateWorld --json '{"name": "gallery", "ifExists": "keep"}'
ask /orrery.v1.WorldService/Apply --json '{"world": "gallery", "commands": [
  {"spawn": {"name": "lawn", "model": "ground", "ifExists": "keep"}},
  {"spawn": {"name": "exhibit", "model": "exhibit", "ifExists": "keep"}}]}'
save '/v1/worlds/gallery/snapshot.jpg?follow=exhibit&width=640' snapshot.jpg
