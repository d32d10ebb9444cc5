// A subscription to one world, which resumes by itself whenever its stream breaks.

import { clone, create } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";

import { TransformSchema } from "#proto/geometry_pb";
import { MomentSchema } from "#proto/history_pb";
import {
  AnimatePrivatelyRequestSchema,
  Encoding,
  Feature,
  type SessionUpdate,
  type SubscribeRequest,
  SubscribeRequestSchema,
  type View,
  ViewSchema,
} from "#proto/session_pb";
import type {
  AnimatePrivatelyRequestInput,
  MomentInput,
  SubscribeRequestInput,
  ViewInput,
} from "../../generated/calls.js";
import type { Client } from "../api/client.js";
import { cancelled, isError, isTemporary, OrreryError, unreachable } from "../api/errors.js";
import { pause, Queue } from "../api/pacing.js";
import { toMessage } from "../api/short_forms.js";
import { Acknowledger } from "./acknowledger.js";
import { Avatar } from "./avatar.js";
import { Mirror } from "./mirror.js";
import { RigCache } from "./rig_cache.js";

const MAX_UNACKNOWLEDGED = 30;
const RETRY_MS = { first: 250, slowest: 4000 };
/** The server then sends something at least every two of these. */
const HEARTBEAT_SECONDS = 1;
/** After so many heartbeats' time without an update, a stream is stalled, and then broken. */
const SILENCE = { stalled: 3, broken: 8 };
const PAGE_EVENTS = ["pagehide", "pageshow"];

export type ReplicaState =
  | "connecting"
  | "live"
  /** The stream is open, but the server has sent nothing for too long. */
  | "stalled"
  | "reconnecting"
  | "suspended"
  /** For good: by `close`, or else for the reason in `error`. */
  | "closed";

export interface ReplicaOptions {
  /** With false, a model's rig is downloaded only once a pose or a socket has needed it. */
  downloadRigs?: boolean;
  /** With false, any error closes a replica that has not been ready yet. */
  waitForServer?: boolean;
}

/** A mirror with a connection. `Client.subscribe` makes one, and waits until it is `ready`. */
export class Replica extends Mirror {
  state: ReplicaState = "connecting";
  /** Why it is reconnecting, or has closed by itself. */
  error?: OrreryError;
  /** Resolves when the whole view has come, with its rigs. Rejects if the replica closes first. */
  readonly ready: Promise<void>;
  /** Its `entity` is undefined if the session has none. */
  readonly avatar: Avatar;
  /** The pace that a replay is asked to have. `clock.pace` is the one that it has. */
  replayPace: number;
  /** What the next stream starts with. */
  private readonly request: SubscribeRequest;
  private readonly rigs: RigCache;
  private readonly viewChanges = new Queue();
  private connection?: AbortController;
  private pending?: { resolve: () => void; reject: (error: unknown) => void };
  /** It grows while streams break before their first update, which may just be a large one. */
  private silenceLimit = SILENCE.broken;

  constructor(
    readonly client: Client,
    request: SubscribeRequestInput,
    private readonly options: ReplicaOptions = {},
  ) {
    super();
    this.request = withDefaults(toMessage(SubscribeRequestSchema, request));
    this.replayPace = this.request.pace ?? 1;
    this.ringSeconds = ringSecondsOf(this.request.view);
    this.rigs = new RigCache(client);
    this.rigOf = (entity) => this.rigs.get(entity);
    this.avatar = new Avatar(this);
    this.onApplied = (update, now) => this.avatar.observe(update, now);
    if (options.downloadRigs !== false) {
      this.on("enter", this.rigOf);
      this.on("change", this.rigOf);
    }
    this.ready = new Promise((resolve, reject) => (this.pending = { resolve, reject }));
    this.ready.catch(() => undefined);
    if (typeof window !== "undefined") {
      for (const name of PAGE_EVENTS) addEventListener(name, this.followPage);
    }
    this.connect();
  }

  get world(): string {
    return this.request.world;
  }

  /** The secret that calls take as `session`. Empty until the first update. */
  get session(): string {
    return this.request.session;
  }

  /** Whether a stream has delivered something, and has not broken since. */
  get connected(): boolean {
    return this.state === "live" || this.state === "stalled";
  }

