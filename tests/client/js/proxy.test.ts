// A session through nginx, while the server behind it restarts.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { copyFile, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { test, type TestContext } from "node:test";

import { Client } from "@orrery/client";
import { eventually } from "./eventually";
import { freeAddress, TestServer } from "./server";

/** The lines of the shipped configuration that pass a WebSocket on. */
const UPGRADE =
  (await readFile("deploy/nginx/orrery.conf", "utf8")).match(
    /location = \/v1\/socket \{[^}]*\}/,
  )?.[0] ?? "";

async function startProxy(
  context: TestContext,
  folder: string,
  upstream: URL,
  more: string,
): Promise<URL> {
  const address = await freeAddress();
  const site = `upstream orrery_http { server ${upstream.host}; }
    server { listen ${address}; location / { proxy_pass ${upstream.origin}; } ${more} }`;
  await writeFile(`${folder}/site.conf`, site);
  await copyFile("tests/nginx/nginx.conf", `${folder}/nginx.conf`);
  const nginx = spawn("/usr/sbin/nginx", ["-p", folder, "-c", `${folder}/nginx.conf`]);
  context.after(() => nginx.kill("SIGKILL"));
  // It logs its limits once its port is open.
  for await (const line of createInterface(nginx.stderr)) {
    if (line.includes("getrlimit")) return new URL(`http://${address}`);
  }
  throw new Error("nginx did not start");
}

for (const hasSocket of [false, true]) {
  await test(`a session goes on across restarts, ${hasSocket ? "on a WebSocket" : "at nginx's defaults"}`, async (context) => {
    const world = "w";
    const folder = await mkdtemp(`${tmpdir()}/orrery-`);
    const flags = ["--data-dir", `${folder}/data`];
    let server = await TestServer.start(flags);
    await server.createWorld(world, { spawn: { name: "first" } });
    const client = new Client(
      await startProxy(context, folder, server.url, hasSocket ? UPGRADE : ""),
    );
    const replica = await client.subscribe({ world, view: { region: { sphere: { radius: 5 } } } });
    context.after(() => replica.close());
    assert.equal(client.hasSocket, hasSocket);

    let count = 1;
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      await server.stop(signal);
      await eventually(() => assert.equal(replica.state, "reconnecting"));
      server = await TestServer.start(flags, { http: server.url.host });
      await server.apply(world, { spawn: { name: signal } });
      count++;
      await eventually(() => assert.equal(replica.entities.size, count));
    }
    await server.stop();
    await rm(folder, { recursive: true });
  });
}
