// A request for each call, by the Connect protocol.

import {
  type DescMethod,
  type DescMethodStreaming,
  type DescMethodUnary,
  isMessage,
  type Message,
} from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { createAsyncIterable } from "@connectrpc/connect/protocol";
import { createConnectTransport } from "@connectrpc/connect-web";

import { authorization, type Channel, type ChannelOptions } from "./channel.js";
import { OrreryError, transportError } from "./errors.js";

export class HttpChannel implements Channel {
  constructor(private readonly base: URL) {}

  async *call(
    method: DescMethod,
    request: Message | AsyncIterable<Message>,
    { token, signal, timeoutMs, onBytes }: ChannelOptions,
  ): AsyncGenerator<Message, void> {
    if (!isMessage(request)) {
      const message = `${method.name} takes a stream, which needs a WebSocket, and none could be opened`;
      throw new OrreryError(Code.Unavailable, "NEEDS_WEBSOCKET", message);
    }
    const transport = createConnectTransport({
      baseUrl: this.base.href,
      useBinaryFormat: true,
      fetch: async (url, init) => {
        // CloseSession has to outlive a page that is closing.
        const response = await fetch(url, { ...init, keepalive: method.name === "CloseSession" });
        return onBytes ? counted(response, onBytes) : response;
      },
    });
    // Leaving the loop over Connect's answers does not end its call.
    const call = new AbortController();
    const cancel = () => call.abort();
    signal?.addEventListener("abort", cancel);
    const settings = [call.signal, timeoutMs, authorization(token)] as const;
    try {
      signal?.throwIfAborted();
      if (method.methodKind === "unary") {
        yield (await transport.unary(method as DescMethodUnary, ...settings, request)).message;
      } else {
        const requests = createAsyncIterable([request]);
        yield* (await transport.stream(method as DescMethodStreaming, ...settings, requests))
          .message;
      }
    } catch (error) {
      throw transportError(error, signal);
    } finally {
      signal?.removeEventListener("abort", cancel);
      cancel();
    }
  }
}

function counted(response: Response, onBytes: (count: number) => void): Response {
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform: (chunk, output) => {
      onBytes(chunk.length);
      output.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(counter), response);
}
