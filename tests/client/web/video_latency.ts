// Prints, as JSON, how long Chromium takes to show a change in a stream of the demo. The arguments
// are the server's URL, the stream's query, and the X,Y,Z of a point in the middle of its picture.

import { setTimeout as sleep } from "node:timers/promises";

import { launch } from "./browser";
import { type Rgb, VideoPage } from "./video_page";

const CHANGES = 20;
// A player catches up with the present in this time.
const SETTLING_MS = 6000;
const BLACK: Rgb = [0, 0, 0];
const RED: Rgb = [200, 0, 0];
// The marker is lit, so its colours come out only roughly.
const TOLERANCE = 99;

const [address, query, position] = process.argv.slice(2);
const server = new URL(address);

async function apply(command: object): Promise<void> {
  const response = await fetch(new URL("orrery.v1.WorldService/Apply", server), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ world: "demo", commands: [command] }),
  });
  if (!response.ok) throw new Error(await response.text());
}

function paintMarker([r, g, b]: Rgb): Promise<void> {
  return apply({ update: { entity: "marker", tint: [r / 255, g / 255, b / 255] } });
}

/** From just before the command is sent, so the wait for a tick is included. */
async function medianLatencyMs(page: VideoPage): Promise<number> {
  await paintMarker(BLACK);
  await page.shows(BLACK, TOLERANCE);
  await sleep(SETTLING_MS);
  const latencies = [];
  for (let change = 0; change < CHANGES; ++change) {
    const color = change % 2 === 0 ? RED : BLACK;
    const sent = Date.now();
    const [shown] = await Promise.all([page.shows(color, TOLERANCE), paintMarker(color)]);
    latencies.push(shown - sent);
  }
  return latencies.sort((a, b) => a - b)[CHANGES / 2] ?? NaN;
}

await apply({ spawn: { name: "marker", model: "sphere", transform: { position, scale: 0.1 } } });
const browser = await launch();
try {
  const figures: Record<string, number> = {};
  for (const way of ["playWithLowLatency", "play"] as const) {
    const page = await VideoPage.open(browser, server);
    await page[way](`/v1/worlds/demo/stream.mp4?${query}`);
    figures[way] = await medianLatencyMs(page);
    await page.close();
  }
  console.log(JSON.stringify(figures));
} finally {
  await browser.close();
}
