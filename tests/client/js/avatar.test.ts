// A player's own avatar: its prediction, and its calls to the real server.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Vector3 } from "three";

import { AvatarPredictor, Server, Session } from "#client";
import type { Event } from "#proto/entity_pb";
import { ApplyResponse_Cut_Reason } from "#proto/world_pb";
import { eventually } from "./eventually";
import { TestServer } from "./server";

await test("the predictor moves at once, and gives way to a wall", () => {
  const predictor = new AvatarPredictor();
  const xAt = (now: number) => predictor.positionAt(now)?.x ?? NaN;
  predictor.observe(new Vector3(), 0, 0);
  const number = predictor.steer({ x: 3, y: 0, z: 0 }, 1);
  assert.ok(Math.abs(xAt(1.05) - 0.15) < 1e-9);

  // The server is 50 ms away, and has a wall at x = 1.
  predictor.confirm(number, 1.05, 1.1);
  let last = xAt(1.1);
  for (let tick = 1; tick < 60; tick++) {
    const time = 1.05 + tick / 30;
    predictor.observe(new Vector3(Math.min(tick / 10, 1), 0, 0), time, time + 0.05);
    const x = xAt(time + 0.05);
    if (tick <= 5) assert.ok(Math.abs(x - (0.3 + tick / 10)) < 1e-9, `${x} in tick ${tick}`);
    assert.ok(Math.abs(x - last) < 0.2);
    last = x;
  }
  assert.ok(Math.abs(last - 1) < 1e-4);
});

await test("a player steers, is cut, exchanges messages and hears of its despawn", async () => {
  const world = "arena";
  const server = await TestServer.start();
  const floor = { position: { y: -0.5 }, scale: { x: 20, y: 1, z: 20 } };
  await server.createWorld(world, {
    spawn: { name: "floor", model: "box", solid: true, transform: floor },
  });
  const rules = { avatar: { model: "walker" }, maxSpeed: 2 };
  const minted = await server.fetch("orrery.v1.AccessService/MintToken", {
    method: "POST",
    body: JSON.stringify({ role: "ROLE_PLAYER", subject: "ada", rules }),
  });
  const { token } = JSON.parse(minted.toString()) as { token: string };
  const player = new Server(server.url, { token, renew: () => Promise.reject(new Error()) });
  const session = new Session(player, world, { center: new Vector3(), radius: 30, keep: "" });
  const events: Event[] = [];
  session.onEvent = (event) => events.push(event);
  const avatar = session.join();
  await eventually(() => assert.equal(avatar.entity?.entity.model, "walker"));
  assert.equal(avatar.maxSpeed, 2);
  await server.apply(world, { spawn: { name: "hat", parent: "ada" } });

  avatar.steer({ x: 9, y: 0, z: 0 });
  await avatar.send("ready", { level: [1, 2] });
  const { tick, time } = await server.api.worlds.step({ world, ticks: 30 });
  await eventually(() => {
    assert.equal(session.mirror.tick, tick);
    avatar.predict(performance.now() / 1000);
    const x = session.mirror.named("hat")?.placeAt(time).position.x ?? NaN;
    assert.ok(x > 1.9 && x < 2.001, `${x}`);
  });
  const { cuts } = await avatar.navigate({ x: 0, y: 0, z: 0 }, 9);
  assert.deepEqual(
    cuts.map(({ reason }) => reason),
    [ApplyResponse_Cut_Reason.SPEED],
  );

  const message = { name: "died", to: "ada", data: { by: "troll" } };
  await server.apply(world, { message }, { despawn: { entity: "ada" } });
  await eventually(() => assert.ok(avatar.despawned));
  assert.deepEqual(
    events.map((event) => event.message?.data),
    [{ by: "troll" }],
  );
  session.suspend();
  await server.stop();
});
