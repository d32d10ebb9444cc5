// The real server, on free ports.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { createInterface } from "node:readline";

import { Client, type CommandInput } from "@orrery/client";

const PROGRAM = process.env.ORRERY_SERVER_PROGRAM ?? "build/release/bin/orrery-server";

export const ADMIN_TOKEN = "an-admin-token-for-tests";
export const VIEWER_TOKEN = "a-viewer-token-for-tests";

/** For a program that cannot take port 0, or whose address is needed before it starts. */
export async function freeAddress(): Promise<string> {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return `127.0.0.1:${port}`;
}

export class TestServer {
  /** The client under test. */
  readonly client: Client;

  static async start(flags: string[] = [], { token = "", http = "127.0.0.1:0" } = {}) {
    const child = spawn(
      PROGRAM,
      [...flags, "--grpc", "127.0.0.1:0", "--http", http, "--log-level", "warning"],
      { stdio: ["ignore", "pipe", "inherit"] },
    );
    process.once("exit", () => child.kill("SIGKILL"));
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

  /** One that asks for a token. Its `client` has the admin's. */
  static async startGuarded(flags: string[] = [], http?: string): Promise<TestServer> {
    const file = `build/js-tests/tokens-${process.pid}`;
    await writeFile(file, `admin ${ADMIN_TOKEN}\nviewer ${VIEWER_TOKEN}\n`);
    return TestServer.start([...flags, "--token-file", file], { token: ADMIN_TOKEN, http });
  }

  private constructor(
    private readonly child: ChildProcess,
    readonly url: URL,
    token: string,
  ) {
    this.client = new Client(url, { token, retrySeconds: 0 });
  }

  /** A paused one. */
  async createWorld(name: string, ...commands: CommandInput[]): Promise<void> {
    await this.client.createWorld({ name, paused: true });
    if (commands.length > 0) await this.apply(name, ...commands);
  }

  async apply(world: string, ...commands: CommandInput[]): Promise<void> {
    await this.client.apply({ world, commands });
  }

  /** The body of a GET. */
  async fetch(path: string): Promise<Buffer> {
    return Buffer.from(await (await this.client.fetch(path)).arrayBuffer());
  }

  /** Such as SIGSTOP. */
  signal(signal: NodeJS.Signals): void {
    this.child.kill(signal);
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    this.child.ref();
    if (this.child.kill(signal)) await once(this.child, "exit");
  }
}
