// The viewer's layout, its keys, finding, and what a reload keeps.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { launch, Viewer } from "./browser";
import { eventually } from "../js/eventually";
import { TestServer } from "../js/server";

const [server, browser] = await Promise.all([TestServer.start(), launch()]);
const world = "a-stage";
await server.createWorld(
  world,
  { spawn: { name: "Night Guard #7", model: "walker", animation: "wave" } },
  { spawn: { name: "Café-12", model: "box", transform: { position: [900, 0, 0] } } },
);
await server.createWorld("d-other");
const viewer = await Viewer.open(
  browser,
  server.url,
  `world=${world}&eye=0,1,5&target=0,1,0&radius=20`,
);
const { page } = viewer;

async function find(text: string): Promise<void> {
  await page.getByLabel("Find an entity").fill(text);
  await page.keyboard.press("Enter");
}

async function assertUncovered(selector: string): Promise<void> {
  const [a, b] = [await viewer.box(selector), await viewer.box("#inspector")];
  const overlap = (from: "x" | "y", size: "width" | "height") =>
    Math.min(a[from] + a[size], b[from] + b[size]) - Math.max(a[from], b[from]);
  assert.ok(
    Math.min(overlap("x", "width"), overlap("y", "height")) < 1,
    `the inspector covers ${selector}`,
  );
  assert.ok(Math.min(a.width, a.height) > 200, `${selector} is ${a.width} x ${a.height}`);
}

await test("after a menu or a slider has been used, the fly keys still fly", async () => {
  await viewer.settles();
  for (const control of ["#world", "#radius"]) {
    const before = page.url();
    await page.locator(control).focus();
    await page.keyboard.down("d");
    await eventually(() => assert.notEqual(page.url(), before));
    await page.keyboard.up("d");
    assert.match(page.url(), new RegExp(`world=${world}&.*radius=20$`));
  }
  await page.getByLabel("Boundary").click();
  assert.ok(await page.locator("#canvas:focus").isVisible());
});

await test("a part of a name finds an entity, in view or not", async () => {
  await find("cafe 12");
  await viewer.shows("#entity-name", "Café-12");
  await find("dragon");
  await viewer.shows("[role=alert]", 'no name has "dragon" in it');
  await find("GUARD");
  await viewer.shows("#entity-name", "Night Guard #7");
  assert.equal(await page.locator("[role=alert]").count(), 0);
});

await test("a reload keeps the selection, and closing the inspector does not end following", async () => {
  await page.reload();
  await viewer.shows("#entity-name", "Night Guard #7");
  await viewer.settles();
  await viewer.click("Close");
  await viewer.shows("#following", "Following Night Guard #7");
  await server.apply(world, {
    setTransform: { entity: "Night Guard #7", transform: { position: [0, 0, 50] } },
  });
  await page.waitForURL(/target=[-\d.]+,[\d.]+,(49|50)/);
  await viewer.click("Stop following");
  assert.doesNotMatch(page.url(), /follow|select/);
});

await test("Picture shows the frame that was scrubbed to", async () => {
  await find("guard");
  await page.getByLabel("Clip time").fill("1.25");
  await viewer.shows("#clip-time", "1.25 /");
  const [download] = await Promise.all([page.waitForEvent("download"), viewer.click("Picture")]);
  const expected = await server.fetch("v1/models/walker/thumbnail.png?clip=wave&time=1.25");
  assert.ok(expected.equals(await readFile(await download.path())));
});

await test("the inspector and the gallery have room of their own on small screens", async () => {
  await page.setViewportSize({ width: 1280, height: 720 });
  await viewer.click("Server picture");
  await assertUncovered("#stream");
  await assertUncovered("#canvas");
  await viewer.click("Server picture");

  await page.setViewportSize({ width: 390, height: 720 });
  await assertUncovered("#canvas");

  await page.setViewportSize({ width: 667, height: 330 });
  await viewer.click("Models");
  await assertUncovered("#canvas");
  const [list, card] = [await viewer.box("#models"), await viewer.box("#models li")];
  assert.ok(list.height > card.height && list.y + list.height <= 330);
});

await viewer.close();
await Promise.all([server.stop(), browser.close()]);
