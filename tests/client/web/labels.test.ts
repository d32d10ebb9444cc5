// The viewer shows the labels that the server's pictures do.

import assert from "node:assert/strict";
import { test } from "node:test";

import { PNG } from "pngjs";

import { launch, Viewer } from "./browser";
import { eventually } from "../js/eventually";
import { TestServer } from "../js/server";

const [server, browser] = await Promise.all([TestServer.start(), launch()]);
const world = "signs";
const camera = "eye=0,1,7&target=0,1,0";
const background = "#f00";
const entity = "<b>Ada</b> &amp;";
await server.createWorld(world, {
  spawn: {
    name: entity,
    model: "walker",
    transform: { position: [1, 0, 0] },
    attributes: { heat: 21.5 },
    label: { name: true, text: "שלום 12!", attribute: "heat", background },
  },
});
const viewer = await Viewer.open(browser, server.url, `world=${world}&${camera}`);

/** Around the pixels that have the label's background. */
function redBox({ data, width, height }: PNG) {
  const box = { left: width, top: height, right: 0, bottom: 0 };
  for (let i = 0; i < width * height; i++) {
    if (data[4 * i] < 250 || data[4 * i + 1] > 5 || data[4 * i + 2] > 5) continue;
    const [x, y] = [i % width, Math.floor(i / width)];
    [box.left, box.right] = [Math.min(box.left, x), Math.max(box.right, x + 1)];
    [box.top, box.bottom] = [Math.min(box.top, y), Math.max(box.bottom, y + 1)];
  }
  return box.right > 0 ? box : undefined;
}

/** Until the viewer's label is where the server's picture has it, or neither shows one. */
async function matchesTheServer(isShown: boolean): Promise<void> {
  const { width, height } = await viewer.picture();
  const query = `${camera}&width=${width}&height=${height}&text_size=14&quality=fast`;
  const file = await server.fetch(`v1/worlds/${world}/snapshot.png?${query}`);
  const wanted = redBox(PNG.sync.read(file));
  assert.equal(wanted !== undefined, isShown);
  await eventually(async () => {
    const got = redBox(await viewer.picture());
    assert.equal(got !== undefined, isShown);
    if (!got || !wanted) return;
    for (const side of ["left", "top", "right", "bottom"] as const) {
      assert.ok(Math.abs(got[side] - wanted[side]) <= 3, JSON.stringify({ got, wanted }));
    }
  });
}

await test("a label has the place and the size that it has in the server's picture", async () => {
  await viewer.settles();
  await matchesTheServer(true);
});

await test("it follows its attribute, and wraps", async () => {
  const heat = "a long reading that takes more than one line to show in full";
  await server.apply(world, { update: { entity, attributes: { heat } } });
  await matchesTheServer(true);
});

await test("it hides behind a wall, and far away", async () => {
  const transform = { position: [1, 0.9, 1], scale: [2, 2, 0.1] };
  await server.apply(world, { spawn: { name: "wall", model: "box", transform } });
  await matchesTheServer(false);
  await server.apply(world, { despawn: { entity: "wall" } });
  await matchesTheServer(true);
  const label = { text: "near", background, maxDistance: 5 };
  await server.apply(world, { update: { entity, label } });
  await matchesTheServer(false);
});

await test("a box turns labels off", async () => {
  await server.apply(world, { update: { entity, label: { text: "on", background } } });
  await matchesTheServer(true);
  await viewer.page.getByLabel("Labels").click();
  await eventually(async () => assert.equal(redBox(await viewer.picture()), undefined));
});

await viewer.close();
await Promise.all([browser.close(), server.stop()]);
