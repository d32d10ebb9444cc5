// A player's own avatar: its prediction, and its calls to the real server.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Vector3 } from "three";

import { Client } from "@orrery/client";
import { ApplyResponse_Cut_Reason } from "@orrery/client/v1";
import { AvatarPredictor } from "../../../client/js/src/replica/avatar_predictor";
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

for (const encoding of ["compact", "predicted"] as const) {
  await test(`a player steers, is cut, exchanges messages and hears of its despawn: ${encoding}`, async () => {
    const world = "arena";
    const server = await TestServer.start();
    const floor = { position: [0, -0.5, 0], scale: [20, 1, 20] };
    await server.createWorld(world, {
      spawn: { name: "floor", model: "box", solid: true, transform: floor },
    });
    const rules = { avatar: { model: "walker" }, maxSpeed: 2 };
    const { token } = await server.client.mintToken({ role: "player", subject: "ada", rules });
    const view = { region: { sphere: { radius: 30 } } };
    const replica = await new Client(server.url, { token }).subscribe({ world, view, encoding });
    const { avatar } = replica;
    const messages: unknown[] = [];
    replica.on("message", ({ data }) => messages.push(data));
    assert.deepEqual([avatar.entity?.model, avatar.maxSpeed], ["walker", 2]);
    await server.apply(world, { spawn: { name: "hat", parent: "ada" } });

    avatar.steer([9, 0, 0]);
    await avatar.sendMessage("ready", { level: [1, 2] });
    const { tick, time } = await server.client.step({ world, ticks: 30 });
    await eventually(() => {
      assert.equal(replica.tick, tick);
      avatar.predict();
      const hat = replica.find("hat");
      const x = hat ? replica.place(hat, time).position.x : NaN;
      assert.ok(x > 1.9 && x < 2.001, `${x}`);
    });
    const { cuts } = await avatar.navigate([0, 0, 0], 9);
    assert.deepEqual(
      cuts.map(({ reason }) => reason),
      [ApplyResponse_Cut_Reason.SPEED],
    );

    const message = { name: "died", to: "ada", data: { by: "troll" } };
    await server.apply(world, { message }, { despawn: { entity: "ada" } });
    await eventually(() => assert.ok(avatar.despawned));
    assert.deepEqual(messages, [{ by: "troll" }]);
    await replica.close();
    await server.stop();
  });
}
