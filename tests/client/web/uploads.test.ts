// How dropped files become uploads. It needs neither a server nor a browser.

import assert from "node:assert/strict";
import { test } from "node:test";

import { unzipSync } from "fflate";

import { freeName, uploadsOf } from "../../../client/web/src/edit/uploads";

await test("any file's name gives a free, URL-safe name", () => {
  assert.equal(freeName("art/Crème Brûlée (v2).GLB", []), "creme-brulee-v2");
  assert.equal(freeName("狐.glb", ["model", "model-2"]), "model-3");
});

await test("each model goes with the companions, and with nothing else", async () => {
  const paths = ["a/fox.gltf", "a/fox.bin", "a/tex/fur.PNG", "a/notes.txt", "owl.zip"];
  const [fox, owl] = uploadsOf(paths.map((path) => ({ path, file: new Blob([path]) })));
  const zip = unzipSync(new Uint8Array(await (await fox.body()).arrayBuffer()));
  assert.deepEqual(Object.keys(zip), paths.slice(0, 3));
  assert.equal(await (await owl.body()).text(), "owl.zip");
});

await test("files for printing and scans are models too", async () => {
  const paths = ["gear.STL", "plate.3mf", "scan.ply", "scan.jpg"];
  const [gear, plate, scan] = uploadsOf(paths.map((path) => ({ path, file: new Blob([path]) })));
  assert.equal(await (await gear.body()).text(), "gear.STL");
  assert.equal(await (await plate.body()).text(), "plate.3mf");
  const zip = unzipSync(new Uint8Array(await (await scan.body()).arrayBuffer()));
  assert.deepEqual(Object.keys(zip), paths.slice(2));
});
