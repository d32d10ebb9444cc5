// A replica of a view, from the real server's stream.

import assert from "node:assert/strict";
import { test } from "node:test";

import { toJson } from "@bufbuild/protobuf";
import { MathUtils, Vector3 } from "three";

import { Client, Code, type CommandInput, Replica, Transform } from "@orrery/client";
import { EntitySchema } from "@orrery/client/v1";
import { eventually } from "./eventually";
import { Relay } from "./relay";
import { TestServer } from "./server";

const server = await TestServer.start();
const { client } = server;
const view = { region: { sphere: { radius: 50 } } };

async function step(replica: Replica, ticks = 1): Promise<number> {
  const { tick, time } = await client.step({ world: replica.world, ticks });
  await eventually(() => assert.equal(replica.tick, tick));
  return time;
}

await test("it replays, seeks, keeps its place when resumed and goes back to live", async () => {
  const world = "incident";
  await client.createWorld({ name: world, paused: true, historySeconds: 60 });
  for (const name of ["a", "b", "c"]) {
    await server.apply(
      world,
      { spawn: { name } },
      { moveTo: { entity: name, position: { x: 0.5 } } },
    );
    await client.step({ world, ticks: 30 });
  }
  const replica = await client.subscribe({ world, view, at: 0.5, pace: 0 });
  const shows = (...expected: [boolean, number, number]) =>
    eventually(() => {
      assert.equal(replica.state, "live");
      assert.deepEqual([replica.replaying, replica.time, replica.entities.size], expected);
    });

  await shows(true, 0.5, 1);
  await replica.seek({ secondsAgo: 1.5 });
  await shows(true, 1.5, 2);
  replica.suspend();
  replica.resume();
  await shows(true, 1.5, 2);
  await replica.setPace(100);
  await shows(true, 3, 3);
  await replica.goLive();
  await shows(false, 3, 3);

  const events = await client.listAllEvents({ world, since: 1, pageSize: 1 });
  assert.deepEqual(
    events.map(({ entity, time }) => [entity, time]),
    [
      ["b", 1.5],
      ["c", 2.5],
    ],
  );
  await replica.close();
});

for (const encoding of ["plain", "compact", "predicted"] as const) {
  await test(`it agrees with the server as a crowd walks through the view: ${encoding}`, async () => {
    const world = `crowd-${encoding}`;
    const center = new Vector3(-1e7, 0, 3e6);
    const spin = { axis: [1, 2, 3], degreesPerSecond: 170 };
    const crowd = {
      count: 40,
      disc: { center, radius: 25 },
      paths: { radius: 20, speed: [0.1, 40] },
    };
    await server.createWorld(
      world,
      { scatter: { ...crowd, seed: 1, entity: { name: "walking" } } },
      { scatter: { ...crowd, seed: 2, entity: { name: "tumbling", motions: { spin } } } },
    );
    const replica = await client.subscribe({
      world,
      view: { region: { sphere: { center, radius: 15 } }, margin: 0.3 },
      encoding,
    });

    // More updates than may go unacknowledged.
    for (let round = 0; round < 40; round++) {
      const time = await step(replica, round % 8 === 7 ? 20 : 1);
      for (const { id, name, worldTransform } of await client.listAllEntities({ world })) {
        const { position, rotation } = new Transform().fromMessage(worldTransform);
        const seen = replica.entities.get(id);
        const distance = position.distanceTo(center);
        assert.ok(seen ? distance < 15.31 : distance > 15, `${name} is ${distance} m away`);
        if (!seen) continue;
        const found = replica.transformAt(seen, time);
        const isRounded = encoding === "compact";
        assert.ok(
          found.position.distanceTo(position) < (isRounded ? Math.sqrt(3) * 0.001 : 1e-6),
          name,
        );
        assert.ok(
          found.rotation.angleTo(rotation) < MathUtils.degToRad(isRounded ? 0.25 : 0.05),
          name,
        );
      }
    }
    assert.ok(replica.traffic.entered > 20 && replica.traffic.left > 20);
    await replica.close();
  });
}

