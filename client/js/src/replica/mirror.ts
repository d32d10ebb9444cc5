// What a session sees, rebuilt from its updates in any encoding: see docs/wire-format.md.

import { create } from "@bufbuild/protobuf";
import type { Vector3 } from "three";

import type { Entity, Event, Event_Message } from "#proto/entity_pb";
import { TransformSchema } from "#proto/geometry_pb";
import { type Moment, MomentSchema } from "#proto/history_pb";
import {
  Feature,
  type SessionUpdate,
  SessionUpdate_Left_Reason as LeftReason,
} from "#proto/session_pb";
import type { Locate } from "../anim/constraints.js";
import { Pose } from "../anim/pose.js";
import type { Rig } from "../anim/rig.js";
import { Emitter } from "../api/emitter.js";
import { Transform } from "../api/geometry.js";
import { steadySeconds } from "../api/pacing.js";
import { MemberList } from "./deltas.js";
import { Evaluator } from "./evaluator.js";
import { readPatches } from "./patches.js";
import { SeenEntity } from "./seen_entity.js";
import { ServerClock } from "./server_clock.js";
import type { Timing } from "./trail.js";

/** Wall seconds. The picture runs behind by the gap between two moves, and then by the jitter. */
const LEAST_GAP_SECONDS = 0.1;
const JITTER_SECONDS = 0.05;
/** Trails and earlier parameters reach back at least this many seconds of world time. */
const LEAST_HISTORY_SECONDS = 0.5;

/** They are emitted in this order, once a whole update has been applied. */
export interface ReplicaEvents {
  /** The reason is unspecified for an entity that went between two streams. */
  leave: [entity: SeenEntity, reason: LeftReason];
  enter: [entity: SeenEntity];
  /** Of anything in its description. A move is no change. */
  change: [entity: SeenEntity];
  event: [event: Event];
  /** For each event that has a message. */
  message: [message: Event_Message, event: Event];
  update: [update: SessionUpdate];
  /** A replica's `state` or `error` has changed. */
  state: [];
}

/** What one update has done. */
interface Changes {
  left: [SeenEntity, LeftReason][];
  entered: SeenEntity[];
  changed: SeenEntity[];
}

const scratch = new Transform();
const { position, rotation } = scratch;

/** It knows no transport. `now` is in seconds of `performance.now()`. */
export class Mirror extends Emitter<ReplicaEvents> {
  /** By id. */
  readonly entities = new Map<bigint, SeenEntity>();
  /**
   * Those that have just left, and are still shrinking away.
   * @internal
   */
  leaving: SeenEntity[] = [];
  /** @internal */
  readonly clock = new ServerClock();
  /**
   * How many have entered and left since the initial state was complete, and the wall time of the last.
   * @internal
   */
  readonly traffic = { entered: 0, left: 0, at: -Infinity };
  /** Whether the present stream has brought the whole view. */
  synced = false;
  /** These four are the last update's. */
  tick = 0n;
  time = 0;
  revision = 0n;
  replaying = false;
  /**
   * Counts the updates that changed what there is to draw.
   * @internal
   */
  version = 0;
  /**
   * The longest that the view's rings hold a move back.
   * @internal
   */
  ringSeconds = 0;
  /**
   * Makes `place` draw an entity, and all that it holds, away from where the server has it.
   * @internal
   */
  lead?: { entity: SeenEntity; offset: Vector3 };
  /** Called when an update has been applied, before any listener. */
  protected onApplied?: (update: SessionUpdate, now: number) => void;
  private readonly evaluator = new Evaluator(this);
  private readonly names = new Map<string, SeenEntity>();
  private members = new MemberList<SeenEntity>();
  /** Those that only an earlier stream has brought. They stay until the new one is synced. */
  private unconfirmed = new Set<SeenEntity>();
  private stream = { incarnation: 0n, tickHz: Infinity, quietTicks: false };

  /** If it throws, the mirror is still safe to read, and needs a new stream. */
  applyUpdate(update: SessionUpdate, now = steadySeconds()): void {
    const changes: Changes = { left: [], entered: [], changed: [] };
    this.leaving = this.leaving.filter((seen) => seen.presenceAt(now) > 0);
    if (update.session) this.restart(update, changes);
    const timing = this.advanceTime(update, now);

    for (const entity of update.entered) this.enter(entity, timing, now, changes);
    for (const entity of update.changed) changes.changed.push(this.replace(entity, timing));
    const patched = this.patch(update, timing);
    const moved = this.move(update, timing);
    for (const seen of patched) changes.changed.push(this.restateTransform(seen));
    for (const { id, reason } of update.left) this.leave(this.member(id), reason, now, changes);
    if (update.synced) this.dropUnconfirmed(changes);

    this.synced = update.synced;
    if (moved || changes.left.length + changes.entered.length + changes.changed.length > 0)
      this.version++;
    this.onApplied?.(update, now);
    this.announce(update, changes);
  }

