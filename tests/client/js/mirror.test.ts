// The mirror and its clock, given updates by hand.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { create, fromJsonString, type MessageInitShape, toJson } from "@bufbuild/protobuf";

import { Quaternion, Vector3 } from "three";

import { Mirror } from "@orrery/client";
import { EntitySchema, Feature, SessionUpdateSchema } from "@orrery/client/v1";
import { readPatches } from "../../../client/js/src/replica/patches";

/** The cells of a table under "Test vectors" in the manual. */
function vectors(title: string): string[][] {
  const section = readFileSync("docs/wire-format.md", "utf8")
    .split(`### ${title}`)[1]
    .split("###")[0];
  const rows = section
    .split("\n")
    .filter((line) => line.startsWith("| "))
    .slice(1);
  assert.ok(rows.length >= 4);
  return rows.map((row) => row.slice(2, -2).replaceAll("`", "").split(" | "));
}

const numbers = (text: string) => text.trim().split(" ").map(Number);

/** By the manual's formula. */
function fromGrid([px, py, pz, ...turn]: number[]): [Vector3, Quaternion] {
  const m = new Vector3(...turn).divideScalar(800);
  const s = m.lengthSq();
  const rotation = new Quaternion(...m.multiplyScalar(2 / (1 + s)), (1 - s) / (1 + s));
  return [new Vector3(px, py, pz).divideScalar(512), rotation];
}

type Fields = MessageInitShape<typeof SessionUpdateSchema>;

