// Many calls on one WebSocket: see docs/websocket.md.

import { type DescMethod, fromBinary, isMessage, type Message, toBinary } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";

import { type Channel, type ChannelOptions, takesStream } from "./channel.js";
import { cancelled, errorInBody, OrreryError, unreachable } from "./errors.js";
import { Mailbox, pause } from "./pacing.js";

const OPEN_TIMEOUT_MS = 4000;
/** How many answers may wait for a slow reader. Pictures are large, and soon out of date. */
const WINDOW = { pictures: 4, other: 128 };
/** A stream of requests waits while so much is unsent. */
const MAX_UNSENT_BYTES = 256 << 10;
const UNSENT_POLL_MS = 5;
const SPACE = 32;

/** An answer, the end of the answers, or why there are no more. */
type Delivery = Uint8Array | "end" | Error;

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** It closes when its last call ends, so that it never keeps a process alive by itself. */
export class SocketChannel implements Channel {
  state: "opening" | "open" | "closed" = "opening";
  /** Settles when it is no longer opening. */
  readonly settled: Promise<void>;
  private socket?: WebSocket;
  private readonly calls = new Map<number, Mailbox<Delivery>>();
  private lastCall = 0;

  constructor(base: URL) {
    const url = new URL("v1/socket", base);
    url.protocol = url.protocol.replace("http", "ws");
    this.settled = this.connect(url).catch(() => this.close());
  }

  get callCount(): number {
    return this.calls.size;
  }

  async *call(
    method: DescMethod,
    requests: Message | AsyncIterable<Message>,
    { token, signal, timeoutMs, onBytes }: ChannelOptions,
  ): AsyncGenerator<Message, void> {
    if (signal?.aborted) throw cancelled();
    if (this.state !== "open") throw unreachable();
    const call = ++this.lastCall;
    const answers = new Mailbox<Delivery>();
    this.calls.set(call, answers);
    const cancel = () => this.cancel(call, cancelled());
    signal?.addEventListener("abort", cancel);
    const late = new OrreryError(
      Code.DeadlineExceeded,
      "",
      `no answer came in ${timeoutMs ?? 0} ms`,
    );
    const timer = timeoutMs ? setTimeout(() => this.cancel(call, late), timeoutMs) : undefined;

    const window = windowFor(method);
    const opening = { method: method.name, token, timeoutMs, window };
    this.send(call, "open", encoder.encode(JSON.stringify(opening)));
    this.sendRequests(call, method, requests).catch((error: unknown) =>
      this.cancel(call, error as Error),
    );
    try {
      for (let count = 1; ; count++) {
        const answer = await answers.take();
        if (signal?.aborted) throw cancelled();
        if (answer === "end") return;
        if (!(answer instanceof Uint8Array)) throw answer;
        onBytes?.(answer.length);
        yield fromBinary(method.output, answer);
        if (window && count % (window / 2) === 0) this.send(call, `credit ${window / 2}`);
      }
    } finally {
      signal?.removeEventListener("abort", cancel);
      clearTimeout(timer);
      cancel();
    }
  }

  /** Its calls fail as if the connection had broken. */
  close(): void {
    this.state = "closed";
    // Node's ws would wait half a minute for a silent server to answer the closing handshake.
    const socket = this.socket as (WebSocket & { terminate?: () => void }) | undefined;
    if (socket?.terminate && this.calls.size > 0) socket.terminate();
    else socket?.close();
    for (const answers of this.calls.values()) answers.put(unreachable());
    this.calls.clear();
  }

  private async connect(url: URL): Promise<void> {
    const socket = (this.socket = new (await socketClass())(url));
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => this.receive(new Uint8Array(data));
    const opened = new AbortController();
    socket.onopen = () => opened.abort();
    socket.onclose = socket.onerror = () => {
      opened.abort();
      if (this.state === "open") this.close();
    };
    await pause(OPEN_TIMEOUT_MS, opened.signal);
    if (this.state === "closed" || socket.readyState !== socket.OPEN) return this.close();
    this.state = "open";
    this.closeIfUnused();
  }

  private async sendRequests(
    call: number,
    method: DescMethod,
    requests: Message | AsyncIterable<Message>,
  ) {
    if (isMessage(requests)) return this.send(call, "data", toBinary(method.input, requests));
    for await (const request of requests) {
      this.send(call, "data", toBinary(method.input, request));
      while (this.calls.has(call) && (this.socket?.bufferedAmount ?? 0) > MAX_UNSENT_BYTES) {
        await pause(UNSENT_POLL_MS);
      }
      if (!this.calls.has(call)) return;
    }
    this.send(call, "end");
  }

  private send(call: number, verb: string, payload: Uint8Array = new Uint8Array()): void {
    if (!this.calls.has(call)) return;
    const head = encoder.encode(payload.length > 0 ? `${call} ${verb} ` : `${call} ${verb}`);
    const frame = new Uint8Array(head.length + payload.length);
    frame.set(head);
    frame.set(payload, head.length);
    this.socket?.send(frame);
  }

  private receive(frame: Uint8Array): void {
    const verbEnd = frame.indexOf(SPACE, frame.indexOf(SPACE) + 1);
    const headBytes = verbEnd < 0 ? frame.length : verbEnd;
    const [call, verb] = decoder.decode(frame.subarray(0, headBytes)).split(" ");
    const payload = frame.subarray(headBytes + 1);
    const answers = this.calls.get(Number(call));
    if (verb === "data") return answers?.put(payload);
    answers?.put(payload.length > 0 ? errorInBody(decoder.decode(payload)) : "end");
    this.calls.delete(Number(call));
    this.closeIfUnused();
  }

  private cancel(call: number, cause: Error): void {
    if (!this.calls.has(call)) return;
    this.send(call, "cancel");
    this.calls.get(call)?.replace(cause);
    this.calls.delete(call);
    this.closeIfUnused();
  }

  /** A call that follows at once still finds it open. */
  private closeIfUnused(): void {
    if (this.calls.size > 0) return;
    setTimeout(() => {
      if (this.calls.size === 0) this.close();
    });
  }
}

function windowFor(method: DescMethod): number {
  if (method.methodKind === "unary" || takesStream(method)) return 0;
  return method.output.name === "Picture" ? WINDOW.pictures : WINDOW.other;
}

/** Node has none of its own before version 22. */
async function socketClass(): Promise<typeof WebSocket> {
  if (typeof WebSocket !== "undefined") return WebSocket;
  return (await import("ws")).default as unknown as typeof WebSocket;
}
