// The client's calls, against the real server.

import assert from "node:assert/strict";
import { test } from "node:test";

import { type DescService, toJson } from "@bufbuild/protobuf";
import { Color, Quaternion, Vector3 } from "three";

import { Client, Code, type CommandInput, OrreryError, toMessage } from "@orrery/client";
import * as v1 from "@orrery/client/v1";
import { eventually } from "./eventually";
import { FLAG_GLTF } from "./flag";
import { Relay } from "./relay";
import { TestServer } from "./server";

const server = await TestServer.start();
const { client } = server;

await test("every method of the API has a function", () => {
  const services = Object.values(v1).filter(
    (each) => "kind" in each && each.kind === "service",
  ) as DescService[];
  const names = services.flatMap(({ methods }) => methods.map(({ localName }) => localName));
  assert.ok(names.length > 30);
  assert.deepEqual(
    names.filter((name) => !(name in client)),
    [],
  );
});

await test("the short forms mean what they do to the server", async () => {
  const path = { points: ["0,0,0", [1, 2, 3]], loop: "ping_pong" } as const;
  const commands: CommandInput[] = [
    {
      spawn: {
        name: "a",
        model: "walker",
        animation: "walk",
        tags: "tree",
        tint: "#f80",
        motions: { path },
      },
    },
    {
      spawn: {
        name: "b",
        tint: [0.1, 0.2, 0.3, 0.4],
        attributes: { hp: 3, code: "007", ok: true },
      },
    },
    {
      spawn: {
        name: "c",
        tint: "11223344",
        transform: { scale: 2, rotation: { axis: [0, 2, 0], degrees: 90 } },
      },
    },
    { update: { entity: "b", tags: ["x", "y"], attributes: { hp: null } } },
    {
      scatter: {
        entity: { name: "d" },
        count: 2,
        seed: 7,
        scale: 3,
        disc: { radius: 5 },
        paths: { speed: "1,2" },
      },
    },
  ];
  await server.createWorld("ours", ...commands);
  await server.createWorld("theirs");
  const body = JSON.stringify({ world: "theirs", commands });
  assert.ok(
    (await fetch(new URL("orrery.v1.WorldService/Apply", server.url), { method: "POST", body })).ok,
  );

  const described = async (world: string) => {
    const entities = await client.listAllEntities({ world, pageSize: 2 });
    const json = entities.map((entity) => toJson(v1.EntitySchema, entity));
    return JSON.stringify(json, (key, value: unknown) =>
      key === "attributes"
        ? Object.entries(value as object).sort()
        : typeof value === "number"
          ? value.toFixed(9)
          : value,
    );
  };
  assert.equal(await described("ours"), await described("theirs"));
});

await test("requests take answers' messages, three.js values, dates and typed arrays", async () => {
  const { worldTransform, attributes } = await client.getEntity({ world: "ours", entity: "b" });
  const spawn = toMessage(v1.SpawnSchema, {
    transform: worldTransform,
    attributes,
    tint: new Color("#ff8800"),
  });
  assert.deepEqual([spawn.transform, spawn.attributes], [worldTransform, attributes]);
  assert.equal(spawn.tint?.g, 0x88 / 255);
  const transform = { position: new Vector3(1, 2, 3), rotation: new Quaternion(0, 1, 0, 0) };
  assert.deepEqual(toJson(v1.TransformSchema, toMessage(v1.TransformSchema, transform)), {
    position: { x: 1, y: 2, z: 3 },
    rotation: { y: 1 },
  });
  const bulk = toMessage(v1.SetTransformsSchema, {
    ids: new BigUint64Array([5n]),
    positions: new Float64Array([1, 2, 3]),
  });
  assert.deepEqual([bulk.ids, bulk.positions], [[5n], [1, 2, 3]]);
  assert.equal(toMessage(v1.MomentSchema, new Date(0)).utc, "1970-01-01T00:00:00.000Z");
});