  /** By name. */
  find(name: string): SeenEntity | undefined {
    return this.names.get(name);
  }

  /** The world time to draw: far enough behind that every entity's next place is known. */
  displayTime(now = steadySeconds()): number {
    return this.clock.delayedTimeAt(now, this.delay);
  }

  /** For a read's `at`: the moment that is shown at a world time, such as `displayTime` gives. */
  momentAt(time: number): Moment {
    return create(MomentSchema, time < this.time ? { time } : { time, revision: this.revision });
  }

  /** In the world: evaluated if the entity came with motions, and otherwise interpolated. */
  transformAt(entity: SeenEntity, time = this.time, out?: Transform): Transform {
    return this.evaluator.transformAt(entity, time, out);
  }

  /** In model space. Undefined for a point, or until the model's rig has come. */
  poseAt(entity: SeenEntity, time = this.time): Pose | undefined {
    const rig = this.rigOf(entity);
    return rig && this.evaluator.pose(entity, time, new Pose(rig));
  }

  /** In the world: where a child that hung from a node of the entity's model would be. */
  socketAt(entity: SeenEntity, node: string, time = this.time): Transform | undefined {
    return this.evaluator.socketAt(entity, node, time);
  }

  /**
   * For `Pose.set`: finds the targets of the entity's constraints.
   * @internal
   */
  locatorFor(entity: SeenEntity, time: number): Locate {
    return this.evaluator.locatorFor(entity, time);
  }

  /**
   * As `transformAt`, but with the own avatar where it is predicted. The result is the entity's own
   * `shown`, which the next call overwrites.
   */
  place(entity: SeenEntity, time: number): Transform {
    const { lead } = this;
    this.transformAt(entity, time, entity.shown);
    if (lead && this.isWithin(entity, lead.entity)) entity.shown.position.add(lead.offset);
    return entity.shown;
  }

  /**
   * A replica downloads rigs. A bare mirror has none, unless this is replaced.
   * @internal
   */
  rigOf: (entity: SeenEntity) => Rig | undefined = () => undefined;

  /** In seconds of world time. A replay's updates come at a steady wall rate, and not by ticks. */
  private get delay(): number {
    const { pace } = this.clock;
    const tickSeconds = this.replaying ? 0 : 1 / this.stream.tickHz;
    return (
      Math.max(LEAST_GAP_SECONDS * pace, this.ringSeconds, tickSeconds) + JITTER_SECONDS * pace
    );
  }

  private isWithin(entity: SeenEntity | undefined, ancestor: SeenEntity): boolean {
    while (entity && entity !== ancestor) entity = this.entities.get(entity.description.parentId);
    return entity !== undefined;
  }

  private restart(first: SessionUpdate, changes: Changes): void {
    const { incarnation, tickHz, features } = first;
    this.members = new MemberList();
    this.unconfirmed = new Set(this.entities.values());
    // Another incarnation's ids mean other entities, and trails from another time mean nothing.
    if (incarnation !== this.stream.incarnation || this.replaying || first.replay) {
      this.dropUnconfirmed(changes);
      this.leaving = [];
    }
    this.stream = { incarnation, tickHz, quietTicks: features.includes(Feature.QUIET_TICKS) };
    this.clock.heartbeatSeconds = first.heartbeatSeconds;
    this.time = first.time;
    this.synced = false;
  }

  /** A change dates from the last tick that is known not to have had it. */
  private advanceTime(update: SessionUpdate, now: number): Timing {
    const { clock, stream } = this;
    const { time, tick, pace, skippedTicks } = update;
    if (pace !== undefined || clock.pace === 0) clock.set(time, pace ?? 0, now);
    else clock.observe(time, now);

    const quietUntil = stream.quietTicks ? Number(tick - skippedTicks - 1n) / stream.tickHz : 0;
    const previous = Math.min(Math.max(this.time, quietUntil), time);
    [this.tick, this.time, this.revision] = [tick, time, update.revision];
    this.replaying = update.replay;
    const oldest = time - Math.max(LEAST_HISTORY_SECONDS, 2 * this.delay);
    return { time, previous, oldest, pace: clock.pace };
  }

