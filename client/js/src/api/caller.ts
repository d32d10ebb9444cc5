// Chooses a channel for each call, and tries it again where that is safe.

import {
  clone,
  create,
  type DescMessage,
  type DescMethod,
  getOption,
  isMessage,
  type Message,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";

import { MomentSchema } from "#proto/history_pb";
import { method_rules, MethodRules_Retry } from "#proto/method_pb";
import { PictureSchema, SnapshotRequestSchema } from "#proto/render_pb";
import { ApplyRequestSchema, EventBatchSchema, WatchEventsRequestSchema } from "#proto/world_pb";
import { type Channel, takesStream } from "./channel.js";
import { isError, OrreryError } from "./errors.js";
import { HttpChannel } from "./http_channel.js";
import { pause, steadySeconds } from "./pacing.js";
import { toMessage } from "./short_forms.js";
import { SocketChannel } from "./socket_channel.js";

const RETRY_MS = { first: 100, slowest: 2000 };
const MAX_RENEWALS = 5;
/** Of the 128 that the server allows. Further calls go over HTTP. */
const MAX_SOCKET_CALLS = 100;
/** Larger requests, and the answers of these methods, would hold up the updates behind them. */
const MAX_INPUT_BYTES = 32 << 10;
const BULK_METHODS = ["DownloadModel", "ExportWorld", "Snapshot", "ListEntities", "Query"];

export interface ClientOptions {
  token?: string;
  /** Asked for another token when the server refuses the present one. Undefined gives up. */
  renewToken?: (refusal: OrreryError) => Promise<string | undefined>;
  /** How long a call that is safe to repeat waits for a server that is away; 30 if absent. */
  retrySeconds?: number;
  /** With false, every call is an HTTP request. */
  webSocket?: boolean;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** For each try. */
  timeoutMs?: number;
}

export type Requests<Input> = Iterable<Input> | AsyncIterable<Input>;

type Method<Output extends DescMessage> = DescMethod & { output: Output };

/** Waits and returns if an error is worth another try, and otherwise throws it. */
type Recovery = (error: unknown, token: string) => Promise<void>;

export class Caller {
  token: string;
  /** Of all Subscribe streams so far. */
  updateBytes = 0;
  private readonly http: HttpChannel;
  private socket?: SocketChannel;
  private renewal?: Promise<string | undefined>;
  /** Until a server has answered, nothing waits for one, so that a wrong address shows at once. */
  private answered = false;

  constructor(
    readonly url: URL,
    private readonly options: ClientOptions,
  ) {
    this.token = options.token ?? "";
    this.http = new HttpChannel(url);
  }

  get hasSocket(): boolean {
    return this.socket?.state === "open";
  }

  dropSocket(): void {
    this.socket?.close();
  }

  /** For a method that answers once. */
  async call<Output extends DescMessage>(
    method: Method<Output>,
    input: unknown,
    options: CallOptions,
  ): Promise<MessageShape<Output>> {
    let last: MessageShape<Output> | undefined;
    for await (const answer of this.stream(method, input, options)) last = answer;
    if (!last) throw new OrreryError(Code.Internal, "NO_ANSWER", "the server sent no answer");
    return last;
  }

  async *stream<Output extends DescMessage>(
    method: Method<Output>,
    input: unknown,
    { signal, timeoutMs }: CallOptions,
  ): AsyncGenerator<MessageShape<Output>, void> {
    let request = takesStream(method)
      ? toMessages(method.input, input as Requests<unknown>)
      : withRequestId(toMessage(method.input, input));
    const isSafe = getOption(method, method_rules).retry === MethodRules_Retry.SAFE;
    const onBytes =
      method.name === "Subscribe" ? (count: number) => (this.updateBytes += count) : undefined;
    let recover = this.recovery(isSafe, signal);
    for (let last: Message | undefined; ;) {
      const { token } = this;
      const channel = await this.channelFor(method, request);
      try {
        for await (last of channel.call(method, request, { signal, timeoutMs, token, onBytes })) {
          this.answered = true;
          recover = this.recovery(isSafe, signal);
          yield last as MessageShape<Output>;
        }
        return;
      } catch (error) {
        const next =
          isMessage(request) && (last ? resumingRequest(method, request, last) : request);
        if (!next) throw error;
        request = next;
        await recover(error, token);
      }
    }
  }

  /** The items of every page of a list. */
  async allPages<Item>(method: DescMethod, input: unknown, options: CallOptions): Promise<Item[]> {
    const list =
      method.output.fields.find(({ fieldKind }) => fieldKind === "list")?.localName ?? "";
    const request = { pageToken: "", ...toMessage(method.input, input) };
    const pages: Item[][] = [];
    do {
      const page: Record<string, unknown> = await this.call(method, request, options);
      pages.push(page[list] as Item[]);
      request.pageToken = page.nextPageToken as string;
    } while (request.pageToken);
    return pages.flat();
  }

  /** Runs `attempt` again after a new token and, if that is safe, while the server is away. */
  async retrying<Result>(
    isSafe: boolean,
    attempt: (token: string) => Promise<Result>,
    signal?: AbortSignal,
  ): Promise<Result> {
    for (const recover = this.recovery(isSafe, signal); ;) {
      const { token } = this;
      try {
        return await attempt(token);
      } catch (error) {
        await recover(error, token);
      }
    }
  }

  private recovery(isSafe: boolean, signal: AbortSignal | undefined): Recovery {
    let deadline: number | undefined;
    let delay = RETRY_MS.first;
    let renewals = 0;
    return async (error, token) => {
      if (signal?.aborted) throw error;
      if (isError(error, Code.Unauthenticated)) {
        if (renewals++ < MAX_RENEWALS && (await this.renew(error, token))) return;
        throw error;
      }
      deadline ??= steadySeconds() + (this.options.retrySeconds ?? 30);
      if (!isSafe || !this.isAway(error) || steadySeconds() >= deadline) throw error;
      await pause(delay, signal);
      delay = Math.min(2 * delay, RETRY_MS.slowest);
    };
  }

  private isAway(error: unknown): boolean {
    if (!isError(error, Code.Unavailable, Code.Canceled)) return false;
    return error.reason === "SERVER_UNREACHABLE" ? this.answered : error.reason !== "NO_RENDERER";
  }

  /** Whether there is now another token than `refused`. Calls that fail together ask once. */
  private async renew(refusal: OrreryError, refused: string): Promise<boolean> {
    if (this.token === refused) {
      this.renewal ??= this.options.renewToken?.(refusal).finally(() => (this.renewal = undefined));
      this.token = (await this.renewal) ?? this.token;
    }
    return this.token !== refused;
  }

  /** Streams open the socket, and a session's input joins them on it. */
  private async channelFor(
    method: DescMethod,
    request: Message | AsyncIterable<Message>,
  ): Promise<Channel> {
    if (this.options.webSocket === false || BULK_METHODS.includes(method.name)) return this.http;
    if (method.methodKind === "unary") {
      const isInput = this.hasSocket && isMessage(request) && isSessionInput(method, request);
      if (!isInput) return this.http;
    } else if (!this.socket || this.socket.state === "closed") {
      this.socket = new SocketChannel(this.url);
    }
    const { socket } = this;
    await socket?.settled;
    return socket?.state === "open" && socket.callCount < MAX_SOCKET_CALLS ? socket : this.http;
  }
}

function isSessionInput(method: DescMethod, request: Message): boolean {
  const hasSession = "session" in request && request.session !== "";
  return hasSession && toBinary(method.input, request).length <= MAX_INPUT_BYTES;
}

async function* toMessages(type: DescMessage, inputs: Requests<unknown>): AsyncIterable<Message> {
  for await (const input of inputs) yield toMessage(type, input);
}

/** Makes a batch safe to send again. */
function withRequestId(request: Message): Message {
  if (!isMessage(request, ApplyRequestSchema) || request.requestId) return request;
  const requestId = Array.from({ length: 3 }, () => Math.random().toString(36).slice(2)).join("");
  return Object.assign({}, request, { requestId });
}

/** The request that resumes a broken stream after its answer `last`, if the method has one. */
function resumingRequest(method: DescMethod, request: Message, last: Message): Message | undefined {
  if (method.methodKind === "unary") return request;
  if (isMessage(request, SnapshotRequestSchema) && isMessage(last, PictureSchema)) {
    const at = request.at && create(MomentSchema, { time: last.time });
    return Object.assign(clone(SnapshotRequestSchema, request), { at });
  }
  if (isMessage(request, WatchEventsRequestSchema) && isMessage(last, EventBatchSchema)) {
    const position = { after: last.lastNumber, incarnation: last.incarnation };
    return Object.assign(clone(WatchEventsRequestSchema, request), position);
  }
  return undefined;
}