  /** Lets go of the stream. The server keeps the session for a while, and `resume` takes it up. */
  suspend(): void {
    if (this.state !== "closed") this.disconnect("suspended");
  }

  resume(): void {
    if (this.state === "suspended") this.connect();
  }

  /** Ends the session, with its avatar. It resolves when the server knows, and never rejects. */
  async close(): Promise<void> {
    if (this.state === "closed") return;
    this.end();
    await this.closeSession();
  }

  /** Of several that wait, only the newest is sent. A view that the server refuses is not kept. */
  async updateView(input: ViewInput): Promise<void> {
    const { request } = this;
    const [before, view] = [request.view, toMessage(ViewSchema, input)];
    request.view = view;
    try {
      await this.sendView();
    } catch (error) {
      if (request.view === view) request.view = before;
      throw error;
    }
  }

  /** Changes an entity's controller for this session alone, or with `release` gives it back. */
  async animatePrivately(change: AnimatePrivatelyRequestInput): Promise<bigint> {
    const request = { ...toMessage(AnimatePrivatelyRequestSchema, change), ...this.identity };
    return (await this.client.animatePrivately(request)).sequence;
  }

  /** Replays from `at`. These three return the sequence of the first update that shows the change. */
  seek(at: MomentInput, pace = this.replayPace): Promise<bigint> {
    return this.replay(pace, at);
  }

  /** Seconds of world time in a second; 0 pauses. A live session starts to replay from now. */
  setPace(pace: number): Promise<bigint> {
    return this.replay(pace);
  }

  async goLive(): Promise<bigint> {
    const { sequence } = await this.client.controlReplay({ ...this.identity, live: true });
    this.request.at = undefined;
    this.replayPace = 1;
    return sequence;
  }

  private async replay(pace: number, at?: MomentInput): Promise<bigint> {
    const { sequence, time } = await this.client.controlReplay({ ...this.identity, at, pace });
    this.request.at = create(MomentSchema, { time });
    this.replayPace = pace;
    return sequence;
  }

  private get identity() {
    return { world: this.world, session: this.session };
  }

  private sendView(): Promise<void> {
    const { view } = this.request;
    return this.viewChanges.run(async () => {
      while (this.connected && view === this.request.view) {
        try {
          await this.client.updateView({ ...this.identity, view });
          this.ringSeconds = ringSecondsOf(view);
          return;
        } catch (error) {
          // A session that is gone ends its stream, and the next one starts with this view.
          if (!isTemporary(error) && !isError(error, Code.NotFound)) throw error;
          await pause(RETRY_MS.first);
        }
      }
    });
  }

  private connect(): void {
    this.connection = new AbortController();
    this.setState("connecting");
    void this.keepSubscribed(this.connection.signal);
  }

  private disconnect(state: ReplicaState, error?: OrreryError): void {
    this.connection?.abort();
    this.setState(state, error);
  }

  private end(error?: OrreryError): void {
    this.avatar.release();
    this.pending?.reject(error ?? cancelled());
    if (typeof window !== "undefined") {
      for (const name of PAGE_EVENTS) removeEventListener(name, this.followPage);
    }
    this.disconnect("closed", error);
  }

  private async closeSession(): Promise<void> {
    if (!this.session) return;
    // If this fails, the session ends after its grace period.
    await this.client
      .closeSession(this.identity, { timeoutMs: RETRY_MS.slowest })
      .catch(() => undefined);
  }

  /** A page that is reloaded must not find its own avatar still standing there. */
  private readonly followPage = ({ type }: Event) => {
    if (type === "pageshow") return this.resume();
    this.suspend();
    void this.closeSession();
  };

  private setState(state: ReplicaState, error?: OrreryError): void {
    if (state === this.state && error === this.error) return;
    [this.state, this.error] = [state, error];
    this.emit("state");
  }

  private async keepSubscribed(signal: AbortSignal): Promise<void> {
    for (let delay = RETRY_MS.first; !signal.aborted;) {
      const error = await this.subscribe(signal).catch(asStreamError);
      if (signal.aborted as boolean) return;
      if (!error || !this.isWorthRetrying(error)) return this.end(error);
      delay = this.connected ? RETRY_MS.first : Math.min(2 * delay, RETRY_MS.slowest);
      this.setState("reconnecting", error);
      // The clients of a server that restarts should not all come back at one moment.
      await pause(delay * (0.5 + Math.random() / 2), signal);
    }
  }

