// The two manifests of the npm package. `./dev test-npm` installs it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

const read = (path: string) => readFileSync(path, "utf8");
const manifest = (text: string) => JSON.parse(text) as Record<string, unknown>;

await test("a git URL gives the same package as client/js, of the server's version", () => {
  const own = manifest(read("client/js/package.json"));
  const root = manifest(read("package.json").replaceAll("./client/js/", "./"));
  for (const key of ["name", "version", "engines", "exports", "dependencies", "peerDependencies"]) {
    assert.deepEqual(root[key], own[key], key);
  }
  assert.equal(own.version, /project\(Orrery VERSION (\S+)/.exec(read("CMakeLists.txt"))?.[1]);
});

await test("the lock file names no registry", () => {
  assert.doesNotMatch(read("package-lock.json"), /"resolved"/);
});
