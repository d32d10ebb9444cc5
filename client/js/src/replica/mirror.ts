// What a session sees, rebuilt from its updates in ENCODING_COMPACT: see docs/wire-format.md.

import { create, equals } from "@bufbuild/protobuf";
import { Color, Matrix4, Quaternion, Vector3 } from "three";

import { type Controller, ControllerSchema } from "#proto/animation_pb";
import type { Entity } from "#proto/entity_pb";
import { TransformSchema } from "#proto/geometry_pb";
import { type Moment, MomentSchema } from "#proto/history_pb";
import type { SessionUpdate } from "#proto/session_pb";
import { NO_ROTATION, ORIGIN, toLinear, toWire, UNIT_SCALE } from "../api/geometry";
import { MemberList } from "./deltas";
import { readPatches } from "./patches";
import { ServerClock } from "./server_clock";
import { Trail } from "./trail";

/** The fewest moves a second that a session asks for, of what is furthest away. */
export const SLOWEST_RATE_HZ = 10;
/** How long an entity takes to grow into view, and to shrink out of it. */
export const ENTRANCE_SECONDS = 0.3;

/** How long, in wall time, a replaced controller is kept for a picture that runs late. */
const FORMER_SECONDS = 1;

const WHITE = new Color();
const position = new Vector3();
const rotation = new Quaternion();

/** An entity in view. */
export class SeenEntity {
  readonly trail = new Trail();
  /** As of the last `placeAt`. */
  readonly position = new Vector3();
  readonly rotation = new Quaternion();
  readonly scale = new Vector3();
  tint = WHITE;
  /** Moves the session's own avatar, and what it holds, to where that is predicted to be. */
  offset?: Vector3;
  /** The world time from which its controller holds. */
  controlledSince = -Infinity;
  /** The controllers that its gait or its targets have replaced, and until when, oldest first. */
  former: { until: number; controller: Controller }[] = [];
  /** Wall time. */
  leftAt = Infinity;

  constructor(
    public entity: Entity,
    readonly enteredAt: number,
  ) {}

  placeAt(time: number): this {
    this.trail.read(time, this.position, this.rotation);
    if (this.offset) this.position.add(this.offset);
    return this;
  }

  matrix(): Matrix4 {
    return new Matrix4().compose(this.position, this.rotation, this.scale);
  }

  /** The picture runs a little late, and a new controller does not apply before its time. */
  poseTime(time: number): number {
    return Math.max(time, this.controlledSince);
  }

  /** The controller to pose at a world time that may be a little in the past. */
  controllerAt(time: number): Controller | undefined {
    return this.former.find(({ until }) => time < until)?.controller ?? this.entity.controller;
  }

  /** From 0 to 1, as it comes and goes. */
  presenceAt(now: number): number {
    const share = Math.min(now - this.enteredAt, this.leftAt + ENTRANCE_SECONDS - now);
    return Math.min(Math.max(share / ENTRANCE_SECONDS, 0), 1);
  }
}

export class Mirror {
  readonly entities = new Map<bigint, SeenEntity>();
  /** Those that have just left, and are still shrinking away. */
  leaving: SeenEntity[] = [];
  readonly clock = new ServerClock();
  /** How many have entered and left since the initial state was complete, and the wall time of the last. */
  readonly traffic = { entered: 0, left: 0, at: -Infinity };
  synced = false;
  tick = 0n;
  /** Whether it shows the world's past. */
  replaying = false;
  /** The wall time of the last update. */
  updatedAt = -Infinity;
  private readonly names = new Map<string, SeenEntity>();
  private members = new MemberList<SeenEntity>();
  private tickHz = Infinity;
  private latest = { time: 0, revision: 0n };

  apply(update: SessionUpdate, now: number): void {
    if (update.session) this.restart(update);
    const { clock } = this;
    if (update.pace !== undefined || clock.pace === 0)
      clock.set(update.time, update.pace ?? 0, now);
    else clock.observe(update.time, now);

    for (const entity of update.entered) this.enter(entity, update.time, now);
    for (const entity of update.changed) {
      const seen = this.change(entity, update.time);
      if (seen) this.place(seen, update.time);
    }
    const patched = this.patch(update);
    this.move(update);
    for (const seen of patched) restateTransform(seen);
    this.leaving = this.leaving.filter((seen) => seen.presenceAt(now) > 0);
    for (const { id } of update.left) this.leave(id, now);

    this.synced = update.synced;
    this.tick = update.tick;
    this.latest = { time: update.time, revision: update.revision };
    this.replaying = update.replay;
    this.updatedAt = now;
  }

