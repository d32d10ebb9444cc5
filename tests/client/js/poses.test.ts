// The client's poses, from controllers as they come over the wire, against the server's GetPose.

import assert from "node:assert/strict";
import { test } from "node:test";

import type { JsonObject } from "@bufbuild/protobuf";

import { Pose } from "@orrery/client";
import { eventually } from "./eventually";
import { CART_GLTF, FLAG_GLTF } from "./flag";
import { TestServer } from "./server";

/** The server resamples clips onto a grid, within a bound of about this size. */
const TOLERANCE = 2e-3;

const play = (animation: JsonObject) => ({ animation });
const walk = play({ clip: "walk" });
const arm = (change: JsonObject) => ({ nodes: [{ node: "left_upper_arm", ...change }] });
const billow = (change: JsonObject) => ({ morphs: [{ target: "billow", ...change }] });
const gaits = play({ locomotion: { clips: ["idle", "walk", "run"] } });
const points = ["wave", "walk", "run"].map((clip, position) => ({ clip, position }));
const target = (x: number, y: number, z: number) => ({ position: { x, y, z }, modelSpace: true });
const hand = (change: JsonObject) => ({ ik: [{ nodes: ["left_hand"], ...change }] });

/** A model, then changes that are made a fifth of a second apart. */
const CASES: Record<string, [string, ...JsonObject[]]> = {
  rest: ["walker"],
  loop: ["walker", walk],
  reverse: ["walker", play({ clip: "run", speed: -1.3 })],
  once: ["walker", play({ clip: "walk", loop: "LOOP_ONCE" })],
  pingPong: ["walker", play({ clip: "walk", loop: "LOOP_PING_PONG", speed: 1.7 })],
  pausedAtTheEnd: ["walker", play({ clip: "wave", time: 2.5, paused: true })],
  interruptedFades: [
    "walker",
    walk,
    play({ clip: "run", fadeSeconds: 1 }),
    play({ clip: "wave", fadeSeconds: 1 }),
    play({ clip: "", fadeSeconds: 2 }),
  ],
  oneShot: [
    "walker",
    play({ clip: "wave" }),
    play({ clip: "run", oneShot: true, fadeSeconds: 0.5 }),
  ],
  maskedLayer: [
    "walker",
    walk,
    play({ layer: 2, clip: "wave", mask: { nodes: ["chest"] }, weight: 0.9 }),
    play({ layer: 2, weight: 0.3, fadeSeconds: 1 }),
  ],
  additiveLayer: ["walker", walk, play({ layer: 1, clip: "run", additive: true, weight: 0.6 })],
  glidingTurn: ["walker", walk, arm({ axis: { z: 1 }, degrees: 400, overSeconds: 1 })],
  glidingPlace: [
    "walker",
    walk,
    arm({ position: { x: 1 }, scale: { x: 2, y: 1, z: 3 }, overSeconds: 1 }),
  ],
  releasedNode: [
    "walker",
    walk,
    arm({ position: { y: 1 }, rotation: { x: 0.6, w: 0.8 } }),
    arm({ release: true, overSeconds: 1 }),
  ],
  blendSpace: [
    "walker",
    play({ blendSpace: { points }, parameter: 0.4, speed: 1.2 }),
    play({ parameter: 1.7, fadeSeconds: 1 }),
  ],
  oneShotOverABlend: [
    "walker",
    walk,
    play({ blendSpace: { points }, parameter: 1.5, fadeSeconds: 1 }),
    play({ clip: "run", oneShot: true }),
  ],
  standingLocomotion: ["walker", gaits],
  lookAt: [
    "walker",
    walk,
    { lookAt: { nodes: ["spine", "chest", "head"], target: target(2, 1, 1), fadeSeconds: 0.5 } },
    { lookAt: { target: target(-1, 2, -3), maxDegrees: 60, weight: 0.8, fadeSeconds: 1 } },
  ],
  twoBoneIk: [
    "walker",
    walk,
    hand({ target: target(0.3, 1.3, 0.3) }),
    hand({ target: target(0.5, 1.5, 0.2), pole: { y: -1 }, maxDegrees: 100, fadeSeconds: 1 }),
    hand({ release: true, fadeSeconds: 2 }),
  ],
  straightLimb: ["walker", hand({ target: target(0.3, 1.2, 0.3), weight: 0.7 })],
  inPlace: [
    "cart",
    play({ clip: "roll", rootMotion: "ROOT_MOTION_IN_PLACE" }),
    play({ layer: 1, clip: "roll", speed: 0.4, weight: 0.3 }),
  ],
  everyKindOfKey: ["flag", play({ clip: "flap", speed: 0.7 })],
  additiveKeys: ["flag", play({ clip: "flap" }), play({ layer: 1, clip: "flap", additive: true })],
  glidingMorph: ["flag", play({ clip: "flap" }), billow({ weight: 0.8, overSeconds: 1 })],
  releasedMorph: ["flag", billow({ weight: 1 }), billow({ release: true, overSeconds: 1 })],
};