  private enter(entity: Entity, timing: Timing, now: number, changes: Changes): void {
    const known = this.entities.get(entity.id);
    if (known) {
      if (!this.unconfirmed.delete(known)) throw new Error("an entity enters twice");
      this.members.add(known);
      changes.changed.push(this.replace(entity, timing));
      return;
    }
    const seen = new SeenEntity(entity, this.synced ? now : -Infinity);
    this.entities.set(entity.id, seen);
    this.names.set(entity.name, seen);
    this.members.add(seen);
    scratch.fromMessage(entity.worldTransform);
    this.extendTrail(seen, timing);
    changes.entered.push(seen);
    if (!this.synced) return;
    this.traffic.entered++;
    this.traffic.at = now;
  }

  /** A whole description says where the entity is too. */
  private replace(entity: Entity, timing: Timing): SeenEntity {
    const seen = this.describe(entity, timing);
    scratch.fromMessage(entity.worldTransform);
    this.extendTrail(seen, timing);
    return seen;
  }

  private describe(entity: Entity, timing: Timing): SeenEntity {
    const seen = this.member(entity.id);
    if (seen.description.transform && !entity.transform) this.restartTrail(seen, timing.previous);
    seen.describe(entity, timing);
    return seen;
  }

  private patch({ patches, tick }: SessionUpdate, timing: Timing): SeenEntity[] {
    const clock = { tick, tickHz: this.stream.tickHz };
    const patched = readPatches(patches, clock, (index) => this.members.at(index)?.description);
    return patched.map((entity) => this.describe(entity, timing));
  }

  /** Returns whether anything moved. */
  private move({ moved, exact, deltas }: SessionUpdate, timing: Timing): boolean {
    moved?.ids.forEach((id, i) => {
      position.fromArray(moved.positions, 3 * i);
      rotation.fromArray(moved.rotations, 4 * i);
      this.extendTrail(this.member(id), timing);
    });
    exact?.ids.forEach((id, i) => {
      position.fromArray(exact.values, 7 * i);
      rotation.fromArray(exact.values, 7 * i + 3);
      this.extendTrail(this.member(id), timing);
    });
    this.members.read(deltas, position, rotation, (seen) => this.extendTrail(seen, timing));
    return deltas.length + (moved?.ids.length ?? 0) + (exact?.ids.length ?? 0) > 0;
  }

  /** With `scratch`. A move that a ring may have held back is spread over that time. */
  private extendTrail(seen: SeenEntity, timing: Timing): void {
    seen.trail.add(timing.previous - this.ringSeconds, timing, position, rotation);
  }

  /** The trail of an entity that was evaluated has not followed it. */
  private restartTrail(seen: SeenEntity, time: number): void {
    const evaluated = this.transformAt(seen, time);
    seen.trail.restart(time, evaluated.position, evaluated.rotation);
  }

  /** A patch has no position or rotation, but a description is to say where the entity was then. */
  private restateTransform(seen: SeenEntity): SeenEntity {
    const { position, rotation, scale } = this.transformAt(seen);
    const { x, y, z, w } = rotation;
    seen.description.worldTransform = create(TransformSchema, {
      position: { x: position.x, y: position.y, z: position.z },
      rotation: { x, y, z, w },
      scale: { x: scale.x, y: scale.y, z: scale.z },
    });
    return seen;
  }

  private leave(seen: SeenEntity, reason: LeftReason, now: number, changes: Changes): void {
    if (seen.description.transform) this.restartTrail(seen, this.time);
    this.members.remove(seen);
    this.drop(seen, reason, changes);
    seen.leftAt = now;
    this.leaving.push(seen);
    this.traffic.left++;
    this.traffic.at = now;
  }

  private dropUnconfirmed(changes: Changes): void {
    for (const seen of this.unconfirmed) this.drop(seen, LeftReason.UNSPECIFIED, changes);
    this.unconfirmed.clear();
  }

  private drop(seen: SeenEntity, reason: LeftReason, changes: Changes): void {
    this.entities.delete(seen.id);
    // A successor of the same name may have entered already.
    if (this.names.get(seen.name) === seen) this.names.delete(seen.name);
    changes.left.push([seen, reason]);
  }

  private member(id: bigint): SeenEntity {
    const seen = this.entities.get(id);
    if (!seen) throw new Error("an update names an entity that is not in view");
    return seen;
  }

  private announce(update: SessionUpdate, { left, entered, changed }: Changes): void {
    for (const [seen, reason] of left) this.emit("leave", seen, reason);
    for (const seen of entered) this.emit("enter", seen);
    for (const seen of changed) this.emit("change", seen);
    for (const event of update.events) {
      this.emit("event", event);
      if (event.message) this.emit("message", event.message, event);
    }
    this.emit("update", update);
  }
}
