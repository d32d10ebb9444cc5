// The mirror and its clock, given updates by hand.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { create, fromJsonString, type MessageInitShape, toJson } from "@bufbuild/protobuf";

import { Mirror } from "#client";
import { EntitySchema } from "#proto/entity_pb";
import { SessionUpdateSchema } from "#proto/session_pb";
import { readPatches } from "../../../client/js/src/replica/patches";

type Fields = MessageInitShape<typeof SessionUpdateSchema>;

/** With the entity "it" at the origin, in a world whose time is the wall's. */
function startMirror(heartbeatSeconds = 0) {
  const mirror = new Mirror();
  const send = (time: number, fields: Fields, lateBy = 0) => {
    const update = create(SessionUpdateSchema, fields);
    mirror.apply(Object.assign(update, { time, synced: true }), time + lateBy);
  };
  const move = (time: number, x: number) =>
    send(time, { exact: { ids: [1n], values: [x, 0, 0, 0, 0, 0, 1] } });
  const xAt = (time: number) => mirror.named("it")?.placeAt(time).position.x.toFixed(6);
  send(0, {
    session: "s",
    heartbeatSeconds,
    tickHz: 30,
    pace: 1,
    entered: [{ id: 1n, name: "it" }],
  });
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

await test("with quiet ticks the clock runs evenly between heartbeats, but not without them", () => {
  const { mirror, send } = startMirror(1);
  for (let second = 1; second < 20; second++) {
    const lateBy = second % 2 === 1 ? 0.08 : 0;
    const before = mirror.timeAt(second + lateBy);
    send(second, {}, lateBy);
    assert.ok(Math.abs(before - (second + lateBy - 0.15)) < 0.003);
    assert.ok(Math.abs(mirror.timeAt(second + lateBy) - before) < 0.003);
  }
  assert.equal(mirror.timeAt(100), mirror.timeAt(21));
});

await test("the patch vectors of the manual", () => {
  const page = readFileSync("docs/wire-format.md", "utf8").split("### Patch vectors")[1];
  const rows = [...page.split("###")[0].matchAll(/^\| `(.+)` \| `(\w+)` \| `(.+)` \|$/gm)];
  assert.ok(rows.length >= 6);
  for (const [, before, hex, after] of rows) {
    const held = fromJsonString(EntitySchema, before);
    const read = (bytes: Uint8Array) =>
      readPatches(bytes, { tick: 100n, tickHz: 30 }, (index) => (index === 2 ? held : undefined));
    const bytes = Buffer.from(hex, "hex");
    assert.deepEqual(
      read(bytes).map((entity) => toJson(EntitySchema, entity)),
      [toJson(EntitySchema, fromJsonString(EntitySchema, after))],
    );
    for (let size = 1; size < bytes.length; size++) {
      assert.throws(() => read(bytes.subarray(0, size)), /cut short/);
    }
  }
});