await test("predicted parents, sockets, glides and routes are where the server has them", async () => {
  const world = "attached";
  const wheel = [
    { spin: { axis: [0, 1, 0], degreesPerSecond: 40, pivot: [2, 0, 0] } },
    { oscillate: { axis: [0, 1, 0], amplitude: 1, periodSeconds: 3 } },
  ];
  await server.createWorld(
    world,
    {
      spawn: {
        name: "floor",
        model: "box",
        solid: true,
        transform: { position: [0, -0.5, 0], scale: [30, 1, 30] },
      },
    },
    {
      spawn: {
        name: "wall",
        model: "box",
        solid: true,
        transform: { position: [2, 1, 0], scale: [1, 2, 2] },
      },
    },
    { spawn: { name: "wheel", transform: { scale: 2 }, motions: wheel } },
    { spawn: { name: "rider", model: "walker", parent: "wheel", animation: "run" } },
    {
      spawn: {
        name: "sword",
        parent: "rider",
        socket: "right_hand",
        transform: { position: [0, -0.3, 0.1] },
      },
    },
    {
      spawn: {
        name: "guard",
        model: "walker",
        animation: { locomotion: { clips: ["idle", "walk", "run"] } },
      },
    },
    {
      spawn: { name: "hat", parent: "guard", socket: "head", transform: { position: [0, 0.3, 0] } },
    },
  );
  const replica = await client.subscribe({ world, view, encoding: "predicted" });
  const changes: CommandInput[] = [
    { navigate: { entity: "guard", position: [5, 0, 0], speed: 2 } },
    { animate: { entity: "guard", lookAt: { target: { entity: "sword" } } } },
    {
      setTransform: {
        entity: "rider",
        transform: { position: [1, 0, 2], rotation: { axis: [1, 1, 0], degrees: 70 }, scale: 0.5 },
        overSeconds: 1,
      },
    },
    { setMotions: { entity: "wheel", motions: { linear: { velocity: [1, 0, 0] } } } },
    { setMotions: { entity: "wheel", motions: { linear: { velocity: [0, 0, -2] } } } },
    { setMotions: { entity: "wheel", motions: [] } },
    { setParent: { entity: "sword", keepWorld: true } },
    { setTransform: { entity: "wheel", transform: { position: [3, 3, 3] } } },
  ];
  for (const change of changes) {
    await server.apply(world, change);
    for (const ticks of [1, 11]) {
      await step(replica, ticks);
      for (const { name, worldTransform } of await client.listAllEntities({ world })) {
        const seen = replica.find(name);
        assert.ok(seen, name);
        const expected = new Transform().fromMessage(worldTransform).toMatrix().elements;
        const actual = replica.transformAt(seen).toMatrix().elements;
        const error = Math.max(...actual.map((value, i) => Math.abs(value - expected[i])));
        // The server resamples clips, and what is not evaluated is rounded to a quarter of a degree.
        assert.ok(error < 0.01, `${name} is off by ${error} after ${JSON.stringify(change)}`);
      }
    }
  }
  await replica.close();
});

await test("patches give the server's descriptions as members come and go", async () => {
  const world = "patched";
  await server.createWorld(world);
  const replica = await client.subscribe({ world, view });
  const spawn = (name: string) => ({ spawn: { name, model: "walker", animation: "walk" } });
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
    await step(replica);
    for (const entity of await client.listAllEntities({ world })) {
      const seen = replica.entities.get(entity.id);
      assert.ok(seen);
      entity.transform = undefined;
      assert.deepEqual(toJson(EntitySchema, seen.description), toJson(EntitySchema, entity));
    }
  }
  assert.deepEqual(replica.find("c0")?.attributes, { k0: 9 / 7, k1: 10 / 7, k2: 11 / 7 });
  await replica.close();
});

