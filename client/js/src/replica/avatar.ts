// A session's own avatar, which moves as soon as it is steered.

import type { JsonObject } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import type { Vector3 } from "three";

import { type Command, CommandSchema } from "#proto/command_pb";
import { Vec3Schema } from "#proto/geometry_pb";
import type { SessionUpdate } from "#proto/session_pb";
import type { ApplyResponse } from "#proto/world_pb";
import type { CommandInput, Vec3Input } from "../../generated/calls.js";
import { isTemporary, OrreryError } from "../api/errors.js";
import { toVector } from "../api/geometry.js";
import { oneAtATime, pause, Queue, steadySeconds } from "../api/pacing.js";
import { toMessage } from "../api/short_forms.js";
import { AvatarPredictor } from "./avatar_predictor.js";
import type { Replica } from "./replica.js";
import type { SeenEntity } from "./seen_entity.js";

const RETRY_MS = 100;

interface HeldSteer {
  velocity: Vector3;
  /** The predictor's. */
  number: number;
}

export class Avatar {
  /** Empty until the first update, and if the session has none. */
  name = "";
  /** Whether a backend has despawned it. The session goes on without one. */
  despawned = false;
  /** Called when the server refuses a steer. */
  onSteerRefused?: (error: unknown) => void;
  private id = 0n;
  private readonly predictor = new AvatarPredictor();
  /** The latest steer, while that is meant to hold. */
  private held?: HeldSteer;
  /** Calls may overtake each other, and a late stop would undo the walk that followed it. */
  private readonly calls = new Queue();

  /** @internal */
  constructor(private readonly replica: Replica) {}

  /** Undefined while it is not in view. */
  get entity(): SeenEntity | undefined {
    return this.replica.entities.get(this.id);
  }

  /** From the rules of the token, in metres a second. */
  get maxSpeed(): number {
    return this.predictor.maxSpeed;
  }

  /** Walks on the ground until the next. Only changes are sent, so call it in every frame. */
  steer(velocity: Vec3Input): void {
    const wanted = toVector(toMessage(Vec3Schema, velocity));
    if (!this.held?.velocity.equals(wanted)) this.hold(wanted);
  }

  /** Finds its way to a place on the ground. */
  navigate(position: Vec3Input, speed?: number): Promise<ApplyResponse> {
    return this.apply({ navigate: { entity: this.name, position, speed } });
  }

  /** Sends input to the backend. */
  sendMessage(name: string, data?: JsonObject): Promise<ApplyResponse> {
    return this.apply({ message: { name, data } });
  }

  /** Any commands that a session may send. The answer's `cuts` tell what a token's rules cut. */
  async apply(...inputs: CommandInput[]): Promise<ApplyResponse> {
    const commands = inputs.map((input) => toMessage(CommandSchema, input));
    if (commands.some(moves)) this.held = undefined;
    return this.calls.run(() => this.applyInSession(commands));
  }

  /** Where to draw it: ahead of the server by the steers that are on their way. */
  positionAt(now = steadySeconds()): Vector3 | undefined {
    const { entity, replica, predictor } = this;
    // Steers act on the present, so a replay shows the avatar as it shows any other entity.
    if (replica.replaying) {
      return entity && replica.transformAt(entity, replica.displayTime(now)).position;
    }
    // In the predicted encoding a moving avatar comes as parameters, and brings no further updates.
    if (entity?.description.transform) {
      const time = replica.clock.timeAt(now);
      predictor.observe(replica.transformAt(entity, time).position, time, now);
    }
    return entity && predictor.positionAt(now);
  }

  /** Makes `Replica.place` give that place for it and all that it holds. Call it in every frame. */
  predict(now = steadySeconds()): void {
    const { entity, replica } = this;
    const predicted = this.positionAt(now);
    const shown = entity && replica.transformAt(entity, replica.displayTime(now)).position;
    replica.lead = entity && predicted && shown && { entity, offset: predicted.sub(shown) };
  }

  /**
   * For the Replica, when it closes.
   * @internal
   */
  release(): void {
    this.held = undefined;
  }

  /**
   * For the Replica, which has just applied `update`.
   * @internal
   */
  observe(update: SessionUpdate, now: number): void {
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
    const { entity } = this;
    if (!entity || entity.description.transform) return;
    predictor.observe(this.replica.transformAt(entity).position, update.time, now);
  }

  private applyInSession(commands: CommandInput[]): Promise<ApplyResponse> {
    const { client, world, session } = this.replica;
    // Without a session, an admin's commands would be applied as the backend's.
    if (session) return client.apply({ world, session, commands });
    const message = "the session has had no update yet";
    return Promise.reject(new OrreryError(Code.FailedPrecondition, "SESSION_REQUIRED", message));
  }

  private hold(velocity: Vector3): void {
    this.held = { velocity, number: this.predictor.steer(velocity, steadySeconds()) };
    if (this.name) this.sendSteer(this.held);
  }

  private readonly sendSteer: (steer: HeldSteer) => void = oneAtATime(
    async (steer: HeldSteer) => {
      const command = { steer: { entity: this.name, velocity: steer.velocity } };
      try {
        const answer = await this.calls.run(
          async () => this.held && this.applyInSession([command]),
        );
        if (answer) this.predictor.confirm(steer.number, answer.time, steadySeconds());
        else this.predictor.reject(steer.number);
      } catch (error) {
        if (!isTemporary(error)) {
          this.predictor.reject(steer.number);
          throw error;
        }
        await pause(RETRY_MS);
        // A lost stop would leave the avatar walking.
        this.sendSteer(this.held ?? steer);
      }
    },
    // A session that was lost with the stream is replaced, and the steer is then sent again.
    (error) => this.replica.connected && this.onSteerRefused?.(error),
  );
}

function moves({ kind }: Command): boolean {
  if (kind.case === "setTransform") return kind.value.transform?.position !== undefined;
  return ["navigate", "steer", "moveTo", "setMotions"].includes(kind.case ?? "");
}
