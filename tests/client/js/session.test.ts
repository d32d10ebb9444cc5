// A session's copy of a view, from the real server's compact stream.

import assert from "node:assert/strict";
import { test } from "node:test";

import { toJson } from "@bufbuild/protobuf";
import { MathUtils, Quaternion, Vector3 } from "three";

import { NO_ROTATION, Session, toVector } from "#client";
import { EntitySchema } from "#proto/entity_pb";
import { eventually } from "./eventually";
import { TestServer } from "./server";

await test("a session replays, seeks, keeps its place when resumed and goes back to live", async () => {
  const world = "incident";
  const server = await TestServer.start();
  await server.api.worlds.createWorld({ name: world, paused: true, historySeconds: 60 });
  for (const name of ["a", "b", "c"]) {
    await server.apply(
      world,
      { spawn: { name } },
      { moveTo: { entity: name, position: { x: 0.5 } } },
    );
    await server.api.worlds.step({ world, ticks: 30 });
  }
  const session = new Session(server.api, world, { center: new Vector3(), radius: 9, keep: "" });
  const { mirror } = session;
  const shows = (...expected: [boolean, number, number]) =>
    eventually(() => {
      assert.ok(session.connected);
      assert.deepEqual([mirror.replaying, mirror.time, mirror.entities.size], expected);
    });

  session.start(0.5, 0);
  await shows(true, 0.5, 1);
  await session.seek({ secondsAgo: 1.5 });
  await shows(true, 1.5, 2);
  session.suspend();
  session.start();
  await shows(true, 1.5, 2);
  await session.setPace(100);
  await shows(true, 3, 3);
  await session.goLive();
  await shows(false, 3, 3);

  const events = await server.api.listEvents({ world, since: { time: 1 }, pageSize: 1 });
  assert.deepEqual(
    events.map(({ entity, time }) => [entity, time]),
    [
      ["b", 1.5],
      ["c", 2.5],
    ],
  );
  session.suspend();
  await server.stop();
});

await test("the mirror agrees with the server as a crowd walks through the view", async () => {
  const world = "crowd";
  const center = new Vector3(-1e7, 0, 3e6);
  const server = await TestServer.start();
  const spin = { axis: { x: 1, y: 2, z: 3 }, degreesPerSecond: 170 };
  const crowd = {
    count: 100,
    disc: { center: { x: center.x, z: center.z }, radius: 25 },
    paths: { radius: 20, speed: { min: 0.1, max: 40 } },
  };
  await server.createWorld(
    world,
    { scatter: { ...crowd, seed: 1, entity: { name: "walking" } } },
    { scatter: { ...crowd, seed: 2, entity: { name: "tumbling", motions: [{ spin }] } } },
  );
  const session = new Session(server.api, world, { center, radius: 15, keep: "" });
  const { mirror } = session;
  session.start();

  // More updates than may go unacknowledged.
  for (let round = 0; round < 40; round++) {
    const { tick, time } = await server.api.worlds.step({ world, ticks: round % 8 === 7 ? 20 : 1 });
    await eventually(() => assert.equal(mirror.tick, tick));
    const { entities } = await server.api.worlds.listEntities({ world });
    for (const { id, name, worldTransform } of entities) {
      const position = toVector(worldTransform?.position);
      const rotation = new Quaternion().copy(worldTransform?.rotation ?? NO_ROTATION);
      const seen = mirror.entities.get(id)?.placeAt(time);
      const distance = position.distanceTo(center);
      assert.ok(seen ? distance < 15.31 : distance > 15, `${name} is ${distance} m away`);
      if (!seen) continue;
      assert.ok(seen.position.distanceTo(position) < Math.sqrt(3) * 0.001, name);
      assert.ok(seen.rotation.angleTo(rotation) < MathUtils.degToRad(0.25), name);
    }
  }
  assert.ok(mirror.traffic.entered > 50 && mirror.traffic.left > 50);
  session.suspend();
  await server.stop();
});

await test("patches give the server's descriptions as members come and go", async () => {
  const world = "patched";
  const server = await TestServer.start();
  await server.createWorld(world);
  const session = new Session(server.api, world, { center: new Vector3(), radius: 50, keep: "" });
  session.start();
  const spawn = (name: string) => ({
    spawn: { name, model: "walker", animation: { clip: "walk" } },
  });
  await server.apply(world, spawn("a0"), spawn("b0"), spawn("c0"));

  for (let round = 1; round < 12; round++) {
    const transform = { position: { x: round }, scale: { x: round, y: 1, z: 1 } };
    await server.apply(
      world,
      ...["a", "b", "c"].map((kind) => spawn(`${kind}${round}`)),
      { despawn: { entity: `a${round - 1}` } },
      { animate: { entity: `b${round - 1}`, animation: { speed: Math.sqrt(round) } } },
      { update: { entity: "c0", attributes: { [`k${round % 3}`]: round / 7 } } },
      { setTransform: { entity: `c${round - 1}`, transform } },
    );
    const { tick } = await server.api.worlds.step({ world, ticks: 1 });
    await eventually(() => assert.equal(session.mirror.tick, tick));
    for (const entity of (await server.api.worlds.listEntities({ world })).entities) {
      const seen = session.mirror.entities.get(entity.id);
      assert.ok(seen);
      entity.transform = undefined;
      assert.deepEqual(toJson(EntitySchema, seen.entity), toJson(EntitySchema, entity));
    }
  }
  session.suspend();
  await server.stop();
});