/** With the entity "it" at the origin, in a world whose time is the wall's. */
function startMirror(heartbeatSeconds = 0) {
  const mirror = new Mirror();
  const send = (time: number, fields: Fields, lateBy = 0) => {
    const update = create(SessionUpdateSchema, fields);
    mirror.applyUpdate(
      Object.assign(update, { time, tick: BigInt(Math.round(30 * time)), synced: true }),
      time + lateBy,
    );
  };
  const move = (time: number, x: number) =>
    send(time, { exact: { ids: [1n], values: [x, 0, 0, 0, 0, 0, 1] } });
  const xAt = (time: number) => {
    const it = mirror.find("it");
    return it && mirror.transformAt(it, time).position.x.toFixed(6);
  };
  send(0, {
    session: "s",
    heartbeatSeconds,
    features: heartbeatSeconds > 0 ? [Feature.QUIET_TICKS] : [],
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
  const { mirror, move, xAt } = startMirror(1);
  move(10, 6);
  assert.equal(xAt(10 - 1 / 30), "0.000000");
  assert.equal(xAt(10 - 1 / 60), "3.000000");

  // A ring may have held the move back.
  mirror.ringSeconds = 0.1;
  move(20, 10);
  assert.equal(xAt(20 - 4 / 30), "6.000000");
  assert.equal(xAt(20 - 2 / 30), "8.000000");
});

await test("a trail reaches half a second back at any tick rate", () => {
  const { move, xAt } = startMirror();
  for (let i = 1; i <= 600; i++) move(i / 240, i);
  for (let i = 480; i < 600; i += 7) assert.equal(xAt((i + 0.5) / 240), (i + 0.5).toFixed(6));
});

await test("a trail reaches back to the displayed time, however slow the rings are", () => {
  const { mirror, move, xAt } = startMirror();
  mirror.ringSeconds = 2;
  for (let i = 1; i <= 150; i++) move(i / 30, i / 30);
  assert.equal(mirror.displayTime(5).toFixed(6), "2.950000");
  assert.equal(xAt(2.95), "2.950000");
});

await test("a replay is shown 0.15 s of wall time late at any pace, and between its updates", () => {
  for (const pace of [1 / 8, 16]) {
    const { mirror, send, xAt } = startMirror();
    const replay = { replay: true, session: "s", tickHz: 30, pace };
    send(0, { ...replay, entered: [{ id: 1n, name: "it" }] });
    for (let now = 1 / 32; now <= 1; now += 1 / 32) {
      const time = pace * now;
      const exact = { ids: [1n], values: [time, 0, 0, 0, 0, 0, 1] };
      send(time, { replay: true, exact }, now - time);
    }
    assert.equal(xAt(mirror.displayTime(1.03)), (0.88 * pace).toFixed(6));
  }
});

await test("an entity stays the same across streams, and one that went meanwhile leaves", () => {
  const { mirror, send } = startMirror();
  send(1, { entered: [{ id: 2n, name: "other" }] });
  const it = mirror.find("it");
  const heard: string[] = [];
  mirror.on("enter", (entity) => void heard.push(`enter ${entity.name}`));
  mirror.on("leave", (entity) => void heard.push(`leave ${entity.name}`));
  send(2, {
    session: "s",
    tickHz: 30,
    entered: [
      { id: 1n, name: "it" },
      { id: 3n, name: "new" },
    ],
  });
  assert.deepEqual(heard, ["leave other", "enter new"]);
  assert.equal(mirror.find("it"), it);
});

await test("the picture's time never runs backward, or on without updates", () => {
  const { mirror, send } = startMirror();
  let shown = 0;
  for (let tick = 1; tick <= 60; tick++) {
    const lateBy = tick % 3 === 0 ? 0.03 : 0;
    send(tick / 30, {}, lateBy);
    assert.ok(mirror.displayTime(tick / 30 + lateBy) >= shown);
    shown = mirror.displayTime(tick / 30 + lateBy);
  }
  assert.ok(shown > 1.8 && shown < 2);
  assert.equal(mirror.displayTime(100), mirror.displayTime(10));
});

await test("a name passes to its successor within one update", () => {
  const { mirror, send } = startMirror();
  send(1, { entered: [{ id: 2n, name: "it" }], left: [{ id: 1n }] });
  assert.equal(mirror.find("it")?.id, 2n);
  assert.deepEqual(mirror.traffic, { entered: 1, left: 1, at: 1 });
});

await test("with quiet ticks the clock runs evenly between heartbeats, but not without them", () => {
  const { mirror, send } = startMirror(1);
  for (let second = 1; second < 20; second++) {
    const lateBy = second % 2 === 1 ? 0.08 : 0;
    const before = mirror.displayTime(second + lateBy);
    send(second, {}, lateBy);
    assert.ok(Math.abs(before - (second + lateBy - 0.15)) < 0.003);
    assert.ok(Math.abs(mirror.displayTime(second + lateBy) - before) < 0.003);
  }
  assert.equal(mirror.displayTime(100), mirror.displayTime(21));
});

await test("the patch vectors of the manual", () => {
  for (const [before, hex, after] of vectors("Patch vectors")) {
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

await test("the grid and delta vectors of the manual", () => {
  for (const [position, rotation, grid] of vectors("Grid vectors")) {
    const [place, turn] = fromGrid(numbers(grid));
    assert.ok(place.distanceTo(new Vector3(...numbers(position))) < Math.sqrt(3) / 1024);
    assert.ok(turn.angleTo(new Quaternion(...numbers(rotation))) < 0.0044);
  }

  const { mirror, send } = startMirror();
  send(1, {
    entered: [
      { id: 2n, name: "b" },
      { id: 3n, name: "c" },
    ],
  });
  const members = [...mirror.entities.values()];
  vectors("Delta vectors").forEach(([hex, tracks], step) => {
    send(2 + step, { deltas: Buffer.from(hex, "hex") });
    for (const [index, values] of tracks.split(";").map((track) => track.split(":"))) {
      const [position, rotation] = fromGrid(numbers(values));
      const found = mirror.transformAt(members[Number(index)]);
      assert.deepEqual(found.position, position);
      assert.ok(found.rotation.angleTo(rotation) < 1e-6);
    }
  });
});

await test("the motion vectors of the manual", () => {
  for (const [json, time, position, rotation] of vectors("Motion vectors")) {
    const { mirror, send } = startMirror();
    send(0, { entered: [{ ...fromJsonString(EntitySchema, json), id: 2n, name: "mover" }] });
    const mover = mirror.find("mover");
    assert.ok(mover);
    const found = mirror.transformAt(mover, Number(time));
    const sign = Math.sign(found.rotation.dot(new Quaternion(...numbers(rotation))));
    const actual = [...found.position, ...[...found.rotation].map((part) => sign * part)];
    numbers(`${position} ${rotation}`).forEach((expected, i) => {
      assert.ok(Math.abs(actual[i] - expected) <= 1e-6, `${json} gives ${actual.join(" ")}`);
    });
  }
});