  private isWorthRetrying(error: OrreryError): boolean {
    if (this.pending && this.options.waitForServer === false) return false;
    // The next stream asks for a new token.
    if (error.code === Code.Unauthenticated) return this.connected;
    // A server that has restarted may not have been given its worlds yet, and a session whose first
    // update was lost holds the avatar's name until its grace period ends.
    if (error.code === Code.NotFound || error.code === Code.AlreadyExists) {
      return this.session !== "" && !this.connected;
    }
    return isTemporary(error) || error.code === Code.DataLoss;
  }

  /** Runs one stream to its end. */
  private async subscribe(signal: AbortSignal): Promise<undefined> {
    const { client, request } = this;
    const { view } = request;
    const call = new AbortController();
    const cancel = () => call.abort();
    signal.addEventListener("abort", cancel);

    // Counting a timer's turns, and not time, is fair to the server when this page is what is busy.
    let silence = 0;
    const watchdog = setInterval(
      () => {
        if (++silence === SILENCE.stalled + 1 && this.connected) this.setState("stalled");
        if (silence <= this.silenceLimit) return;
        if (!this.connected) this.silenceLimit += SILENCE.stalled;
        client.dropSocket();
        cancel();
      },
      1000 * Math.max(request.heartbeatSeconds, HEARTBEAT_SECONDS),
    );
    call.signal.addEventListener("abort", () => clearInterval(watchdog));

    let acknowledger: Acknowledger | undefined;
    try {
      for await (const update of client.streamUpdates(this.nextRequest(), call)) {
        if (call.signal.aborted) throw cancelled();
        silence = 0;
        this.receive(update);
        if (!acknowledger && request.view !== view) this.sendView().catch(() => undefined);
        acknowledger ??= new Acknowledger(
          client,
          this.identity,
          request.maxUnacknowledged,
          call.signal,
        );
        acknowledger.note(update.sequence);
      }
    } catch (error) {
      throw call.signal.aborted ? unreachable() : error;
    } finally {
      signal.removeEventListener("abort", cancel);
      cancel();
    }
  }

  private nextRequest(): SubscribeRequest {
    const request = clone(SubscribeRequestSchema, this.request);
    request.pace = request.at && this.replayPace;
    const { avatar } = request;
    const seen = this.replaying ? undefined : this.avatar.entity;
    // If the session has been lost, the new avatar starts where the old one was. A parent or
    // motions would move it a second time.
    if (avatar && seen && !avatar.parent && avatar.motions.length === 0) {
      const { position, rotation } = this.transformAt(seen);
      const scale = avatar.transform?.scale;
      avatar.transform = toMessage(TransformSchema, { position, rotation, scale });
    }
    return request;
  }

  private receive(update: SessionUpdate): void {
    const { request } = this;
    request.session = update.session || request.session;
    request.at = update.replay ? create(MomentSchema, { time: update.time }) : undefined;
    this.silenceLimit = SILENCE.broken;
    this.applyUpdate(update);
    request.afterEvent = update.lastEvent;
    this.rigs.prune(this.entities);
    // A listener may have closed or suspended it.
    if (this.connection?.signal.aborted) return;
    this.setState("live");
    if (!this.pending || !update.synced) return;
    void this.rigs.settled().then(this.pending.resolve);
    this.pending = undefined;
  }
}

function withDefaults(given: SubscribeRequest): SubscribeRequest {
  const request = clone(SubscribeRequestSchema, given);
  if (request.encoding === Encoding.UNSPECIFIED) request.encoding = Encoding.COMPACT;
  request.maxUnacknowledged ||= MAX_UNACKNOWLEDGED;
  request.heartbeatSeconds ||= HEARTBEAT_SECONDS;
  request.resumable = true;
  request.features = [Feature.PARTIAL_CHANGES, Feature.QUIET_TICKS, Feature.EXTENDED_CONTROLLERS];
  return request;
}

function ringSecondsOf(view: View | undefined): number {
  return Math.max(0, ...(view?.rings ?? []).map(({ rateHz }) => 1 / rateHz));
}

/** Any other error comes from an update that could not be applied. */
function asStreamError(error: unknown): OrreryError {
  if (error instanceof OrreryError) return error;
  return new OrreryError(Code.DataLoss, "BAD_UPDATE", String(error), error);
}