for (const webSockets of [true, false]) {
  await test(`an outage loses neither the session nor an event, ${webSockets ? "on a WebSocket" : "over HTTP"}`, async () => {
    const world = `outage-${String(webSockets)}`;
    await server.createWorld(
      world,
      { spawn: { name: "near" } },
      { spawn: { name: "far", transform: { position: [90, 0, 0] } } },
    );
    const relay = Object.assign(await Relay.start(server.url), { webSockets });
    const replica = await new Client(relay.url).subscribe({ world, view, maxUnacknowledged: 3 });
    const [session, near] = [replica.session, replica.find("near")];
    const messages: string[] = [];
    replica.on("message", ({ name }) => messages.push(name));

    relay.failNext = "Acknowledge";
    for (let i = 0; i < 8; i++) await step(replica);
    assert.equal(relay.requests.includes("Acknowledge"), !webSockets);

    relay.offline = true;
    await eventually(() => assert.equal(replica.state, "reconnecting"));
    await server.apply(world, { message: { name: "meanwhile" } });
    await replica.updateView({ region: { sphere: { radius: 100 } } });
    relay.offline = false;
    for (let i = 0; i < 8; i++) await step(replica);
    assert.deepEqual(
      [replica.session, replica.find("near"), messages],
      [session, near, ["meanwhile"]],
    );
    assert.ok(replica.find("far"));

    await assert.rejects(replica.updateView({ region: { sphere: { radius: -1 } } }), /radius/);
    await client.deleteWorld({ name: world });
    await eventually(() => assert.equal(replica.state, "closed"));
    assert.equal(replica.error?.reason, "WORLD_DELETED");
  });
}

await test("the avatar of a lost session comes back where it was, and a replay does not predict it", async () => {
  const world = "rejoined";
  await client.createWorld({ name: world, paused: true, historySeconds: 60 });
  const replica = await client.subscribe({ world, view, avatar: { name: "ada" } });
  await server.apply(world, {
    setTransform: { entity: "ada", transform: { position: [4, 0, 0] } },
  });
  await step(replica);
  const { session } = replica;
  replica.suspend();
  await client.closeSession({ world, session });
  replica.resume();
  await eventually(() => assert.ok(replica.session !== session && replica.synced));
  assert.equal((await client.getEntity({ world, entity: "ada" })).worldTransform?.position?.x, 4);

  await server.apply(world, {
    setTransform: { entity: "ada", transform: { position: [5, 0, 0] } },
  });
  const time = await step(replica, 30);
  await server.apply(world, {
    setTransform: { entity: "ada", transform: { position: [7, 0, 0] } },
  });
  await step(replica);
  await replica.seek(time - 0.5, 0);
  await eventually(() => {
    assert.ok(replica.replaying && replica.synced);
    replica.avatar.predict();
    assert.equal(replica.lead?.offset.length(), 0);
  });
  await replica.close();
});

await test("a replica that reconnects waits for its world, and for its avatar's name", async () => {
  const world = "remade";
  await server.createWorld(world);
  const relay = await Relay.start(server.url);
  const replica = await new Client(relay.url).subscribe({ world, view, avatar: { name: "ada" } });
  const waitsWith = (code: Code) =>
    eventually(() =>
      assert.deepEqual([replica.state, replica.error?.code], ["reconnecting", code]),
    );

  relay.offline = true;
  await waitsWith(Code.Unavailable);
  await client.deleteWorld({ name: world });
  relay.offline = false;
  await waitsWith(Code.NotFound);

  replica.suspend();
  await server.createWorld(world, { spawn: { name: "ada" } });
  replica.resume();
  await waitsWith(Code.AlreadyExists);

  await server.apply(world, { despawn: { entity: "ada" } }, { spawn: { name: "new" } });
  await eventually(() => assert.ok(replica.find("new") && replica.avatar.entity));
  await replica.close();
});

await test("it refuses at once what can never work", async () => {
  await assert.rejects(client.subscribe({ world: "typo", view }), { reason: "WORLD_NOT_FOUND" });
  const relay = Object.assign(await Relay.start(server.url), { offline: true });
  await assert.rejects(new Client(relay.url).subscribe({ world: "w", view }), {
    reason: "SERVER_UNREACHABLE",
  });
  const replica = new Replica(client, { world: "patched", view });
  await replica.close();
  await assert.rejects(replica.ready, { reason: "CANCELLED" });
});

await test("an expired token is renewed, and the avatar stays", async () => {
  const world = "renewed";
  await server.createWorld(world);
  const mint = async (ttlSeconds: number) =>
    (await client.mintToken({ role: "player", subject: "ada", ttlSeconds })).token;
  const token = await mint(2);
  const player = new Client(server.url, { token, renewToken: () => mint(600) });
  const replica = await player.subscribe({ world, view, avatar: {} });
  const { session } = replica;
  await eventually(() => assert.ok(player.token !== token && replica.state === "live"));
  assert.deepEqual([replica.session, replica.avatar.entity?.name], [session, "ada"]);
  await replica.close();
  assert.deepEqual(await client.listAllEntities({ world }), []);
});

await server.stop();
