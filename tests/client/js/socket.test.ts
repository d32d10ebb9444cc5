// The server's WebSocket, spoken by hand as docs/websocket.md has it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import WebSocket from "ws";

import { eventually } from "./eventually";
import { ADMIN_TOKEN, TestServer, VIEWER_TOKEN } from "./server";

class RawSocket {
  readonly socket: WebSocket;
  private readonly unread: string[] = [];
  private lastCall = 0;

  static async open(
    { url }: TestServer,
    options: WebSocket.ClientOptions = {},
  ): Promise<RawSocket> {
    const raw = new RawSocket(new URL("v1/socket", url.href.replace("http", "ws")), options);
    await once(raw.socket, "open");
    return raw;
  }

  private constructor(url: URL, options: WebSocket.ClientOptions) {
    this.socket = new WebSocket(url, options);
    this.socket.on("message", (data: Buffer) => this.unread.push(data.toString()));
  }

  /** Gives the call's number. */
  call(opening: object, ...requests: object[]): number {
    const call = ++this.lastCall;
    this.socket.send(`${call} open ${JSON.stringify({ token: ADMIN_TOKEN, ...opening })}`);
    for (const request of requests) this.socket.send(`${call} data ${JSON.stringify(request)}`);
    return call;
  }

  has(call: number): boolean {
    return this.unread.some((frame) => frame.startsWith(`${call} `));
  }

  /** The call's next frame, without its number. */
  async next(call: number): Promise<string> {
    await eventually(() => assert.ok(this.has(call), `nothing came for call ${call}`));
    const [frame] = this.unread.splice(
      this.unread.findIndex((each) => each.startsWith(`${call} `)),
      1,
    );
    return frame.slice(frame.indexOf(" ") + 1);
  }

  /** The reason of the call's error, or "OK" for an answer. */
  async outcome(call: number): Promise<string> {
    return /^end .*"reason":"(\w+)"/.exec(await this.next(call))?.[1] ?? "OK";
  }
}

const limits = ["--max-request-bytes", "200000", "--max-caller-sessions", "2"];
const server = await TestServer.startGuarded([
  ...limits,
  "--cors-origin",
  "https://friend.example",
]);
const { client } = server;
const world = "w";
const view = { region: { sphere: { radius: 9 } } };
await server.createWorld(world, { spawn: { name: "a" } });

