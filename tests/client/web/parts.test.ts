// The parts of the viewer that need neither a server nor a browser.

import assert from "node:assert/strict";
import { test } from "node:test";

import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { unzipSync } from "fflate";

import { SessionUpdateSchema } from "#proto/session_pb";
import { freeName, uploadsOf } from "../../../client/web/src/edit/uploads";
import { Mirror } from "../../../client/web/src/live/mirror";

type Fields = MessageInitShape<typeof SessionUpdateSchema>;

/** With the entity "it" at the origin, in a world whose time is the wall's. */
function startMirror() {
  const mirror = new Mirror();
  const send = (time: number, fields: Fields, lateBy = 0) => {
    const update = create(SessionUpdateSchema, fields);
    mirror.apply(Object.assign(update, { time, synced: true }), time + lateBy);
  };
  const move = (time: number, x: number) =>
    send(time, { exact: { ids: [1n], values: [x, 0, 0, 0, 0, 0, 1] } });
  const xAt = (time: number) => mirror.named("it")?.placeAt(time).position.x.toFixed(6);
  send(0, { session: "s", tickHz: 30, pace: 1, entered: [{ id: 1n, name: "it" }] });
  return { mirror, send, move, xAt };
}

await test("an entity moves evenly between updates, far from the origin too", () => {
  const { move, xAt } = startMirror();
  for (let i = 1; i <= 20; i++) move(i / 10, 1e7 + i);
  assert.equal(xAt(1.925), "10000019.250000");
  assert.equal(xAt(9), "10000020.000000");
});

await test("an entity that has long stood still does not start early", () => {
  const { move, xAt } = startMirror();
  move(10, 6);
  assert.equal(xAt(9.85), "0.000000");
  assert.equal(xAt(9.925), "3.000000");
});

await test("the picture's time never runs backward, or on without updates", () => {
  const { mirror, send } = startMirror();
  let shown = 0;
  for (let tick = 1; tick <= 60; tick++) {
    const lateBy = tick % 3 === 0 ? 0.03 : 0;
    send(tick / 30, {}, lateBy);
    assert.ok(mirror.timeAt(tick / 30 + lateBy) >= shown);
    shown = mirror.timeAt(tick / 30 + lateBy);
  }
  assert.ok(shown > 1.8 && shown < 2);
  assert.equal(mirror.timeAt(100), mirror.timeAt(10));
});

await test("a name passes to its successor within one update", () => {
  const { mirror, send } = startMirror();
  send(1, { entered: [{ id: 2n, name: "it" }], left: [{ id: 1n }] });
  assert.equal(mirror.named("it")?.entity.id, 2n);
  assert.deepEqual(mirror.traffic, { entered: 1, left: 1, at: 1 });
});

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
