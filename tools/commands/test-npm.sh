#!/usr/bin/env bash
# Prove the npm package outside the checkout: from `npm pack`, and from the last commit's git URL.
source tools/common.sh

readonly checkout=$PWD
scratch=$(mktemp -d)
server_pid=
trap '[[ -z $server_pid ]] || kill "$server_pid"; rm -rf "$scratch"' EXIT

fail() {
  echo "test-npm: $1" >&2
  exit 1
}

# Prints the Nth JavaScript example of the manual, pointed at the server.
example() {
  awk -v wanted="$1" '/^```/ { inside = ($0 == "```js" && ++count == wanted); next } inside' \
    "$checkout/docs/javascript.md" | sed "s|http://127.0.0.1:8080|$http|"
}

# check FOLDER PACKAGE
check() {
  mkdir "$scratch/$1"
  cd "$scratch/$1" || exit
  echo '{"private": true, "type": "module"}' >package.json
  npm install --prefer-offline --no-audit --no-fund --loglevel=error "$2"
  example 1 >first.js
  [[ $(node first.js) == *walker-* ]] || fail "the first example saw no walker"

  example 3 | sed 's/querySelector("canvas")/&!/' >scene.ts
  example 2 | cat <(echo 'import { Client } from "@orrery/client"; const client = new Client();') - >calls.ts
  echo 'import "@orrery/client/element"; document.createElement("orrery-view").clips.sort();' >element.ts
  "$checkout/node_modules/.bin/tsc" --noEmit --strict --skipLibCheck --module nodenext --target es2022 ./*.ts
  "$checkout/node_modules/.bin/esbuild" ./*.ts --bundle --format=esm --outdir=out --log-level=warning
}

build orrery-server
exec 3< <(exec "$build_dir/bin/orrery-server" --demo --grpc 127.0.0.1:0 --http 127.0.0.1:0)
server_pid=$!
http=
while [[ -z $http ]] && read -r -t 300 -u 3 label address _; do
  [[ $label != HTTP ]] || http=${address%/}
done
[[ -n $http ]] || fail "the server did not start"

echo "test-npm: npm pack"
(cd client/js && npm pack --loglevel=error --pack-destination "$scratch" >/dev/null)
check packed "$scratch"/orrery-client-*.tgz

echo "test-npm: a git URL"
check cloned "git+file://$checkout#$(git -C "$checkout" rev-parse HEAD)"
echo "test-npm: passed"
