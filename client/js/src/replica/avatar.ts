// A session's own avatar, which moves as soon as it is steered.

import type { JsonObject, MessageInitShape } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { Quaternion, Vector3, type Vector3Like } from "three";

import type { CommandSchema } from "#proto/command_pb";
import type { SessionUpdate } from "#proto/session_pb";
import type { ApplyResponse } from "#proto/world_pb";
import { isError } from "../api/errors";
import { toVector, toWire } from "../api/geometry";
import { oneAtATime, pause, Queue } from "../api/pacing";
import { AvatarPredictor } from "./avatar_predictor";
import type { Mirror, SeenEntity } from "./mirror";

const RETRY_MS = 100;
const TEMPORARY = [Code.Unavailable, Code.DeadlineExceeded, Code.ResourceExhausted];

export type Command = MessageInitShape<typeof CommandSchema>;

interface HeldSteer {
  velocity: Vector3;
  /** The predictor's. */
  number: number;
}

const position = new Vector3();
const rotation = new Quaternion();
const seconds = () => performance.now() / 1000;

export class Avatar {
  /** Empty until the first update. */
  name = "";
  /** Whether a backend has despawned it. The session goes on without one. */
  despawned = false;
  /** Called when the server refuses a steer. */
  onRefused?: (error: unknown) => void;
  private id = 0n;
  private readonly predictor = new AvatarPredictor();
  /** The latest steer, while that is meant to hold. */
  private held?: HeldSteer;
  /** Calls may overtake each other, and a late stop would undo the walk that followed it. */
  private readonly calls = new Queue();

  constructor(
    private readonly mirror: Mirror,
    private readonly applyInSession: (commands: Command[]) => Promise<ApplyResponse>,
  ) {}

  /** Undefined while it is not in view. */
  get entity(): SeenEntity | undefined {
    return this.mirror.entities.get(this.id);
  }

  /** From the rules of the token, in metres a second. */
  get maxSpeed(): number {
    return this.predictor.maxSpeed;
  }

  /** Walks on the ground until the next. Only changes are sent, so call it in every frame. */
  steer(velocity: Vector3Like): void {
    if (!this.held?.velocity.equals(velocity)) this.hold(toVector(velocity));
  }

  /** Finds its way to a place on the ground. */
  navigate(goal: Vector3Like, speed?: number): Promise<ApplyResponse> {
    const value = { entity: this.name, position: toWire(goal), speed };
    return this.apply({ kind: { case: "navigate", value } });
  }

  /** Sends input to the backend. */
  send(name: string, data?: JsonObject): Promise<ApplyResponse> {
    return this.apply({ kind: { case: "message", value: { name, data } } });
  }

  /** Any commands that a session may send. The answer's `cuts` tell what a token's rules cut. */
  apply(...commands: Command[]): Promise<ApplyResponse> {
    if (commands.some(moves)) this.held = undefined;
    return this.calls.run(() => this.applyInSession(commands));
  }

  /** Where to draw it: ahead of the server by the steers that are on their way. */
  positionAt(now: number): Vector3 | undefined {
    return this.entity && this.predictor.positionAt(now);
  }

  /** Makes `placeAt` give that place for the avatar and all that it holds. Call it in every frame. */
  predict(now: number): void {
    const { entity, mirror } = this;
    const predicted = this.positionAt(now);
    entity?.trail.read(mirror.timeAt(now), position, rotation);
    const offset = predicted?.sub(position);
    for (const seen of mirror.entities.values()) {
      let holder: SeenEntity | undefined = seen;
      while (holder && holder !== entity) holder = mirror.entities.get(holder.entity.parentId);
      seen.offset = holder && offset;
    }
  }

  /** For the Session, whose mirror has just applied `update`. */
  take(update: SessionUpdate, now: number): void {
    const { predictor } = this;
    predictor.pace = update.pace ?? predictor.pace;
    if (update.session) {
      [this.name, this.id, this.despawned] = [update.avatar, update.avatarId, false];
      predictor.tickHz = update.tickHz;
      predictor.maxSpeed = update.maxSpeed ?? Infinity;
      // The server stops an avatar whose stream breaks.
      if (this.held) this.hold(this.held.velocity);
    }
    if (update.avatarDespawned) this.despawned = true;
    if (!this.entity) return;
    this.entity.trail.read(Infinity, position, rotation);
    predictor.observe(position, update.time, now);
  }

  /** For the Session, when it closes. */
  release(): void {
    this.held = undefined;
  }

  private hold(velocity: Vector3): void {
    this.held = { velocity, number: this.predictor.steer(velocity, seconds()) };
    if (this.name) this.sendSteer(this.held);
  }

  private readonly sendSteer: (steer: HeldSteer) => void = oneAtATime(
    async (steer: HeldSteer) => {
      const value = { entity: this.name, velocity: toWire(steer.velocity) };
      const send = async () =>
        this.held && this.applyInSession([{ kind: { case: "steer", value } }]);
      try {
        const answer = await this.calls.run(send);
        if (answer) this.predictor.confirm(steer.number, answer.time, seconds());
        else this.predictor.reject(steer.number);
      } catch (error) {
        if (!isError(error, ...TEMPORARY)) {
          this.predictor.reject(steer.number);
          throw error;
        }
        await pause(RETRY_MS);
        // A lost stop would leave the avatar walking.
        this.sendSteer(this.held ?? steer);
      }
    },
    (error) => this.onRefused?.(error),
  );
}

function moves({ kind }: Command): boolean {
  if (kind?.case === "setTransform") return kind.value.transform?.position !== undefined;
  return ["navigate", "steer", "moveTo", "setMotions"].includes(kind?.case ?? "");
}
