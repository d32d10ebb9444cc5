// A subscription to one world, which resumes by itself whenever its stream breaks.

import type { MessageInitShape } from "@bufbuild/protobuf";
import { Vector3 } from "three";

import type { AnimationSchema } from "#proto/animation_pb";
import type { SpawnSchema } from "#proto/command_pb";
import type { Event } from "#proto/entity_pb";
import type { MomentSchema } from "#proto/history_pb";
import { Encoding, Feature, type SessionUpdate, type ViewSchema } from "#proto/session_pb";
import { describe } from "../api/errors";
import { toWire } from "../api/geometry";
import { oneAtATime, pause } from "../api/pacing";
import type { Server } from "../api/server";
import { Avatar } from "./avatar";
import { Mirror, SLOWEST_RATE_HZ } from "./mirror";

const MAX_UNACKNOWLEDGED = 30;
const ACKNOWLEDGE_EVERY = 6n;
const FIRST_RETRY_MS = 250;
const SLOWEST_RETRY_MS = 4000;
/** The share of its radius that the view's centre may stray before the server is told. */
const VIEW_TOLERANCE = 0.01;
/** Metres within which entities move at the full rate. */
const NEAR = 30;

export type Animation = Omit<MessageInitShape<typeof AnimationSchema>, "$typeName" | "$unknown">;

/** A world time, `{ secondsAgo }`, `{ utc }` or `{ revision }`. */
export type At = number | Omit<MessageInitShape<typeof MomentSchema>, "$typeName" | "$unknown">;

export interface View {
  center: Vector3;
  radius: number;
  /** The name of an entity to keep in view wherever it goes, or empty. */
  keep: string;
}

/** Errors of these calls mean that the stream is ending too, and that is reported. */
const ignore = () => undefined;

export class Session {
  readonly mirror = new Mirror();
  /** Empty until the first update. */
  secret = "";
  /** Whether the stream has delivered something, and has not broken since. */
  connected = false;
  /** Why the stream broke, until it is back. */
  error = "";
  /** Called with each event of what the session sees, and each message for it. */
  onEvent?: (event: Event) => void;
  /** Undefined unless `join` was called. */
  avatar?: Avatar;
  private avatarSpawn?: MessageInitShape<typeof SpawnSchema>;
  /** The pace that a replay is asked to have. `mirror.clock.pace` is the one that it has. */
  replayPace = 1;
  /** Where the next stream starts to replay, unless it follows the present. */
  private replayFrom?: At;
  private view: View;
  private stream?: AbortController;
  private lastEvent?: bigint;

  constructor(
    private readonly server: Server,
    readonly world: string,
    view: View,
  ) {
    this.view = { ...view, center: view.center.clone() };
  }

  /** Starts the session with an avatar. The rules of a player's token may replace `spawn`. */
  join(spawn: MessageInitShape<typeof SpawnSchema> = {}): Avatar {
    if (this.stream ?? this.secret) throw new Error("a session gets its avatar before it starts");
    this.avatarSpawn = spawn;
    this.avatar = new Avatar(this.mirror, async (commands) => {
      // Without a session, an admin's commands would be applied as the backend's.
      if (!this.secret) throw new Error("the session has had no update yet");
      return this.server.worlds.apply({ ...this.identity, commands });
    });
    this.start();
    return this.avatar;
  }

  /** With `at`, it replays the world's history from there. */
  start(at?: At, pace = this.replayPace): void {
    if (this.stream) return;
    this.replayFrom = at ?? this.replayFrom;
    this.replayPace = pace;
    this.stream = new AbortController();
    void this.keepSubscribed(this.stream.signal);
  }

  /** The server keeps the session for a while, and `start` resumes it. */
  suspend(): void {
    this.stream?.abort();
    this.stream = undefined;
    this.connected = false;
  }

  close(): void {
    this.suspend();
    this.avatar?.release();
    if (!this.secret) return;
    const target = { case: "session", value: this.secret } as const;
    this.server.sessions.closeSession({ world: this.world, target }).catch(ignore);
  }

  setView({ center, radius, keep }: View): void {
    const { view } = this;
    const strayed = center.distanceTo(view.center) > VIEW_TOLERANCE * radius;
    if (!strayed && radius === view.radius && keep === view.keep) return;
    this.view = { center: center.clone(), radius, keep };
    if (this.connected) this.sendView(this.view);
  }

