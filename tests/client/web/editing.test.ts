// Placing, moving and deleting in the viewer, and who may.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Box3, Vector3 } from "three";

import { toVector, Transform } from "@orrery/client";
import { launch, Viewer } from "./browser";
import { eventually } from "../js/eventually";
import { TestServer, VIEWER_TOKEN } from "../js/server";

const [server, browser] = await Promise.all([TestServer.start(), launch()]);
const { client } = server;

async function transformOf(world: string, entity: string): Promise<Transform> {
  return new Transform().fromMessage((await client.getEntity({ world, entity })).worldTransform);
}

async function assertApartOnGround(world: string, names: string[], height: number): Promise<void> {
  const boxes: Box3[] = [];
  for (const entity of names) {
    const { bounds } = await client.getPose({ world, entity });
    const box = new Box3(toVector(bounds?.min), toVector(bounds?.max));
    assert.ok(!boxes.some((other) => other.intersectsBox(box)), `${entity} overlaps another`);
    boxes.push(box);
    const { y } = (await transformOf(world, entity)).position;
    assert.ok(Math.abs(y - height) < 1e-6, `${entity} stands at ${y}`);
  }
}

await test("models that are clicked in turn stand side by side, on the ground", async () => {
  // An upload, to which the camera flies; with a level top, on which nothing should be stood.
  const table = "v -1 1 -1\nv -1 1 1\nv 1 1 1\nv 1 1 -1\nv 0 0 0\nf 1 2 3 4\nf 1 5 2\nf 3 5 4\n";
  await client.uploadModel("table", table, { filename: "table.obj" });
  await server.createWorld("empty");
  await server.createWorld("terrace", {
    spawn: {
      name: "floor",
      model: "box",
      transform: { position: [0, 2.5, 0], scale: [60, 1, 60] },
    },
  });
  const viewer = await Viewer.open(browser, server.url, "world=empty");
  const { page } = viewer;
  await viewer.click("Models");
  const place = async (model: string, name = model) => {
    await page.getByLabel("Filter models").fill(model);
    await page.locator("#models .model:visible").click();
    await viewer.shows("#entity-name", new RegExp(`^${name}$`));
  };

  await place("table");
  await place("walker");
  await place("table", "table-2");
  await assertApartOnGround("empty", ["table", "walker", "table-2"], 0);

  await page.evaluate(() => (location.hash = "world=terrace&eye=0,15,25&target=0,3,0"));
  await viewer.counts("#in-view", /^1$/);
  for (const model of ["walker", "house", "oak"]) await place(model);
  await assertApartOnGround("terrace", ["walker", "house", "oak"], 3);

  // A model that is in use stays, and the message about it goes once it has been deleted.
  await page.getByLabel("Filter models").fill("table");
  await viewer.click("Delete table");
  await viewer.answer("Delete");
  await viewer.shows("[role=alert]", /Cannot delete table: .*"empty"/);
  await client.deleteWorld({ name: "empty" });
  await viewer.click("Delete table");
  await viewer.answer("Delete");
  await page.locator("[role=alert]").waitFor({ state: "detached", timeout: 10_000 });
  await assert.rejects(client.getModel({ name: "table" }), { reason: "MODEL_NOT_FOUND" });

  await viewer.click("New world");
  await page.locator("#answer").fill("terrace");
  await viewer.answer("Create");
  await viewer.shows(
    "[role=alert] p",
    /^Cannot create the world: there is a world of that name already$/,
  );
  await viewer.click("Delete world");
  await viewer.answer("Delete");
  await viewer.shows("#status", "No world");
  assert.deepEqual(await client.listAllWorlds(), []);
  await viewer.close();
});

await test("an entity is moved and turned by numbers and by dragging, also under a parent", async () => {
  const world = "yard";
  await server.createWorld(
    world,
    {
      spawn: {
        name: "cart",
        transform: { position: [0, 0, -9], rotation: { axis: [0, 1, 0], degrees: 90 }, scale: 2 },
      },
    },
    {
      spawn: { name: "crate", model: "box", parent: "cart", transform: { position: [-4.5, 0, 0] } },
    },
  );
  const viewer = await Viewer.open(
    browser,
    server.url,
    `world=${world}&select=crate&eye=0,8,8&target=0,0,0`,
  );
  const { page } = viewer;
  const facing = async () =>
    new Vector3(0, 0, 1).applyQuaternion((await transformOf(world, "crate")).rotation);
  for (const [label, value] of [
    ["X", "1.5"],
    ["Heading", "180"],
  ]) {
    await page.getByLabel(label, { exact: true }).fill(value);
    await page.keyboard.press("Enter");
  }
  await eventually(async () => assert.ok((await facing()).z < -0.999999));
  assert.ok((await transformOf(world, "crate")).position.distanceTo(new Vector3(1.5, 0, 0)) < 1e-6);

  await viewer.click("Move");
  const { x, y, width, height } = await viewer.box("#canvas");
  const drag = async (pixels: number) => {
    await page.mouse.move(x + width / 2, y + height / 2);
    await page.mouse.down();
    await page.mouse.move(x + width / 2 + pixels, y + height / 2, { steps: 2 });
    await page.mouse.up();
  };
  // Half the picture's height is this many metres at the camera's target.
  const reach = Math.hypot(8, 8) * Math.tan(Math.PI / 8);
  await drag(-Math.round(height / 2));
  await eventually(async () => {
    const { position } = await transformOf(world, "crate");
    assert.ok(
      position.distanceTo(new Vector3(1.5 - reach, 0, 0)) < 0.05,
      position.toArray().join(),
    );
  });
  await page.keyboard.down("Shift");
  await drag(180);
  await eventually(async () => assert.ok((await facing()).x < -0.999));
  assert.match(page.url(), /eye=0,8,8/);
  await viewer.close();
});

await test("the token's dialog can be cancelled, and a viewer's token enables no editing", async () => {
  const guarded = await TestServer.startGuarded();
  await guarded.createWorld("w", { spawn: { name: "crate", model: "walker" } });
  const viewer = await Viewer.open(browser, guarded.url, "select=crate");
  const { page } = viewer;
  await viewer.shows("dialog[open] h2", "This server needs a token");
  assert.doesNotMatch(await page.locator("dialog").innerText(), /header|Bearer/);
  await viewer.giveToken("wrong");
  await viewer.shows("dialog[open] h2", "The server refused that token");
  await viewer.answer("Cancel");
  await viewer.shows("#status", "No access");
  await page.waitForResponse(/ListWorlds/);
  assert.ok(await page.locator("dialog").isHidden());

  await viewer.click("Token");
  await viewer.giveToken(` Bearer ${VIEWER_TOKEN} `);
  await viewer.shows("#status", "Paused");
  await viewer.click("Models");
  await viewer.shows("#entity-name", "crate");
  const editing =
    "#new-world, #delete-world, #clock, #walk, #upload, #move, #remove, #place-x, #models button";
  await eventually(async () =>
    assert.equal(await page.locator(`:is(${editing}):enabled`).count(), 0),
  );
  await page.getByLabel("Clip", { exact: true }).selectOption("wave");
  await viewer.shows("#privacy", "Only you");
  await viewer.drop({ "notes.txt": "Buy milk." });
  await viewer.shows("[role=alert]", "Cannot upload: your token does not allow it");
  await viewer.close();
  await guarded.stop();
});

await Promise.all([server.stop(), browser.close()]);
