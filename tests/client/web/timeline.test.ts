import assert from "node:assert/strict";
import { test } from "node:test";

import { launch, Viewer } from "./browser";
import { TestServer } from "../js/server";

const [server, browser] = await Promise.all([TestServer.start(), launch()]);

await test("the timeline scrubs the past, plays it and goes back to live", async () => {
  const world = "incident";
  const { client } = server;
  await client.createWorld({ name: world, paused: true, historySeconds: 600 });
  for (const name of ["a", "b", "c"]) {
    await server.apply(world, { spawn: { name, model: "box" } });
    await client.step({ world, ticks: 60 });
  }
  await server.apply(world, { despawn: { entity: "a" } }, { despawn: { entity: "b" } });
  await client.step({ world, ticks: 30 });

  const viewer = await Viewer.open(browser, server.url, `world=${world}&eye=0,1,5&target=0,0,0`);
  const scrub = viewer.page.getByRole("slider", { name: "World time" });
  await viewer.shows("#replay-time", "0:07.0");
  await viewer.shows("#in-view", /^1$/);

  await scrub.fill("5");
  await viewer.shows("#status", "Replay");
  await viewer.shows("#in-view", /^3$/);
  await scrub.fill("2.5");
  await viewer.shows("#replay-time", "0:02.5");
  await viewer.shows("#in-view", /^2$/);

  await viewer.page.getByLabel("Pace of the replay").selectOption("20");
  await viewer.click("Play");
  await viewer.shows("#replay-time", "0:07.0");
  await viewer.shows("#in-view", /^1$/);

  await viewer.click("Back to live");
  await viewer.shows("#status", "Paused");
  assert.equal((await client.getWorld({ name: world })).time, 7);
  await viewer.close();
});

await test("a world without history has no timeline", async () => {
  await server.createWorld("plain", { spawn: { name: "a", model: "box" } });
  const viewer = await Viewer.open(browser, server.url, "world=plain");
  await viewer.shows("#status", "Paused");
  assert.ok(await viewer.page.locator("#timeline").isHidden());
  await viewer.close();
});

await browser.close();
await server.stop();
