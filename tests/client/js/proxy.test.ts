// A session through nginx at its defaults, while the server behind it restarts.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFile, mkdtemp, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { test, type TestContext } from "node:test";

import { Vector3 } from "three";

import { Server, Session } from "#client";
import { eventually } from "./eventually";
import { TestServer } from "./server";

/** nginx cannot take port 0. */
async function freeAddress(): Promise<string> {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return `127.0.0.1:${port}`;
}

async function startProxy(context: TestContext, folder: string, upstream: URL): Promise<URL> {
  const address = await freeAddress();
  const site = `server { listen ${address}; location / { proxy_pass ${upstream.origin}; } }`;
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

await test("a session goes on through nginx across restarts", async (context) => {
  const world = "w";
  const folder = await mkdtemp(`${tmpdir()}/orrery-`);
  const flags = ["--data-dir", `${folder}/data`];
  let server = await TestServer.start(flags);
  await server.createWorld(world, { spawn: { name: "first" } });
  const url = await startProxy(context, folder, server.url);
  const api = new Server(url, { token: "", renew: (reason) => Promise.reject(new Error(reason)) });
  const session = new Session(api, world, { center: new Vector3(), radius: 5, keep: "" });
  context.after(() => session.suspend());
  session.start();

  let count = 1;
  await eventually(() => assert.equal(session.mirror.entities.size, count));
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    await server.stop(signal);
    await eventually(() => assert.equal(session.connected, false));
    server = await TestServer.start(flags, { http: server.url.host });
    await server.apply(world, { spawn: { name: signal } });
    count++;
    await eventually(() => assert.equal(session.mirror.entities.size, count));
  }
  await server.stop();
  await rm(folder, { recursive: true });
});