  /** The world time of the last update. */
  get time(): number {
    return this.latest.time;
  }

  named(name: string): SeenEntity | undefined {
    return this.names.get(name);
  }

  /** The world time to draw: far enough behind that every entity's next place is known. */
  timeAt(now: number): number {
    return this.clock.delayedTimeAt(now, this.delay);
  }

  /** For a read's `at`: the moment that is shown at a world time, such as `timeAt` gives. */
  momentAt(time: number): Moment {
    const { revision } = this.latest;
    return create(MomentSchema, time < this.latest.time ? { time } : { time, revision });
  }

  private get delay(): number {
    return Math.max(1 / SLOWEST_RATE_HZ, 1 / this.tickHz) + 0.05;
  }

  /** Every stream starts from nothing. */
  private restart(first: SessionUpdate): void {
    this.entities.clear();
    this.names.clear();
    this.members = new MemberList();
    this.leaving = [];
    this.synced = false;
    this.tickHz = first.tickHz;
    this.clock.heartbeatSeconds = first.heartbeatSeconds;
  }

  private enter(entity: Entity, time: number, now: number): void {
    const seen = new SeenEntity(entity, this.synced ? now : -Infinity);
    this.entities.set(entity.id, seen);
    this.names.set(entity.name, seen);
    this.members.add(seen);
    describe(seen, entity);
    this.place(seen, time);
    if (!this.synced) return;
    this.traffic.entered++;
    this.traffic.at = now;
  }

  private change(entity: Entity, time: number): SeenEntity | undefined {
    const seen = this.entities.get(entity.id);
    if (!seen) return undefined;
    const [before, after] = [seen.entity.controller, entity.controller];
    if (!before || !after || !equals(ControllerSchema, before, after)) {
      // The server changes these many times a second, and holding the pose for each would stutter.
      const flows = before && followsTheWorld(before) && entity.modelHash === seen.entity.modelHash;
      if (flows && this.clock.pace !== 0) {
        seen.former = seen.former.filter(
          ({ until }) => until > time - FORMER_SECONDS * this.clock.pace,
        );
        seen.former.push({ until: time - 1 / this.tickHz, controller: before });
      } else {
        seen.former = [];
        seen.controlledSince = time;
      }
    }
    describe(seen, entity);
    return seen;
  }

  private patch({ patches, tick, time }: SessionUpdate): SeenEntity[] {
    const clock = { tick, tickHz: this.tickHz };
    const patched = readPatches(patches, clock, (index) => this.members.at(index)?.entity);
    return patched.flatMap((entity) => this.change(entity, time) ?? []);
  }

  /** Adds the transform of a whole description to the trail. */
  private place(seen: SeenEntity, time: number): void {
    const { worldTransform } = seen.entity;
    position.copy(worldTransform?.position ?? ORIGIN);
    rotation.copy(worldTransform?.rotation ?? NO_ROTATION);
    seen.trail.add(time, position, rotation, this.delay);
  }

  private move({ time, deltas, exact }: SessionUpdate): void {
    const { delay } = this;
    const extend = (seen?: SeenEntity) => seen?.trail.add(time, position, rotation, delay);
    this.members.read(deltas, position, rotation, extend);
    exact?.ids.forEach((id, i) => {
      position.fromArray(exact.values, 7 * i);
      rotation.fromArray(exact.values, 7 * i + 3);
      extend(this.entities.get(id));
    });
  }

  private leave(id: bigint, now: number): void {
    const seen = this.entities.get(id);
    if (!seen) return;
    this.entities.delete(id);
    this.members.remove(seen);
    // A successor of the same name may have entered in this very update.
    if (this.names.get(seen.entity.name) === seen) this.names.delete(seen.entity.name);
    seen.leftAt = now;
    this.leaving.push(seen);
    this.traffic.left++;
    this.traffic.at = now;
  }
}

function followsTheWorld({ layers, constraints }: Controller): boolean {
  return constraints.length > 0 || layers.some(({ blend }) => blend?.gait !== undefined);
}

function describe(seen: SeenEntity, entity: Entity): void {
  seen.entity = entity;
  seen.tint = entity.tint ? toLinear(entity.tint) : WHITE;
  seen.scale.copy(entity.worldTransform?.scale ?? UNIT_SCALE);
}

/** A patch has no position or rotation, but a description is to say where the entity was then. */
function restateTransform({ entity, trail, scale }: SeenEntity): void {
  trail.read(Infinity, position, rotation);
  const { x, y, z, w } = rotation;
  entity.worldTransform = create(TransformSchema, {
    position: toWire(position),
    rotation: { x, y, z, w },
    scale: toWire(scale),
  });
}
