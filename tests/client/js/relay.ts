// A proxy in front of a test's own server, which can fail as networks and proxies do.

import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import { type AddressInfo, connect } from "node:net";
import type { Duplex } from "node:stream";

export class Relay {
  /** With false it refuses them, as a proxy that does not pass Upgrade on. */
  webSockets = true;
  /** The next call of this method is answered 502, and this is then cleared. */
  failNext = "";
  /** The last segment of each request's path. */
  readonly requests: string[] = [];
  private isOffline = false;
  private readonly sockets = new Set<Duplex>();
  private readonly listener = createServer((...exchange) => this.forward(...exchange));

  static async start(upstream: URL): Promise<Relay> {
    const relay = new Relay(upstream);
    await once(relay.listener.listen(0, "127.0.0.1").unref(), "listening");
    return relay;
  }

  private constructor(private readonly upstream: URL) {
    this.listener.on("upgrade", (incoming, socket) => this.tunnel(incoming, socket));
    this.listener.on("connection", (socket) => {
      if (this.isOffline) return void socket.destroy();
      this.sockets.add(socket.unref());
      socket.on("close", () => this.sockets.delete(socket));
    });
  }

  get url(): URL {
    return new URL(`http://127.0.0.1:${(this.listener.address() as AddressInfo).port}`);
  }

  /** Cuts every connection, and takes none until it is false again. */
  set offline(on: boolean) {
    this.isOffline = on;
    if (on) for (const socket of this.sockets) socket.destroy();
  }

  private forward(incoming: IncomingMessage, outgoing: ServerResponse): void {
    const { url = "/", method, headers } = incoming;
    const name = url.slice(url.lastIndexOf("/") + 1);
    this.requests.push(name);
    if (name && name === this.failNext) {
      this.failNext = "";
      return void outgoing.writeHead(502).end("<h1>Bad Gateway</h1>");
    }
    const { hostname, port } = this.upstream;
    const onward = request(
      { hostname, port, path: url, method, headers, agent: false },
      (answer) => {
        answer.on("error", () => outgoing.destroy());
        answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers));
      },
    );
    onward.on("error", () => outgoing.destroy());
    outgoing.on("close", () => onward.destroy());
    incoming.pipe(onward);
  }

  private tunnel({ url = "/", headers }: IncomingMessage, socket: Duplex): void {
    this.requests.push("socket");
    socket.on("error", () => socket.destroy());
    if (!this.webSockets) return void socket.end("HTTP/1.1 400 Bad Request\r\n\r\n");
    const onward = connect(Number(this.upstream.port), this.upstream.hostname);
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
    onward.write(`GET ${url} HTTP/1.1\r\n${lines.join("")}\r\n`);
    onward.on("error", () => socket.destroy());
    socket.on("close", () => onward.destroy());
    socket.pipe(onward).pipe(socket);
  }
}
