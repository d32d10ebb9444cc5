// A game's backend: it builds a level with guards, lets players in, and decides what their swords
// hit. docs/guides/browser-game.md explains it.
//
//   node backend.js [ORRERY_URL [PORT]]      with an admin's token, if one is needed, in ORRERY_TOKEN

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";

import { Client, Code, isError, toVector, Transform } from "@orrery/client";

const [server = "http://127.0.0.1:8080", port = 3000] = process.argv.slice(2);
const client = new Client(server, { token: process.env.ORRERY_TOKEN });
const world = "keep";
const gait = { locomotion: { clips: ["idle", "walk", "run"] } };
const SWORD = { reach: 1.5, width: 0.4, cooldownSeconds: 0.5 };
/** How far back a player may claim to have seen the world. */
const MAX_LAG_SECONDS = 0.5;

async function buildLevel() {
  const block = (name, position, scale, tint) => ({
    spawn: {
      name,
      model: "box",
      solid: true,
      tags: "wall",
      tint,
      transform: { position, scale },
      ifExists: "keep",
    },
  });
  const guard = (name, patrol) => [
    { despawn: { entity: name, ifPresent: true } },
    {
      spawn: {
        name,
        model: "walker",
        tags: "guard",
        tint: "#d33",
        attributes: { health: 3 },
        transform: { position: patrol[0] },
        animation: gait,
      },
    },
    { navigate: { entity: name, patrol, speed: 1.3, waitSeconds: 1 } },
  ];
  await client.createWorld({ name: world, historySeconds: 5, ifExists: "update" });
  await client.apply({
    world,
    commands: [
      block("floor", [0, -0.5, 0], [30, 1, 30], "#6a7"),
      block("wall", [0, 1, 0], [8, 2, 0.4], "#aaa"),
      ...guard("gate-guard", ["-6,0,3", "6,0,3"]),
      ...guard("yard-guard", ["6,0,-3", "-6,0,-3", "0,0,-9"]),
    ],
  });
}

/** The token fixes the avatar, its speed and its commands, so the server itself checks all walking. */
async function admit() {
  const subject = `player-${Math.random().toString(36).slice(2, 8)}`;
  const avatar = {
    model: "walker",
    tint: "#39f",
    transform: { position: [0, 0, 9] },
    animation: gait,
  };
  const rules = { avatar, maxSpeed: 4.5, commands: ["steer", "navigate", "message"] };
  const { token } = await client.mintToken({ role: "player", world, subject, rules });
  return { server, world, token };
}

function giveSword(player) {
  const transform = { position: [0, -0.08, 0.45], scale: [0.04, 0.08, 0.9] };
  const sword = {
    name: `${player}-sword`,
    model: "box",
    parent: player,
    socket: "right_hand",
    transform,
  };
  return client.apply({ world, commands: { spawn: { ...sword, ifExists: "keep" } } });
}

const lastSwings = new Map();

/** The player says only when it swung. Where it stood, and what it hit, the server knows. */
async function swing(player, now, claimedTime) {
  if (now < (lastSwings.get(player) ?? -Infinity) + SWORD.cooldownSeconds) return;
  lastSwings.set(player, now);
  const { worldTransform } = await client.getEntity({ world, entity: player });
  const { position, rotation } = new Transform().fromMessage(worldTransform);
  const { hits } = await client.raycast({
    world,
    at: Math.min(Math.max(Number(claimedTime) || now, now - MAX_LAG_SECONDS), now),
    origin: position.setY(position.y + 1),
    direction: toVector({ x: 0, y: 0, z: 1 }).applyQuaternion(rotation),
    radius: SWORD.width / 2,
    maxDistance: SWORD.reach,
    tags: { any: ["guard", "wall"] },
  });
  const animation = { layer: 1, clip: "wave", oneShot: true, speed: 4, mask: ["chest"] };
  const commands = [
    { animate: { entity: player, animation } },
    ...(await wound(hits[0]?.entity, player)),
  ];
  await client.apply({ world, commands });
}

async function wound(entity, player) {
  const target = entity && (await client.getEntity({ world, entity }));
  if (!target?.tags.includes("guard")) return [{ message: { name: "miss", to: player } }];
  const health = target.attributes.health.kind.value - 1;
  const news = { message: { name: "hit", to: player, data: { guard: entity, health } } };
  if (health <= 0) return [news, { despawn: { entity } }];
  const chase = { navigate: { entity, follow: player, speed: 3, distance: 1.2 } };
  return [news, { update: { entity, attributes: { health } } }, chase];
}

async function serve(request, response) {
  const file = { "/": ["index.html", "text/html"], "/game.js": ["game.js", "text/javascript"] }[
    request.url
  ];
  if (request.url === "/join") return response.end(JSON.stringify(await admit()));
  if (!file) return response.writeHead(404).end();
  response
    .setHeader("Content-Type", file[1])
    .end(await readFile(new URL(file[0], import.meta.url)));
}

await buildLevel();
const batches = client.watchEvents({ world, kinds: "message" });
await batches.next(); // The first batch is empty. From here on no message is missed.
createServer((request, response) =>
  serve(request, response).catch(() => response.writeHead(503).end()),
).listen(port, "127.0.0.1", () => console.log(`Play at http://127.0.0.1:${port}`));

for await (const { events } of batches) {
  for (const { message, time } of events) {
    try {
      // The server fills in `sender`, so no player can act as another.
      if (message.sender && message.name === "ready") await giveSword(message.sender);
      if (message.sender && message.name === "swing")
        await swing(message.sender, time, message.data?.time);
    } catch (error) {
      // The player or the guard has gone meanwhile.
      if (!isError(error, Code.NotFound, Code.OutOfRange)) throw error;
    }
  }
}
