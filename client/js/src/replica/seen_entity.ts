import { equals, type JsonValue, toJson } from "@bufbuild/protobuf";
import { ValueSchema } from "@bufbuild/protobuf/wkt";
import { Color } from "three";

import { type Controller, ControllerSchema } from "#proto/animation_pb";
import type { Entity } from "#proto/entity_pb";
import { toLinear, Transform } from "../api/geometry.js";
import type { Placement } from "../motion/placement.js";
import { type Timing, Trail } from "./trail.js";

/** How long an entity takes to grow into view, and to shrink out of it. */
export const ENTRANCE_SECONDS = 0.3;

const WHITE = new Color();

/** Values that have been replaced, and until when each held, oldest first. */
type Former<Value> = { until: number; value: Value }[];

/** An entity in view. It stays the same object until it leaves, also across a broken stream. */
export class SeenEntity {
  /** @internal */
  readonly trail = new Trail();
  /**
   * Where it was last drawn: see `Mirror.place`.
   * @internal
   */
  readonly shown = new Transform();
  /** Linear. */
  tint: Color;
  /**
   * Wall time.
   * @internal
   */
  leftAt = Infinity;
  /** The world time from which its controller holds. */
  private controlledSince = -Infinity;
  // A picture runs a little behind the server, and would jump if new parameters held in it at once.
  private formerControllers: Former<Controller> = [];
  private formerPlacements: Former<Placement> = [];

  /** @internal */
  constructor(
    /** As it entered or last changed. For where it is now, ask the replica. */
    public description: Entity,
    /**
     * Wall time.
     * @internal
     */
    readonly enteredAt: number,
  ) {
    this.tint = tintOf(description);
  }

  get id(): bigint {
    return this.description.id;
  }

  get name(): string {
    return this.description.name;
  }

  /** Empty for a point. */
  get model(): string {
    return this.description.model;
  }

  get tags(): readonly string[] {
    return this.description.tags;
  }

  get attributes(): Record<string, JsonValue> {
    const entries = Object.entries(this.description.attributes);
    return Object.fromEntries(entries.map(([key, value]) => [key, toJson(ValueSchema, value)]));
  }

  /**
   * What to evaluate at a world time. Undefined if the server sends its moves instead.
   * @internal
   */
  placementAt(time: number): Placement | undefined {
    const placement = valueAt(this.formerPlacements, time) ?? this.description;
    return placement.transform && placement;
  }

  /**
   * The controller to pose at a world time that may be a little in the past.
   * @internal
   */
  controllerAt(time: number): Controller | undefined {
    return valueAt(this.formerControllers, time) ?? this.description.controller;
  }

  /**
   * The picture runs a little late, and a new controller does not apply before its time.
   * @internal
   */
  poseTime(time: number): number {
    return Math.max(time, this.controlledSince);
  }

  /**
   * From 0 to 1, as it comes and goes.
   * @internal
   */
  presenceAt(now: number): number {
    const share = Math.min(now - this.enteredAt, this.leftAt + ENTRANCE_SECONDS - now);
    return Math.min(Math.max(share / ENTRANCE_SECONDS, 0), 1);
  }

  /**
   * For the Mirror.
   * @internal
   */
  describe(next: Entity, timing: Timing): void {
    const { description } = this;
    this.noteController(next, timing);
    // Parameters mean nothing under another parent.
    if (description.parentId !== next.parentId || description.socket !== next.socket) {
      this.formerPlacements = [];
    } else if (description.transform ?? next.transform) {
      this.formerPlacements = withFormer(this.formerPlacements, description, timing);
    }
    this.description = next;
    this.tint = tintOf(next);
  }

  private noteController({ controller: after, modelHash }: Entity, timing: Timing): void {
    const before = this.description.controller;
    if (before && after && equals(ControllerSchema, before, after)) return;
    // The server changes these many times a second, and holding the pose for each would stutter.
    const flows = before && followsTheWorld(before) && modelHash === this.description.modelHash;
    if (flows && timing.pace !== 0) {
      this.formerControllers = withFormer(this.formerControllers, before, timing);
    } else {
      this.formerControllers = [];
      this.controlledSince = timing.time;
    }
  }
}

function valueAt<Value>(former: Former<Value>, time: number): Value | undefined {
  return former.length === 0 ? undefined : former.find(({ until }) => time < until)?.value;
}

function withFormer<Value>(former: Former<Value>, value: Value, { previous, oldest }: Timing) {
  const kept = former.filter(({ until }) => until > oldest);
  return kept.at(-1)?.until === previous ? kept : [...kept, { until: previous, value }];
}

function followsTheWorld({ layers, constraints }: Controller): boolean {
  return constraints.length > 0 || layers.some(({ blend }) => blend?.gait !== undefined);
}

function tintOf({ tint }: Entity): Color {
  return tint ? toLinear(tint) : WHITE;
}