await test("an error names its field and its reason", async () => {
  const refusals: [unknown, string, RegExp][] = [
    [
      { spawn: { nmae: "a" } },
      "UNKNOWN_FIELD",
      /^commands\[0\].spawn: there is no field "nmae"; Spawn has name,/,
    ],
    [
      { spawn: { transform: { position: [1, 2] } } },
      "BAD_VALUE",
      /transform.position: expected three numbers/,
    ],
    [{ spawn: { transform: { position: { x: NaN } } } }, "BAD_VALUE", /position.x: .* not NaN/],
    [{ spawn: { name: 7 } }, "BAD_VALUE", /spawn.name: expected string/],
    [{ spawn: {}, despawn: {} }, "CONFLICTING_FIELDS", /give spawn or despawn, not both/],
    [{ spawn: { ifExists: "maybe" } }, "BAD_VALUE", /ifExists: expected one of fail, keep, update/],
    [{ spawn: { name: "a" } }, "ENTITY_EXISTS", /"a"/],
  ];
  for (const [command, reason, message] of refusals) {
    await assert.rejects(server.apply("ours", command as CommandInput), {
      name: "OrreryError",
      reason,
      message,
    });
  }
  await assert.rejects(client.fetch("v1/models/none/model.glb"), {
    code: Code.NotFound,
    reason: "MODEL_NOT_FOUND",
  });
  await assert.rejects(client.exportWorld({ world: "none" }).next(), { reason: "WORLD_NOT_FOUND" });
  assert.throws(() => new Client("localhost:8080"), /http:/);
});

await test("methods that take a stream work", async () => {
  const bytes = Buffer.from(FLAG_GLTF);
  const pieces = [
    { header: { name: "flag" }, data: bytes.subarray(0, 99) },
    { data: bytes.subarray(99) },
  ];
  const streamed = await client.uploadModelStream(pieces);
  assert.equal(
    streamed.hash,
    (await client.uploadModel("same", bytes, { filename: "a flag+.gltf" })).hash,
  );

  const batches = ["x", "x", "y"].map((name) => ({ world: "ours", commands: { spawn: { name } } }));
  const outcomes: unknown[] = [];
  for await (const { outcome } of client.applyStream(batches)) outcomes.push(outcome.case);
  assert.deepEqual(outcomes, ["applied", "error", "applied"]);
  const plain = new Client(server.url, { webSocket: false });
  await assert.rejects(plain.uploadModelStream(pieces), { reason: "NEEDS_WEBSOCKET" });
});

await test("safe calls and streams of events outlast an outage, and others fail at once", async () => {
  const world = "outage";
  await server.createWorld(world);
  const relay = await Relay.start(server.url);
  const far = new Client(relay.url);
  const watching = new AbortController();
  const batches = far.watchEvents({ world, kinds: "message" }, watching);
  await batches.next();

  relay.offline = true;
  await server.apply(world, { message: { name: "meanwhile" } });
  await assert.rejects(far.step({ world }), {
    code: Code.Unavailable,
    reason: "SERVER_UNREACHABLE",
  });
  const [applied, next] = [
    far.apply({ world, commands: { spawn: { name: "once" } } }),
    batches.next(),
  ];
  relay.failNext = "Apply";
  relay.offline = false;
  assert.equal((await applied).ids.length, 1);
  assert.equal((await next).value?.events[0].message?.name, "meanwhile");

  const last = batches.next();
  watching.abort();
  await assert.rejects(
    last,
    (error) => error instanceof OrreryError && error.code === Code.Canceled,
  );
  await eventually(() => assert.ok(!far.hasSocket));
});

await test("a replay's frames go on after an outage from the last one that was read", async () => {
  const world = "replayed";
  await client.createWorld({ name: world, paused: true, historySeconds: 600 });
  await client.step({ world, ticks: 9000 });
  const relay = await Relay.start(server.url);
  const request = { world, at: 1, pace: 5, fps: 10, width: 16, quality: "fast" } as const;
  const times: number[] = [];
  for await (const { time } of new Client(relay.url).streamFrames(request)) {
    times.push(time);
    if (times.length === 12) break;
    if (times.length !== 3) continue;
    relay.offline = true;
    relay.offline = false;
  }
  assert.equal(relay.requests.filter((name) => name === "socket").length, 2);
  assert.deepEqual(
    times,
    [...times].sort((a, b) => a - b),
  );
});

await server.stop();
