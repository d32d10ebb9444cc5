#!/usr/bin/env bash
# Writes a COCO dataset of street.yaml: three cameras, with depth, for each of FRAMES instants.
#
#   street_dataset.sh FOLDER [FRAMES]
set -euo pipefail
readonly folder=${1:?give a new folder} frames=${2:-20}

orrery scene load "$(dirname "$0")/street.yaml"
orrery world step street 30
orrery dataset street -o "$folder" --step --frames "$frames" --every 0.5 \
  --orbit-cameras 3 --target 0,1,0 --distance 16 --width 640 --height 480 --with depth \
  --class person --class tree --min-visible 0.2
orrery world delete street
