// A pose is a pure function of a rig, a controller and a world time: see docs/animation.md.

import { Matrix4, Quaternion, Vector3 } from "three";

import type { Controller, Controller_Layer } from "#proto/animation_pb";
import { showing } from "./blend.js";
import { ConstraintSolver, type Locate, locateInModel } from "./constraints.js";
import { applyOverrides } from "./overrides.js";
import type { Clip, Rig } from "./rig.js";
import { normalize, type Track } from "./track.js";
import { removeTravel } from "./travel.js";

const position = new Vector3();
const rotation = new Quaternion();
const scale = new Vector3();
const difference = new Quaternion();
const sample: number[] = [];
const origin: number[] = [];

/** A buffer for one pose of a rig, which many entities can use in turn. */
export class Pose {
  /** For each node, to model space. */
  readonly matrices: Matrix4[];
  /** Laid out as Rig says, so the morph weights come first. */
  readonly values: number[];
  // While a layer is mixed: the weighted sum of its clips, and for the first number of each
  // property that they animate, one of its tracks and the weight so far.
  private readonly sums: number[];
  private readonly weights: number[];
  private readonly mixed: Track[] = [];

  constructor(readonly rig: Rig) {
    this.matrices = rig.parents.map(() => new Matrix4());
    this.values = [...rig.rest];
    this.sums = rig.rest.map(() => 0);
    this.weights = rig.rest.map(() => 0);
  }

  /** Only constraints with a target in model space apply. `Mirror.poseAt` applies them all. */
  set(controller: Controller | undefined, time: number): this;
  /**
   * `locate` finds the targets of constraints: see `Mirror.locatorFor`.
   * @internal
   */
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- only the first is public.
  set(controller: Controller | undefined, time: number, locate: Locate | undefined): this;
  set(controller: Controller | undefined, time: number, locate: Locate = locateInModel): this {
    const { rig, values, matrices } = this;
    for (let i = 0; i < values.length; i++) values[i] = rig.rest[i];
    if (controller) {
      for (const layer of controller.layers) this.applyLayer(layer, time);
      applyOverrides(rig, controller, time, values);
    }
    rig.offsets.forEach((offsets, node) => {
      matrices[node].compose(
        position.fromArray(values, offsets.position),
        rotation.fromArray(values, offsets.rotation),
        scale.fromArray(values, offsets.scale),
      );
      if (rig.parents[node] >= 0) matrices[node].premultiply(matrices[rig.parents[node]]);
    });
    if (!controller) return this;
    removeTravel(rig, controller, time, matrices);
    for (const constraint of controller.constraints) {
      new ConstraintSolver(rig, constraint, time, matrices, locate).solve();
    }
    return this;
  }

  private applyLayer(layer: Controller_Layer, time: number): void {
    const mask = layer.mask.length > 0 ? this.rig.branches(layer.mask) : undefined;
    for (const { clip, time: at, weight } of showing(this.rig, layer, time)) {
      for (const track of clip.tracks) {
        if (mask && !mask[track.node]) continue;
        track.sample(at, sample);
        if (layer.additive) this.addDifference(clip, track, weight);
        else this.mix(track, weight);
      }
    }
    this.coverWhatIsBeneath();
  }

  private mix(track: Track, weight: number): void {
    if (this.weights[track.offset] === 0) this.mixed.push(track);
    this.weights[track.offset] += weight;
    this.accumulate(track, sample, 0, weight);
  }

  /** The layers beneath get whatever weight the clips have left over. */
  private coverWhatIsBeneath(): void {
    const { values, sums, weights } = this;
    for (const track of this.mixed) {
      const { offset, width } = track;
      this.accumulate(track, values, offset, 1 - weights[offset]);
      for (let i = offset; i < offset + width; i++) {
        values[i] = sums[i];
        sums[i] = weights[i] = 0;
      }
      if (track.isRotation) normalize(values, offset);
    }
    this.mixed.length = 0;
  }

  private accumulate(track: Track, source: number[], start: number, weight: number): void {
    const { sums } = this;
    const { offset, width } = track;
    let agreement = 0;
    if (track.isRotation) {
      for (let i = 0; i < width; i++) agreement += sums[offset + i] * source[start + i];
    }
    const signed = agreement < 0 ? -weight : weight;
    for (let i = 0; i < width; i++) sums[offset + i] += source[start + i] * signed;
  }

  /** From the clip's first frame to `sample`; or from rest, if the clip has only that frame. */
  private addDifference(clip: Clip, track: Track, weight: number): void {
    const { values } = this;
    const { offset, width } = track;
    if (clip.duration > 0) track.sample(0, origin);
    else for (let i = 0; i < width; i++) origin[i] = this.rig.rest[offset + i];

    if (!track.isRotation) {
      for (let i = 0; i < width; i++) values[offset + i] += (sample[i] - origin[i]) * weight;
      return;
    }
    const { x, y, z, w } = difference
      .fromArray(origin)
      .conjugate()
      .multiply(rotation.fromArray(sample));
    const signed = w < 0 ? -weight : weight;
    difference.set(x * signed, y * signed, z * signed, w * signed + 1 - weight).normalize();
    rotation.fromArray(values, offset).multiply(difference).toArray(values, offset);
  }
}
