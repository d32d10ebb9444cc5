// The viewer's copy of a view, from the real server's compact stream.

import assert from "node:assert/strict";
import { test } from "node:test";

import { MathUtils, Quaternion, Vector3 } from "three";

import { NO_ROTATION, toVector } from "../../../client/web/src/api/geometry";
import { Session } from "../../../client/web/src/live/session";
import { eventually } from "./eventually";
import { TestServer } from "./server";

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
      const figure = mirror.figures.get(id)?.placeAt(time);
      const distance = position.distanceTo(center);
      assert.ok(figure ? distance < 15.31 : distance > 15, `${name} is ${distance} m away`);
      if (!figure) continue;
      assert.ok(figure.position.distanceTo(position) < Math.sqrt(3) * 0.001, name);
      assert.ok(figure.rotation.angleTo(rotation) < MathUtils.degToRad(0.25), name);
    }
  }
  assert.ok(mirror.traffic.entered > 50 && mirror.traffic.left > 50);
  session.suspend();
  await server.stop();
});