const server = await TestServer.start();
await server.client.uploadModel("flag", FLAG_GLTF);
await server.client.uploadModel("cart", CART_GLTF);

for (const [world, [model, ...changes]] of Object.entries(CASES)) {
  await test(world, async () => {
    const { client } = server;
    await server.createWorld(world, { spawn: { name: "it", model } });
    for (const change of changes) {
      await client.step({ world, ticks: 6 });
      await server.apply(world, { animate: { entity: "it", ...change } });
    }
    const { controller, modelHash } = await client.getEntity({ world, entity: "it" });
    const rig = await client.loadRig(model, modelHash);
    assert.equal(rig.travelRoots.size, model === "cart" ? 1 : 0);
    const pose = new Pose(rig);

    for (const later of [0, 0.11, 0.37, 0.83, 1.09, 7.31]) {
      const time = 0.2 * changes.length + later;
      const { nodes } = await client.getPose({ world, entity: "it", time });
      const weights = nodes.flatMap((node) => node.morphWeights);
      const expected = [...weights, ...nodes.flatMap((node) => node.matrix)];
      const { values, matrices } = pose.set(controller, time);
      const actual = [...values.slice(0, weights.length), ...matrices.flatMap((m) => m.elements)];
      assert.equal(actual.length, expected.length);
      const error = Math.max(...actual.map((value, i) => Math.abs(value - expected[i])));
      assert.ok(error < TOLERANCE, `off by ${error} after ${later} s`);
    }
  });
}

await test("a walker looks at entities in and out of view", async () => {
  const world = "targets";
  const { client } = server;
  await server.createWorld(
    world,
    { spawn: { name: "it", model: "walker", ...gaits } },
    { spawn: { name: "near", model: "walker", transform: { position: { x: 3, z: 4 } }, ...walk } },
    { spawn: { name: "far", transform: { position: { x: 60, y: 9, z: 90 } } } },
  );
  const replica = await client.subscribe({ world, view: { region: { sphere: { radius: 20 } } } });
  await server.apply(world, { moveTo: { entity: "it", position: { x: 1, z: 9 }, speed: 2.1 } });

  try {
    for (const aim of [{ entity: "near", node: "head" }, { entity: "far" }] as JsonObject[]) {
      await server.apply(world, { animate: { entity: "it", lookAt: { target: aim } } });
      const { tick } = await client.step({ world, ticks: 10 });
      await eventually(() => assert.equal(replica.tick, tick));
      const { nodes, time } = await client.getPose({ world, entity: "it" });
      const seen = replica.find("it");
      const pose = seen && replica.poseAt(seen, time);
      assert.ok(pose);
      const toWorld = replica.transformAt(seen, time).toMatrix();
      const actual = pose.matrices.flatMap((matrix) => matrix.premultiply(toWorld).elements);
      const expected = nodes.flatMap((node) => node.matrix);
      const error = Math.max(...actual.map((value, i) => Math.abs(value - expected[i])));
      // The session's transforms are rounded to a quarter of a degree.
      assert.ok(error < 0.01, `off by ${error}`);
    }
  } finally {
    await replica.close();
  }
});
await server.stop();
