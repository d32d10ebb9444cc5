import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import type { JsonObject } from "@bufbuild/protobuf";
import { PNG } from "pngjs";

import { launch, Viewer } from "./browser";
import { eventually } from "../js/eventually";
import { FLAG_GLTF } from "../js/flag";
import { assertAlike } from "./likeness";
import { TestServer } from "../js/server";

const RED = { r: 1 };
const CAMERA = "eye=0,1,5&target=0,1,0";

const [server, browser] = await Promise.all([TestServer.start(), launch()]);

function spawn(name: string, model: string, position: JsonObject, more: JsonObject = {}) {
  return { spawn: { name, model, transform: { position }, ...more } };
}

async function assertAsOnServer(viewer: Viewer, world: string, camera: string): Promise<void> {
  const seen = await viewer.picture();
  const size = `width=${seen.width}&height=${seen.height}`;
  const query = `${camera}&${size}&fov_degrees=45&quality=QUALITY_FAST`;
  const drawn = await server.fetch(`v1/worlds/${world}/snapshot.png?${query}`);
  assertAlike(seen, PNG.sync.read(drawn), world);
}

await test("it draws what the server draws, ten thousand kilometres out", async () => {
  const x = 1e7;
  const camera = `eye=${x},1,5&target=${x},1,0`;
  const runner = { tint: RED, animation: { clip: "run" } };
  const mirrored = { position: { x: x - 2 }, scale: { x: -1, y: 1, z: 1 } };
  await server.client.uploadModel("flag", FLAG_GLTF);
  await server.createWorld(
    "far",
    spawn("runner", "walker", { x: x - 0.8 }, runner),
    spawn(
      "mirrored",
      "walker",
      {},
      { tint: RED, animation: { clip: "wave" }, transform: mirrored },
    ),
    spawn(
      "held",
      "box",
      {},
      {
        tint: RED,
        parent: "runner",
        socket: "right_hand",
        transform: { scale: { x: 0.3, y: 0.3, z: 0.3 } },
      },
    ),
    spawn("flag", "flag", { x: x + 1.3, y: -0.3 }, { tint: RED, animation: { clip: "flap" } }),
  );
  const viewer = await Viewer.open(browser, server.url, `world=far&${camera}`);
  await viewer.settles();
  await assertAsOnServer(viewer, "far", camera);

  await server.client.step({ world: "far", ticks: 25 });
  await viewer.shows("#world-facts", "tick 25");
  await assertAsOnServer(viewer, "far", camera);

  // The other walker, and the box in this one's hand, stay.
  const update = { entity: "runner", hideNodes: ["body"] };
  await server.apply("far", { update });
  await server.client.step({ world: "far", ticks: 1 });
  await viewer.shows("#world-facts", "tick 26");
  await assertAsOnServer(viewer, "far", camera);
  await viewer.close();
});

await test("entities enter and leave as the view flies and shrinks", async () => {
  await server.createWorld(
    "road",
    spawn("near", "box", { x: 3 }),
    spawn("ahead", "box", { z: -14 }),
    { spawn: { name: "point" } },
  );
  const viewer = await Viewer.open(browser, server.url, `world=road&${CAMERA}&radius=10`);
  const { page } = viewer;
  await viewer.shows("#in-view", /^2$/);
  await viewer.shows("#bytes", /^[1-9]\d* B/);
  await viewer.settles();
  const fenced = await viewer.picture();
  await page.getByLabel("Boundary").uncheck();
  await eventually(async () => assert.ok(!fenced.data.equals((await viewer.picture()).data)));

  await page.locator("#canvas").focus();
  await page.keyboard.down("w");
  await viewer.shows("#entered", /^1$/);
  await page.keyboard.up("w");
  await page.getByLabel("Radius").fill("0");
  await viewer.shows("#left", /^[23]$/);

  await page.getByLabel("Find an entity").fill("near");
  await page.keyboard.press("Enter");
  await viewer.shows("#entity-name", "near");
  await page.waitForURL(/follow=near&.*target=3,0,0&radius=1$/);

  await viewer.close();
});

