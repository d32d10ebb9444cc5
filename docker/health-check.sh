#!/bin/sh
# Asks the server in this container whether it is ready, with or without TLS. Its certificate names
# it as others see it, so it is not checked here.
address=$(echo "$ORRERY_HTTP" | sed 's/^0\.0\.0\.0:/127.0.0.1:/; s/^\[::\]:/[::1]:/')
ask() { curl --silent --fail --globoff --noproxy '*' --insecure --max-time 2 "$1://$address/readyz"; }
ask http || ask https || exit 1