await test("one socket carries many calls at once, in JSON with the short forms", async () => {
  const raw = await RawSocket.open(server);
  const updates = raw.call({ method: "Subscribe" }, { world, view });
  assert.match(await raw.next(updates), /^data \{.*"name":"a"/);

  const batches = raw.call(
    { method: "ApplyStream" },
    { world, commands: { spawn: { name: "b", transform: { position: [1, 2, 3] } } } },
  );
  assert.match(await raw.next(batches), /^data .*"applied"/);
  await eventually(async () => assert.match(await raw.next(updates), /"name":"b"/));
  raw.socket.send(`${batches} end`);
  assert.equal(await raw.next(batches), "end");

  const read = raw.call({ method: "GetEntity" }, { world, entity: "b" });
  assert.match(await raw.next(read), /"x":1,"y":2,"z":3/);
  assert.equal(await raw.next(read), "end");
  raw.socket.send(`${updates} cancel`);
  await eventually(async () => assert.equal(await raw.outcome(updates), "CANCELLED"));

  // A socket that breaks ends its streams.
  await raw.next(raw.call({ method: "Subscribe" }, { world, view }));
  raw.socket.terminate();
  await eventually(async () => assert.deepEqual(await client.listAllSessions({ world }), []));
});

await test("each call has the access rules that it has over HTTP", async () => {
  const raw = await RawSocket.open(server);
  const player = await client.mintToken({ role: "player", subject: "ada" });
  const stranger = await client.mintToken({ role: "admin", world: "other" });
  const calls = [
    ["WorldService/GetWorld", { name: world }],
    ["WorldService/Apply", { world }],
    ["WorldService/GetEntity", { world, entity: "a", session: "another's" }],
    ["ModelService/ListModels", {}],
    ["AccessService/MintToken", { role: "viewer" }],
  ] as const;
  const outcomes = new Set<string>();
  for (const token of ["", "wrong", ADMIN_TOKEN, VIEWER_TOKEN, player.token, stranger.token]) {
    for (const [method, request] of calls) {
      const headers = token ? { Authorization: `Bearer ${token}` } : undefined;
      const init = { method: "POST", headers, body: JSON.stringify(request) };
      const response = await fetch(new URL(`orrery.v1.${method}`, server.url), init);
      const expected = response.headers.get("Orrery-Reason") ?? "OK";
      assert.equal(await raw.outcome(raw.call({ method, token }, request)), expected, method);
      outcomes.add(expected);
    }
  }
  for (const reason of ["OK", "TOKEN_REQUIRED", "INVALID_TOKEN", "ROLE_FORBIDS", "OTHER_WORLD"]) {
    assert.ok(outcomes.has(reason), reason);
  }

  const subscribe = () =>
    raw.outcome(raw.call({ method: "Subscribe", token: VIEWER_TOKEN }, { world, view }));
  assert.deepEqual(
    [await subscribe(), await subscribe(), await subscribe()],
    ["OK", "OK", "QUOTA_EXCEEDED"],
  );
  raw.socket.close();
});

await test("only the server's own pages and a --cors-origin may open one", async () => {
  await assert.rejects(RawSocket.open(server, { origin: "https://other.example" }), /403/);
  for (const origin of ["https://friend.example", server.url.origin]) {
    const raw = await RawSocket.open(server, {
      origin,
      headers: { Authorization: `Bearer ${VIEWER_TOKEN}` },
    });
    assert.match(
      await raw.next(raw.call({ method: "DescribeToken", token: "" }, {})),
      /ROLE_VIEWER/,
    );
    raw.socket.close();
  }
  await assert.rejects(client.fetch("v1/socket"), { reason: "NEEDS_WEBSOCKET" });
});

await test("bad input ends its own call, and no other", async () => {
  const raw = await RawSocket.open(server);
  const events = raw.call({ method: "WatchEvents" }, { world });
  await raw.next(events);
  for (const frame of ["", "hello", "0 open {}", "1 shout", "1 credit -1"]) {
    raw.socket.send(frame);
    assert.equal(await raw.outcome(0), "BAD_FRAME");
  }
  const refusals: [object, object, string][] = [
    [{ method: "Fly" }, {}, "UNKNOWN_METHOD"],
    [{ method: "GetWorld", colour: 1 }, {}, "UNKNOWN_FIELD"],
    [{ method: "GetWorld", window: "many" }, {}, "BAD_FRAME"],
    [{ method: "ApplyStream", window: 1 }, {}, "BAD_FRAME"],
    [{ method: "GetWorld" }, { nmae: world }, "UNKNOWN_FIELD"],
    [{ method: "GetWorld" }, { name: "w".repeat(300_000) }, "REQUEST_TOO_LARGE"],
  ];
  for (const [opening, request, reason] of refusals)
    assert.equal(await raw.outcome(raw.call(opening, request)), reason);

  const waiting = Array.from({ length: 128 }, () => raw.call({ method: "GetWorld" }));
  assert.equal(await raw.outcome(waiting[127]), "TOO_MANY_CALLS");
  await server.apply(world, { message: { name: "still here" } });
  assert.match(await raw.next(events), /still here/);
  raw.socket.close();
});

await test("a window holds answers back until there is credit", async () => {
  const raw = await RawSocket.open(server);
  const [held, free] = [1, 0].map((window) =>
    raw.call({ method: "WatchEvents", window }, { world }),
  );
  await Promise.all([raw.next(held), raw.next(free)]);
  await server.apply(world, { message: { name: "news" } });
  await raw.next(free);
  await raw.next(raw.call({ method: "GetWorld" }, { name: world }));
  assert.ok(!raw.has(held));
  raw.socket.send(`${held} credit 1`);
  assert.match(await raw.next(held), /news/);
  raw.socket.close();
});

await test("a flood of batches is slowed and not lost, and a server that stops says so", async () => {
  const commands = { update: { entity: "a", attributes: { text: "x".repeat(200) } } };
  let answers = 0;
  const batches = Array.from({ length: 60 }, () => ({
    world,
    commands: Array(200).fill(commands) as (typeof commands)[],
  }));
  for await (const { outcome } of client.applyStream(batches))
    answers += Number(outcome.case === "applied");
  assert.equal(answers, batches.length);

  const raw = await RawSocket.open(server);
  const events = raw.call({ method: "WatchEvents" }, { world });
  await raw.next(events);
  await Promise.all([server.stop(), once(raw.socket, "close")]);
  assert.match(await raw.next(events), /^end .*"unavailable"/);
});

await test("it works over TLS, and drops a socket that is idle or answers no ping", async () => {
  const [cert, key] = ["cert", "key"].map((name) => `build/js-tests/socket-${name}.pem`);
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"];
  const curve = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"];
  execFileSync(
    "openssl",
    ["req", "-x509", "-nodes", ...curve, ...subject, "-out", cert, "-keyout", key],
    { stdio: "ignore" },
  );
  const timeouts = ["--http-idle-seconds", "2", "--http-body-seconds", "3"];
  const secure = await TestServer.start(["--tls-cert", cert, "--tls-key", key, ...timeouts]);
  const ca = readFileSync(cert);

  const idle = await RawSocket.open(secure, { ca });
  assert.equal(
    await idle.outcome(idle.call({ method: "CreateWorld", token: "" }, { name: world })),
    "OK",
  );
  const [alive, mute] = await Promise.all(
    [true, false].map((autoPong) => RawSocket.open(secure, { ca, autoPong })),
  );
  for (const raw of [alive, mute])
    await raw.next(raw.call({ method: "WatchEvents", token: "" }, { world }));
  await eventually(() =>
    assert.ok([idle, mute].every(({ socket }) => socket.readyState === WebSocket.CLOSED)),
  );
  assert.equal(await alive.outcome(alive.call({ method: "ListModels", token: "" }, {})), "OK");
  await secure.stop();
});
