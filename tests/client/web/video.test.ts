// Chromium plays each kind of video.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { PNG } from "pngjs";

import { TestServer } from "../js/server";
import { launch } from "./browser";
import { type Rgb, VideoPage } from "./video_page";

const [server, browser] = await Promise.all([TestServer.start(["--render-nice", "0"]), launch()]);
after(() => Promise.all([browser.close(), server.stop()]));

const ORANGE = { r: 1, g: 0.5, b: 0.1 };
const BLUE = { r: 0.1, g: 0.2, b: 0.9 };
const LOOK = "width=160&quality=fast&shading=unlit";
const HEAD_ON = `${LOOK}&eye=0,0,3&target=0,0,0`;

async function colorInTheMiddle(picture: string): Promise<Rgb> {
  const { data, width, height } = PNG.sync.read(await server.fetch(picture));
  const [r, g, b] = data.subarray(4 * (width * (height / 2) + width / 2));
  return [r, g, b];
}

for (const way of ["play", "playWithLowLatency"] as const) {
  void test(`a stream shows a change to a paused world, through ${way}`, async () => {
    await server.createWorld(way, { spawn: { name: "box", model: "box", tint: ORANGE } });
    const page = await VideoPage.open(browser, server.url);
    const snapshot = `/v1/worlds/${way}/snapshot.png?${HEAD_ON}`;
    await page[way](`/v1/worlds/${way}/stream.mp4?${HEAD_ON}`);
    await page.shows(await colorInTheMiddle(snapshot));
    await server.apply(way, { update: { entity: "box", tint: BLUE } });
    await page.shows(await colorInTheMiddle(snapshot));
    await page.close();
  });
}

void test("a clip has its length, and can be sought", async () => {
  await server.client.createWorld({ name: "past", paused: true, historySeconds: 60 });
  await server.apply("past", { spawn: { name: "box", model: "box", tint: ORANGE } });
  await server.client.step({ world: "past", ticks: 90 });
  await server.apply("past", { update: { entity: "box", tint: BLUE } });
  await server.client.step({ world: "past", ticks: 30 });

  const page = await VideoPage.open(browser, server.url);
  await page.play(`/v1/worlds/past/clip.mp4?at=0&seconds=4&fps=5&${HEAD_ON}`);
  const extent = await page.video.evaluate((video: HTMLVideoElement) => {
    video.pause();
    return [video.duration, video.seekable.end(0)];
  });
  assert.deepEqual(extent, [4, 4]);
  for (const time of [3.5, 2.5]) {
    await page.video.evaluate((video: HTMLVideoElement, to) => (video.currentTime = to), time);
    await page.shows(await colorInTheMiddle(`/v1/worlds/past/snapshot.png?at=${time}&${HEAD_ON}`));
  }
  await page.close();
});

void test("a preview plays", async () => {
  const page = await VideoPage.open(browser, server.url);
  const query = `tint=%23f08010&${LOOK}`;
  await page.play(`/v1/models/box/preview.mp4?frames=8&${query}`);
  await page.shows(await colorInTheMiddle(`/v1/models/box/thumbnail.png?${query}`));
  await page.close();
});