await test("a click inspects an entity, whose clip then changes for this viewer alone", async () => {
  const name = "<img src=x> & co";
  const world = "stage";
  const attributes = { motto: "<b>onward</b>" };
  await server.createWorld(
    world,
    spawn(name, "walker", {}, { tint: RED, animation: { clip: "walk" }, attributes }),
  );
  const viewer = await Viewer.open(browser, server.url, `world=${world}&${CAMERA}`);
  const { page } = viewer;
  await viewer.settles();
  await page.locator("#canvas").click();
  await viewer.shows("#entity-name", name);
  await viewer.shows("#entity-facts dd", attributes.motto);

  await page.getByLabel("Clip", { exact: true }).selectOption("run");
  await viewer.shows("#clip-time", "0.00 / 0.67 s");
  await viewer.click("Pause");
  await viewer.shows("#play", "Play");
  await page.getByLabel("Clip", { exact: true }).selectOption("wave");
  await viewer.shows("#clip-time", "/ 2.50 s");
  await page.getByLabel("Clip time").fill("1.25");
  await viewer.shows("#clip-time", "1.25 / 2.50 s");
  await viewer.shows("#privacy", "Only you");
  const shared = await server.client.getEntity({ world, entity: name });
  assert.equal(shared.controller?.layers[0].playing?.clip, "walk");
  await assert.rejects(assertAsOnServer(viewer, world, CAMERA), /differ/);

  // A hidden tab lets go of its stream, and then resumes the same session.
  for (const hidden of [true, false]) {
    await page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);
    await eventually(async () => {
      const { sessions } = await server.client.listSessions({ world });
      const states = sessions.map((each) => [each.connected, each.privateControllerCount]);
      assert.deepEqual(states, [[!hidden, 1]]);
    });
  }

  await viewer.click("Server picture");
  await viewer.shows("#stream-caption", "Drawn by the server: 1 entity");
  const [own, servers] = [await viewer.picture(), await viewer.picture("#stream-canvas")];
  assertAlike(own, servers, "stream");
  await viewer.click("Server picture");

  await viewer.click("Rejoin");
  await viewer.shows("#clip-time", "0.00 / 1.00 s");
  await assertAsOnServer(viewer, world, CAMERA);

  await viewer.click("Remove");
  await viewer.answer("Remove");
  await viewer.shows("#notice", "This world is empty");
  await viewer.close();
});

await test("dropped files are uploaded and placed, and bad ones are explained", async () => {
  const own = await TestServer.start();
  const viewer = await Viewer.open(browser, own.url);
  const { page } = viewer;
  const entity = (name: string) => own.client.getEntity({ world: "sandbox", entity: name });
  await viewer.shows("#notice", "There is no world yet");

  const robot = await own.fetch("v1/models/walker/model.glb");
  await viewer.drop({ "My Robot+1.glb": robot });
  await viewer.shows("#entity-name", "my-robot-1");
  await viewer.shows("#status", "Live");
  assert.equal((await entity("my-robot-1")).controller?.layers[0].playing?.clip, "walk");
  await viewer.click("Pause world");
  const [download] = await Promise.all([page.waitForEvent("download"), viewer.click("Picture")]);
  assert.equal(download.suggestedFilename(), "my-robot-1.png");
  assert.equal(PNG.sync.read(await readFile(await download.path())).width, 512);

  // In centimetres, with a companion, and named like a model that is there already.
  await viewer.drop({
    "box.obj": "mtllib paint.mtl\nusemtl red\nv 0 0 0\nv 200 0 0\nv 0 200 0\nf 1 2 3\n",
    "paint.mtl": "newmtl red\nKd 1 0 0\n",
  });
  await viewer.shows("#entity-name", "box-2");
  assert.equal((await entity("box-2")).transform?.scale?.x.toFixed(3), "0.010");
  assert.deepEqual((await own.client.getModel({ name: "box-2" })).warnings, []);

  await viewer.drop({ "notes.txt": "Buy milk." });
  await viewer.shows("[role=alert]", /Cannot upload notes.txt: .*glTF/);

  await viewer.click("Models");
  await page.getByLabel("Filter models").fill("robot");
  const card = page.locator("#models .model:visible");
  await card.locator("img[src]").evaluate((image: HTMLImageElement) => image.decode());
  await card.dragTo(page.locator("#canvas"), { targetPosition: { x: 150, y: 200 } });
  await viewer.shows("#entity-name", "my-robot-1-2");
  await viewer.close();
  await own.stop();
});

await Promise.all([server.stop(), browser.close()]);
