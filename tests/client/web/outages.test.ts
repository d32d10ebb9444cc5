// What the viewer says and does when the network, a proxy or the server fails it.

import assert from "node:assert/strict";
import { test } from "node:test";

import { launch, SMALL_SIZE, Viewer } from "./browser";
import { eventually } from "../js/eventually";
import { Relay } from "../js/relay";
import { TestServer } from "../js/server";

const [server, browser] = await Promise.all([TestServer.start(), launch()]);
const { client } = server;
const box = (name: string) => ({ spawn: { name, model: "box" } });

/** Steps a world until its one session has been sent more than may go unacknowledged. */
async function assertKeepsUp(viewer: Viewer, world: string): Promise<void> {
  const sent = async () => (await client.listAllSessions({ world }))[0].sequence;
  const goal = (await sent()) + 45n;
  await eventually(async () => {
    await client.step({ world });
    assert.ok((await sent()) > goal);
  });
  await viewer.counts("#world-facts", `tick ${(await client.getWorld({ name: world })).tick}`);
}

await test("it goes on after a time offline, and takes back what it said meanwhile", async () => {
  await server.createWorld("offline", box("a"));
  const relay = await Relay.start(server.url);
  const viewer = await Viewer.open(browser, relay.url, "world=offline", SMALL_SIZE);
  await viewer.shows("#status", "Paused");
  relay.offline = true;
  await viewer.shows("#status", "Reconnecting");
  await viewer.page.getByLabel("Find an entity").fill("a");
  await viewer.page.keyboard.press("Enter");
  await viewer.shows("[role=alert]", "Cannot find it: the server cannot be reached");
  relay.offline = false;
  await viewer.shows("#status", "Paused");
  assert.equal(await viewer.page.locator("[role=alert]").count(), 0);
  await assertKeepsUp(viewer, "offline");
  await viewer.close();
});

await test("without a WebSocket, it goes on after a 502 on one Acknowledge", async () => {
  await server.createWorld("gateway", box("a"));
  const relay = Object.assign(await Relay.start(server.url), {
    webSockets: false,
    failNext: "Acknowledge",
  });
  const viewer = await Viewer.open(browser, relay.url, "world=gateway", SMALL_SIZE);
  await viewer.shows("#status", "Paused");
  await assertKeepsUp(viewer, "gateway");
  assert.equal(relay.failNext, "");
  await viewer.close();
});

await test("it is not live before its models are drawn, nor while the server is suspended", async () => {
  await server.createWorld("slow", box("a"));
  const page = await browser.newPage({ viewport: SMALL_SIZE });
  const viewer = Viewer.of(page, server.url);
  const held = new Promise<() => Promise<void>>(
    (resolve) => void page.route(/model\.glb/, (route) => resolve(() => route.continue())),
  );
  await page.goto(`${server.url.href}#world=slow`);
  const release = await held;
  await viewer.counts("#in-view", /^1$/);
  await viewer.shows("#status", "Loading");
  await release();
  await viewer.shows("#status", "Paused");

  server.signal("SIGSTOP");
  try {
    await viewer.shows("#status", /No answer|Reconnecting/);
  } finally {
    server.signal("SIGCONT");
  }
  await viewer.shows("#status", "Paused");
  await viewer.close();
});

await test("a page's streams leave the browser's six connections free", async () => {
  await server.createWorld("busy", box("a"));
  const page = await browser.newPage();
  await page.goto(new URL("embed", server.url).href);
  const counts = await page.evaluate(async (library) => {
    const { Client } = (await import(library)) as typeof import("@orrery/client");
    const request = { world: "busy", view: { region: { sphere: { radius: 5 } } } };
    // As many clients as there might be windows, each with two streams.
    const clients = Array.from({ length: 8 }, () => new Client("/"));
    const replicas = await Promise.all(
      [...clients, ...clients].map((each) => each.subscribe(request)),
    );
    return [replicas.length, (await clients[0].listAllSessions({ world: "busy" })).length];
  }, "/orrery.js");
  assert.deepEqual(counts, [16, 16]);
  await page.close();
});

await test("it comes back with the server, and says when a world is gone or never was", async () => {
  const first = await TestServer.start();
  await first.createWorld("w", box("a"));
  const viewer = await Viewer.open(browser, first.url, "", SMALL_SIZE);
  await viewer.counts("#in-view", /^1$/);
  await first.stop();
  await viewer.shows("#notice", "Trying again: the server cannot be reached");

  const second = await TestServer.start([], { http: first.url.host });
  await viewer.shows("#notice", 'The world "w" is gone');
  await second.createWorld("w", box("b"), box("c"));
  await viewer.counts("#in-view", /^2$/);
  await viewer.shows("#status", "Paused");
  await second.client.deleteWorld({ name: "w" });
  await viewer.shows("#status", "No such world");
  await viewer.shows("#notice", 'The world "w" is gone');

  await viewer.page.evaluate(() => (location.hash = "world=typo"));
  await viewer.shows("#notice", 'There is no world "typo"');
  await viewer.drop({ "flat.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n" }, 200, 200);
  await viewer.shows("[role=alert]", "Cannot place flat: there is no such world");
  assert.deepEqual(await second.client.listAllWorlds(), []);
  await viewer.close();
  await second.stop();
});

await Promise.all([server.stop(), browser.close()]);
