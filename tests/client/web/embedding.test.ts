// <orrery-view> and the page for an <iframe>, in another site's page.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import type { Locator } from "playwright-core";
import { PNG } from "pngjs";

import type { OrreryView } from "@orrery/client/element";
import { launch, Viewer } from "./browser";
import { eventually } from "../js/eventually";
import { freeAddress, TestServer, VIEWER_TOKEN } from "../js/server";

// To a browser, localhost and 127.0.0.1 are different sites.
const site = new URL(`http://localhost:${(await freeAddress()).split(":")[1]}`);
let html = "";
const host = createServer((_, response) =>
  response.setHeader("Content-Type", "text/html").end(html),
);
await once(host.listen(Number(site.port), "127.0.0.1").unref(), "listening");

const flags = [
  "--cors-origin",
  site.origin,
  "--signing-key",
  "a key that outlasts a restart, for tests",
];
let server = await TestServer.startGuarded(flags);
const browser = await launch();
const library = `<script type="module" src="${server.url.href}orrery.js"></script>`;
const SIZE = 'style="width: 192px; height: 108px; border: 0"';

async function visit(body: string): Promise<Viewer> {
  html = `<!doctype html><link rel="icon" href="data:,">${body}`;
  const viewer = Viewer.of(
    await browser.newPage({ viewport: { width: 420, height: 360 } }),
    site,
    server.url,
  );
  await viewer.page.goto(site.href);
  return viewer;
}

function createWorld(tint: string): Promise<void> {
  return server.createWorld("w", { spawn: { name: "crate", model: "box", tint } });
}

async function signed(url: string): Promise<string> {
  return (await server.client.signUrl({ url })).url;
}

/** Waits until the middle of a view is mostly red, green or blue. */
function assertShows(view: Locator, channel: number): Promise<void> {
  return eventually(async () => {
    await view.and(view.page().locator("[state=showing], iframe")).waitFor();
    const { data, width, height } = PNG.sync.read(await view.screenshot());
    const pixel = [...data.subarray(4 * (width * (height >> 1) + (width >> 1))).subarray(0, 3)];
    const others = pixel.filter((_, i) => i !== channel);
    assert.ok(pixel[channel] > 2 * Math.max(...others), pixel.join());
  });
}

await createWorld("#f00");

await test("a signed URL shows a model with its clips, and a mistake is explained", async () => {
  const src = await signed("/v1/models/walker/model.glb");
  const viewer = await visit(`${library}<orrery-view src="${src}" clip="" ${SIZE}></orrery-view>`);
  const view = viewer.page.locator("orrery-view");
  await viewer.shows("orrery-view[state=showing] select", "wave");
  const clips = await view.evaluate((element: OrreryView) => element.clips);
  assert.deepEqual(clips.sort(), ["idle", "run", "walk", "wave"]);
  const atRest = await view.screenshot();
  await view.getByLabel("Clip").selectOption("run");
  assert.equal(await view.getAttribute("clip"), "run");
  await view.evaluate((element) => element.setAttribute("no-menu", ""));
  const running = await view.screenshot();
  assert.ok(!running.equals(atRest));
  await eventually(async () => assert.ok(!running.equals(await view.screenshot())));

  await view.evaluate((element) => element.setAttribute("clip", "fly"));
  await viewer.shows("orrery-view[state=error] p", 'no clip "fly"');
  await view.evaluate(
    (element, url) => element.setAttribute("src", url),
    src.replace("walker", "box"),
  );
  await viewer.shows("orrery-view[state=error] p", /signature|URL/);
  await viewer.close();
});

await test("a world, its videos and a frame come back by themselves after a restart", async () => {
  const camera = "eye=0,0.5,2&target=0,0,0";
  const picture = `${camera}&width=192&fps=5&quality=fast`;
  const mjpeg = await signed(`${server.url.href}v1/worlds/w/stream.mjpeg?${picture}`);
  const mp4 = await signed(`/v1/worlds/w/stream.mp4?${picture}`);
  const viewer = await visit(`${library}
    <orrery-view world="w" token="${VIEWER_TOKEN}" eye="0,0.5,2" target="0,0,0" ${SIZE}></orrery-view>
    <orrery-view src="${mjpeg}" ${SIZE}></orrery-view>
    <iframe src="${server.url.href}embed#src=${encodeURIComponent(mp4)}" ${SIZE}></iframe>`);
  const views = await viewer.page.locator("orrery-view, iframe").all();
  assert.equal(views.length, 3);
  for (const view of views) await assertShows(view, 0);

  await server.stop("SIGKILL");
  await viewer.page.frameLocator("iframe").locator("orrery-view[state=reconnecting]").waitFor();
  await eventually(async () =>
    assert.equal(await viewer.page.locator("[state=reconnecting]").count(), 2),
  );
  server = await TestServer.startGuarded(flags, server.url.host);
  await createWorld("#00f");
  for (const view of views) await assertShows(view, 2);

  await views[0].evaluate((element) => element.remove());
  await eventually(async () =>
    assert.deepEqual(await server.client.listAllSessions({ world: "w" }), []),
  );
  await viewer.close();
});

await test("a --cors-origin may frame only the page without controls", async () => {
  const framers = async (path: string) => {
    const policy = (await server.client.fetch(path)).headers.get("Content-Security-Policy");
    return policy?.split("frame-ancestors ")[1];
  };
  assert.equal(await framers(""), "'self'");
  assert.equal(await framers("embed?world=w"), `'self' ${site.origin}`);
});

await Promise.all([server.stop(), browser.close()]);
