// The real server, on free ports.

import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

import { fromJson, type JsonObject } from "@bufbuild/protobuf";

import { Server } from "#client";
import { ApplyRequestSchema } from "#proto/world_pb";

const PROGRAM = process.env.ORRERY_SERVER_PROGRAM ?? "build/release/bin/orrery-server";

export class TestServer {
  /** The client under test. */
  readonly api: Server;

  static async start(flags: string[] = [], { token = "", http = "127.0.0.1:0" } = {}) {
    const child = spawn(
      PROGRAM,
      [...flags, "--grpc", "127.0.0.1:0", "--http", http, "--log-level", "warning"],
      { stdio: ["ignore", "pipe", "inherit"] },
    );
    process.once("exit", () => child.kill());
    for await (const line of createInterface(child.stdout)) {
      const url = /HTTP +(\S+)/.exec(line)?.[1];
      if (!url) continue;
      // One that a failed test leaves running must not keep this process from ending.
      child.stdout.destroy();
      child.unref();
      return new TestServer(child, new URL(url), token);
    }
    throw new Error("orrery-server did not start");
  }

  private constructor(
    private readonly child: ChildProcess,
    readonly url: URL,
    private readonly token: string,
  ) {
    const renew = (reason: string) => Promise.reject(new Error(reason));
    this.api = new Server(url, { token, renew });
  }

  /** A paused one. */
  async createWorld(name: string, ...commands: JsonObject[]): Promise<void> {
    await this.api.worlds.createWorld({ name, paused: true });
    if (commands.length > 0) await this.apply(name, ...commands);
  }

  async apply(world: string, ...commands: JsonObject[]): Promise<void> {
    await this.api.worlds.apply(fromJson(ApplyRequestSchema, { world, commands }));
  }

  async upload(name: string, body: string): Promise<void> {
    await this.fetch(`v1/models/${name}`, { method: "PUT", body });
  }

  async fetch(path: string, init: RequestInit = {}): Promise<Buffer> {
    const headers = this.token ? { Authorization: `Bearer ${this.token}` } : undefined;
    const response = await fetch(new URL(path, this.url), { ...init, headers });
    const body = Buffer.from(await response.arrayBuffer());
    assert.equal(response.status, 200, body.toString("utf8", 0, 500));
    return body;
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    this.child.ref();
    if (this.child.kill(signal)) await once(this.child, "exit");
  }
}
