import assert from "node:assert/strict";
import { test } from "node:test";

import { toVector } from "@orrery/client";
import { Agent_Task } from "@orrery/client/v1";
import { launch, SMALL_SIZE, Viewer } from "./browser";
import { eventually } from "../js/eventually";
import { TestServer } from "../js/server";

const [server, browser] = await Promise.all([TestServer.start(), launch()]);
const world = "yard";

function solid(name: string, position: Record<string, number>, [x, y, z]: number[]) {
  const transform = { position, scale: { x, y, z } };
  return { spawn: { name, model: "box", solid: true, transform } };
}

async function avatarOnServer() {
  const { entities } = await server.client.listEntities({ world });
  const avatar = entities.find(({ model }) => model === "walker");
  assert.ok(avatar, "there is no avatar");
  const position = toVector(avatar.worldTransform?.position);
  return { name: avatar.name, position, task: avatar.agent?.task };
}

await server.createWorld(
  world,
  solid("floor", { y: -0.5 }, [40, 1, 40]),
  solid("wall", { y: 1, z: -1.5 }, [40, 2, 1]),
);
await server.client.setClock({ world, paused: false });

await test("the keys walk an avatar up to a wall, and a click sends it elsewhere", async () => {
  const viewer = await Viewer.open(
    browser,
    server.url,
    `world=${world}&eye=0,6,6&target=0,0,0`,
    SMALL_SIZE,
  );
  const { page } = viewer;
  await viewer.settles();
  await viewer.click("Walk");
  await viewer.counts("#in-view", /^3$/);
  assert.ok((await avatarOnServer()).position.z > 0.5);

  await page.keyboard.down("w");
  await eventually(async () => assert.ok((await avatarOnServer()).position.z < -0.3));
  await page.keyboard.up("w");
  await eventually(async () => assert.equal((await avatarOnServer()).task, Agent_Task.STAND));
  const { name, position } = await avatarOnServer();
  assert.ok(position.z > -1 && Math.abs(position.y) < 0.01, position.toArray().join());
  await page.waitForURL(/target=[-\d.]+,1\.2,-0\.\d+/);

  await page.mouse.click(370, 250);
  await eventually(async () => {
    const { position: now, task } = await avatarOnServer();
    assert.ok(now.x > position.x + 1 && task === Agent_Task.STAND);
  });

  await server.apply(world, { message: { name: "welcome", to: name, data: { gold: 5 } } });
  await viewer.shows("#toasts", 'welcome {"gold":5}');
  await viewer.click("Walk");
  await eventually(() => assert.rejects(avatarOnServer()));
  await viewer.close();
});

await test("a player's token walks its own avatar, until that is despawned", async () => {
  const avatar = { model: "walker", transform: { position: { x: 7, z: 7 } } };
  const { token } = await server.client.mintToken({
    role: "player",
    subject: "ada",
    rules: { avatar, maxSpeed: 1 },
  });
  const viewer = await Viewer.open(browser, server.url, `world=${world}`, SMALL_SIZE);
  await viewer.click("Token");
  await viewer.giveToken(token);
  await viewer.shows("#notice", "avatar");
  await viewer.click("Walk");
  await viewer.page.waitForURL(/target=7,1\.2,7/);
  assert.equal((await avatarOnServer()).name, "ada");

  await server.apply(world, { despawn: { entity: "ada" } });
  await viewer.shows("#toasts", "removed");
  await viewer.shows("#status", "Not walking");
  await viewer.close();
});

await browser.close();
await server.stop();