  /** Changes an entity's animation for this session alone, or gives it back to the world. */
  async animate(entity: string, change: Animation | "release"): Promise<void> {
    const what = change === "release" ? { release: true } : { animation: change };
    await this.server.sessions.animatePrivately({ ...this.identity, entity, ...what });
  }

  /** Replays from `at`. Each of these three gives the sequence of the first update that goes by it. */
  seek(at: At, pace = this.replayPace): Promise<bigint> {
    return this.replay(pace, at);
  }

  /** Seconds of world time in a second; 0 pauses. A live session starts to replay from now. */
  setPace(pace: number): Promise<bigint> {
    return this.replay(pace);
  }

  async goLive(): Promise<bigint> {
    const { sequence } = await this.server.sessions.controlReplay({ ...this.identity, live: true });
    this.replayFrom = undefined;
    this.replayPace = 1;
    return sequence;
  }

  private async replay(pace: number, at?: At): Promise<bigint> {
    const request = { ...this.identity, at: toMoment(at), pace };
    const { sequence, time } = await this.server.sessions.controlReplay(request);
    this.replayFrom = time;
    this.replayPace = pace;
    return sequence;
  }

  private get identity() {
    return { world: this.world, session: this.secret };
  }

  private async keepSubscribed(signal: AbortSignal): Promise<void> {
    for (let delay = FIRST_RETRY_MS; ;) {
      const error = await this.subscribe(signal).then(() => "the stream has ended", describe);
      if (signal.aborted) return;
      delay = this.connected ? FIRST_RETRY_MS : Math.min(2 * delay, SLOWEST_RETRY_MS);
      this.connected = false;
      this.error = error;
      await pause(delay, signal);
    }
  }

  private async subscribe(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const { view } = this;
    const request = {
      ...this.identity,
      view: toMessage(view),
      avatar: this.avatarSpawn,
      afterEvent: this.lastEvent,
      encoding: Encoding.COMPACT,
      features: [Feature.PARTIAL_CHANGES, Feature.QUIET_TICKS, Feature.EXTENDED_CONTROLLERS],
      at: toMoment(this.replayFrom),
      pace: this.replayFrom === undefined ? undefined : this.replayPace,
      markers: false,
      resumable: true,
      maxUnacknowledged: MAX_UNACKNOWLEDGED,
    };
    // Leaving the loop does not end the call.
    const call = new AbortController();
    const cancel = () => call.abort();
    signal.addEventListener("abort", cancel);
    try {
      for await (const update of this.server.sessions.subscribe(request, call)) {
        if (signal.aborted) return;
        this.take(update);
        if (update.session && this.view !== view) this.sendView(this.view);
      }
    } finally {
      signal.removeEventListener("abort", cancel);
      cancel();
    }
  }

  private take(update: SessionUpdate): void {
    this.secret = update.session || this.secret;
    this.connected = true;
    this.error = "";
    this.replayFrom = update.replay ? update.time : undefined;
    const now = performance.now() / 1000;
    this.mirror.apply(update, now);
    this.avatar?.take(update, now);
    this.lastEvent = update.lastEvent;
    for (const event of update.events) this.onEvent?.(event);
    if (update.sequence % ACKNOWLEDGE_EVERY === 0n) this.acknowledge(update.sequence);
  }

  // A browser cannot stream a call's requests, so it does not use AcknowledgeStream.
  private readonly acknowledge = oneAtATime(
    (sequence: bigint) => this.server.sessions.acknowledge({ ...this.identity, sequence }),
    ignore,
  );

  private readonly sendView = oneAtATime(
    (view: View) => this.server.sessions.updateView({ ...this.identity, view: toMessage(view) }),
    ignore,
  );
}

function toMoment(at: At | undefined) {
  return typeof at === "number" ? { time: at } : at;
}

function toMessage({ center, radius, keep }: View): MessageInitShape<typeof ViewSchema> {
  return {
    region: { shape: { case: "sphere", value: { center: toWire(center), radius } } },
    margin: radius / 50,
    include: keep ? [keep] : [],
    rings: [
      { distance: 0, rateHz: 30 },
      { distance: NEAR, rateHz: SLOWEST_RATE_HZ },
    ],
  };
}
