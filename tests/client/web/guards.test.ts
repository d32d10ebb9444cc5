// The game of docs/guides/browser-game.md, played.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cp } from "node:fs/promises";
import { test } from "node:test";

import { build } from "esbuild";

import { toVector } from "@orrery/client";
import { Agent_Task } from "@orrery/client/v1";
import { launch, Viewer } from "./browser";
import { eventually } from "../js/eventually";
import { ADMIN_TOKEN, freeAddress, TestServer } from "../js/server";

const EXAMPLE = "client/examples/guards";
const world = "keep";

await test("a sword hits a guard within reach, and none through a wall or too soon", async (context) => {
  const site = new URL(`http://${await freeAddress()}`);
  const [server, browser] = await Promise.all([
    TestServer.startGuarded(["--cors-origin", site.origin]),
    launch(),
  ]);
  context.after(() => Promise.all([browser.close(), server.stop()]));
  const { client } = server;

  // In place of `npm install`, the client's sources are bundled in.
  const folder = "build/js-tests/guards";
  await cp(EXAMPLE, folder, { recursive: true });
  await build({
    entryPoints: [`${EXAMPLE}/backend.js`],
    outdir: folder,
    tsconfig: "client/web/tsconfig.json",
    bundle: true,
    platform: "node",
    format: "esm",
    external: ["ws"],
  });
  const backend = spawn(process.execPath, [`${folder}/backend.js`, server.url.origin, site.port], {
    env: { ORRERY_TOKEN: ADMIN_TOKEN },
    stdio: ["ignore", "pipe", "inherit"],
  });
  process.once("exit", () => backend.kill());
  await once(backend.stdout, "data");
  await client.setClock({ world, paused: true });

  const page = await browser.newPage({
    viewport: { width: 400, height: 260 },
    reducedMotion: "reduce",
  });
  const game = Viewer.of(page, site, server.url);
  try {
    await page.goto(site.href);
    let player = "";
    await eventually(async () => {
      player =
        (await client.listAllEntities({ world })).find(({ socket }) => socket === "right_hand")
          ?.parent ?? "";
      assert.ok(player);
    });
    const positionOf = async (entity: string) =>
      toVector((await client.getEntity({ world, entity })).worldTransform?.position);

    const guardBefore = await positionOf("gate-guard");
    await page.keyboard.down("w");
    await eventually(async () => {
      await client.step({ world, ticks: 5 });
      assert.ok((await positionOf(player)).z < 8.5);
    });
    await page.keyboard.up("w");
    await eventually(async () => {
      await client.step({ world });
      assert.equal(
        (await client.getEntity({ world, entity: player })).agent?.task,
        Agent_Task.STAND,
      );
    });
    // It may be standing at a point of its patrol.
    await eventually(async () => {
      await client.step({ world, ticks: 10 });
      assert.ok(guardBefore.distanceTo(await positionOf("gate-guard")) > 0.1);
    });

    /** The player faces +Z. */
    const swing = async (playerZ: number, guardZ: number) => {
      const place = (entity: string, z: number) => ({
        setTransform: { entity, transform: { position: [0, 0, z], rotation: [0, 0, 0, 1] } },
      });
      await server.apply(world, place(player, playerZ), place("gate-guard", guardZ));
      await client.step({ world, ticks: 20 });
      await page.locator("output").evaluate((output: HTMLOutputElement) => (output.value = ""));
      await page.keyboard.press("Space");
    };
    await swing(5, 9);
    await game.shows("output", "You hit nothing.");
    await swing(-0.7, 0.7);
    await game.shows("output", "You hit nothing.");
    await swing(5, 6.2);
    await page.keyboard.press("Space");
    await game.shows("output", "gate-guard has 2 left.");
    assert.equal((await client.getEntity({ world, entity: "gate-guard" })).agent?.follow, player);
    await swing(5, 6.2);
    await game.shows("output", "gate-guard has 1 left.");
    await swing(5, 6.2);
    await game.shows("output", "gate-guard falls.");
    await assert.rejects(positionOf("gate-guard"), { reason: "ENTITY_NOT_FOUND" });
    await game.close();
  } finally {
    backend.kill();
  }
});
