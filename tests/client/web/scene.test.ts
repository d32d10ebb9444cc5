// The three.js example of docs/javascript.md, in a page of its own.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { build } from "esbuild";
import { PNG } from "pngjs";

import { launch, Viewer } from "./browser";
import { eventually } from "../js/eventually";
import { TestServer } from "../js/server";

await test("ten lines keep a scene in step, and an anchor goes with its entity", async (context) => {
  const [server, browser] = await Promise.all([TestServer.start(), launch()]);
  context.after(() => Promise.all([browser.close(), server.stop()]));
  const transform = { position: [-10, 0, 0], scale: 8 };
  await server.createWorld("demo", {
    spawn: { name: "giant", model: "walker", tint: "#f00", transform },
  });

  const manual = await readFile("docs/javascript.md", "utf8");
  const example = manual.split("## Draw with three.js")[1].split(/```(?:js)?\n/)[1];
  assert.ok(example.split("\n").filter(Boolean).length <= 10);
  const marker = `world.anchor("giant", "head").add(
    new THREE.Mesh(new THREE.SphereGeometry(0.3), new THREE.MeshBasicMaterial({ color: "blue" })));`;
  const { outputFiles } = await build({
    stdin: {
      contents: example.replace("http://127.0.0.1:8080", server.url.origin) + marker,
      resolveDir: ".",
    },
    tsconfig: "client/web/tsconfig.json",
    bundle: true,
    format: "esm",
    write: false,
  });

  const page = await browser.newPage({ viewport: { width: 320, height: 170 } });
  const viewer = Viewer.of(page, server.url);
  await page.goto(new URL("healthz", server.url).href);
  await page.evaluate(() => document.body.replaceChildren(document.createElement("canvas")));
  await page.addScriptTag({ content: outputFiles[0].text, type: "module" });

  /** Whether the red walker and its blue marker are both drawn, and only on that side. */
  const assertOn = (side: "left" | "right") =>
    eventually(async () => {
      const { data, width } = PNG.sync.read(await page.locator("canvas").screenshot());
      const found = new Set<string>();
      for (let at = 0; at < data.length; at += 4) {
        const half = (at / 4) % width < width / 2 ? "left" : "right";
        if (data[at] > data[at + 2] + 80) found.add(`walker ${half}`);
        if (data[at + 2] > data[at] + 80) found.add(`marker ${half}`);
      }
      assert.deepEqual([...found].sort(), [`marker ${side}`, `walker ${side}`]);
    });
  await assertOn("left");
  await server.apply("demo", {
    setTransform: { entity: "giant", transform: { position: [10, 0, 0] } },
  });
  await assertOn("right");
  await viewer.close();
});
