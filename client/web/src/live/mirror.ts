// What a session sees, rebuilt from its updates in ENCODING_COMPACT: see docs/wire-format.md.

import { equals } from "@bufbuild/protobuf";
import { Color, Matrix4, Quaternion, Vector3 } from "three";

import { ControllerSchema } from "#proto/animation_pb";
import type { Entity } from "#proto/entity_pb";
import type { SessionUpdate } from "#proto/session_pb";
import { NO_ROTATION, ORIGIN, toLinear, UNIT_SCALE } from "../api/geometry";
import { Clock } from "./clock";
import { Roster } from "./deltas";
import { Trail } from "./trail";

/** The fewest moves a second that the viewer asks for, of what is furthest away. */
export const SLOWEST_RATE_HZ = 10;
/** How long an entity takes to grow into view, and to shrink out of it. */
export const ENTRANCE_SECONDS = 0.3;

const WHITE = new Color();
const position = new Vector3();
const rotation = new Quaternion();

/** An entity in view. */
export class Figure {
  readonly trail = new Trail();
  /** As last placed. */
  readonly position = new Vector3();
  readonly rotation = new Quaternion();
  readonly scale = new Vector3();
  tint = WHITE;
  /** The world time from which its controller holds. */
  controlledSince = -Infinity;
  /** Wall time. */
  leftAt = Infinity;

  constructor(
    public entity: Entity,
    readonly enteredAt: number,
  ) {}

  placeAt(time: number): this {
    this.trail.read(time, this.position, this.rotation);
    return this;
  }

  matrix(): Matrix4 {
    return new Matrix4().compose(this.position, this.rotation, this.scale);
  }

  /** The picture runs a little late, and a new controller says nothing about the past. */
  poseTime(time: number): number {
    return Math.max(time, this.controlledSince);
  }

  /** From 0 to 1, as it comes and goes. */
  presenceAt(now: number): number {
    const share = Math.min(now - this.enteredAt, this.leftAt + ENTRANCE_SECONDS - now);
    return Math.min(Math.max(share / ENTRANCE_SECONDS, 0), 1);
  }
}

export class Mirror {
  readonly figures = new Map<bigint, Figure>();
  /** Those that have just left, and are still shrinking away. */
  leaving: Figure[] = [];
  readonly clock = new Clock();
  /** Comings and goings since the initial state was complete, and the wall time of the last. */
  readonly traffic = { entered: 0, left: 0, at: -Infinity };
  synced = false;
  tick = 0n;
  /** The wall time of the last update. */
  updatedAt = -Infinity;
  private readonly names = new Map<string, Figure>();
  private roster = new Roster<Figure>();
  private tickSeconds = 0;

  apply(update: SessionUpdate, now: number): void {
    if (update.session) this.restart(update);
    const { clock } = this;
    if (update.pace !== undefined || clock.pace === 0)
      clock.set(update.time, update.pace ?? 0, now);
    else clock.observe(update.time, now);

    for (const entity of update.entered) this.enter(entity, update.time, now);
    for (const entity of update.changed) this.change(entity, update.time);
    this.move(update);
    this.leaving = this.leaving.filter((figure) => figure.presenceAt(now) > 0);
    for (const { id } of update.left) this.leave(id, now);

    this.synced = update.synced;
    this.tick = update.tick;
    this.updatedAt = now;
  }

  named(name: string): Figure | undefined {
    return this.names.get(name);
  }

  /** The world time to draw: far enough behind that every entity's next place is known. */
  timeAt(now: number): number {
    return this.clock.delayedTimeAt(now, this.delay);
  }

  private get delay(): number {
    return Math.max(1 / SLOWEST_RATE_HZ, this.tickSeconds) + 0.05;
  }

  /** Every stream starts from nothing. */
  private restart(first: SessionUpdate): void {
    this.figures.clear();
    this.names.clear();
    this.roster = new Roster();
    this.leaving = [];
    this.synced = false;
    this.tickSeconds = 1 / first.tickHz;
  }

  private enter(entity: Entity, time: number, now: number): void {
    const figure = new Figure(entity, this.synced ? now : -Infinity);
    this.figures.set(entity.id, figure);
    this.names.set(entity.name, figure);
    this.roster.add(figure);
    this.describe(figure, entity, time);
    if (!this.synced) return;
    this.traffic.entered++;
    this.traffic.at = now;
  }

  private change(entity: Entity, time: number): void {
    const figure = this.figures.get(entity.id);
    if (!figure) return;
    const [before, after] = [figure.entity.controller, entity.controller];
    if (!before || !after || !equals(ControllerSchema, before, after)) {
      figure.controlledSince = time;
    }
    this.describe(figure, entity, time);
  }

  private describe(figure: Figure, entity: Entity, time: number): void {
    const place = entity.worldTransform;
    figure.entity = entity;
    figure.tint = entity.tint ? toLinear(entity.tint) : WHITE;
    figure.scale.copy(place?.scale ?? UNIT_SCALE);
    position.copy(place?.position ?? ORIGIN);
    rotation.copy(place?.rotation ?? NO_ROTATION);
    figure.trail.add(time, position, rotation, this.delay);
  }

  private move({ time, deltas, exact }: SessionUpdate): void {
    const { delay } = this;
    const extend = (figure?: Figure) => figure?.trail.add(time, position, rotation, delay);
    this.roster.read(deltas, position, rotation, extend);
    exact?.ids.forEach((id, i) => {
      position.fromArray(exact.values, 7 * i);
      rotation.fromArray(exact.values, 7 * i + 3);
      extend(this.figures.get(id));
    });
  }

  private leave(id: bigint, now: number): void {
    const figure = this.figures.get(id);
    if (!figure) return;
    this.figures.delete(id);
    this.roster.remove(figure);
    // A successor of the same name may have entered in this very update.
    if (this.names.get(figure.entity.name) === figure) this.names.delete(figure.entity.name);
    figure.leftAt = now;
    this.leaving.push(figure);
    this.traffic.left++;
    this.traffic.at = now;
  }
}
