#!/bin/sh
# Writes the secrets of compose.cluster.yaml into the given folder, unless they are there.
set -eu
cd "$1"
umask 077
random() { od -An -N32 -tx1 /dev/urandom | tr -d ' \n'; }
[ -s password ] || random >password
[ -s render-key ] || random >render-key
[ -s tokens ] || printf 'admin %s\nviewer %s\n' "$(random)" "$(random)" >tokens
echo "*:*:*:orrery:$(cat password)" >pgpass
