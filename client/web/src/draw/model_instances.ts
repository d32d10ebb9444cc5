// All the entities that have one shape, with their poses.

import { Group, Matrix4, Texture } from "three";

import { type Clip, clipTime, Pose, progress, type SeenEntity } from "#client";
import type { Controller } from "#proto/animation_pb";
import { Batch } from "./batch";
import { coarseIndex } from "./detail";
import type { Shape } from "./shape";
import { TexelBuffer } from "./texel_buffer";

/** Frames a second of the poses that small entities share. */
const SHARED_FPS = 30;

const product = new Matrix4();

export class ModelInstances {
  readonly group = new Group();
  private readonly poses = new TexelBuffer();
  private readonly pose: Pose;
  private readonly fine: Batch;
  private coarse?: Batch;
  private readonly restIsMirrored: boolean;
  /** Where this frame's shared poses start, by clip and frame. The rest pose has no clip. */
  private readonly shared = new Map<Clip | undefined, number[]>();

  constructor(readonly shape: Shape) {
    this.pose = new Pose(shape.rig).set(undefined, 0);
    this.restIsMirrored = shape.bindings.some(
      ({ node, inverseBind }) => !inverseBind && this.pose.matrices[node].determinant() < 0,
    );
    this.fine = new Batch(shape.parts, (part) => part.geometry.index, this.poses);
    this.group.add(this.fine.group);
  }

  get batches(): Batch[] {
    return this.coarse ? [this.fine, this.coarse] : [this.fine];
  }

  begin(): void {
    this.poses.length = 0;
    this.shared.clear();
    for (const batch of this.batches) batch.begin();
  }

  add(seen: SeenEntity, transform: Matrix4, time: number, isSmall: boolean, pick: number): void {
    const pose = this.poseFor(seen.entity.controller, seen.poseTime(time), isSmall);
    (isSmall ? this.coarseBatch() : this.fine).add(seen, transform, pose, pick);
  }

  end(): void {
    this.poses.upload();
    for (const batch of this.batches) batch.end(this.restIsMirrored);
  }

  dispose(): void {
    this.poses.dispose();
    for (const batch of this.batches) batch.dispose();
    for (const { material } of this.shape.parts) {
      for (const value of Object.values(material)) if (value instanceof Texture) value.dispose();
    }
  }

  private coarseBatch(): Batch {
    if (!this.coarse) {
      this.coarse = new Batch(this.shape.parts, coarseIndex, this.poses);
      this.group.add(this.coarse.group);
    }
    return this.coarse;
  }

  /** A crowd that walks has only as many different poses as its clip has frames. */
  private poseFor(controller: Controller | undefined, time: number, isSmall: boolean): number {
    if (controller && !playsOneClipAtMost(controller, time)) return this.write(controller, time);
    const playing = controller?.layers.at(0)?.playing;
    const clip = this.shape.rig.clips.get(playing?.clip ?? "");
    if (clip && !isSmall) return this.write(controller, time);

    const frame = playing && clip ? clipTime(playing, clip.duration, time) * SHARED_FPS : 0;
    let starts = this.shared.get(clip);
    if (!starts) this.shared.set(clip, (starts = []));
    return (starts[Math.round(frame)] ??= this.write(controller, time));
  }

  private write(controller: Controller | undefined, time: number): number {
    const { poses, shape } = this;
    const start = poses.length;
    const { values, matrices } = this.pose.set(controller, time);
    for (let i = 0; i < shape.rig.morphCount; i++) poses.push(values[i]);
    for (const { node, inverseBind } of shape.bindings) {
      const matrix = matrices[node];
      poses.pushMatrix(inverseBind ? product.multiplyMatrices(matrix, inverseBind) : matrix);
    }
    return start;
  }
}

function playsOneClipAtMost({ layers, nodes, morphs }: Controller, time: number): boolean {
  if (layers.length > 1 || nodes.length > 0 || morphs.length > 0) return false;
  if (layers.length === 0) return true;
  const { fade, weight, mask, additive, oneShot } = layers[0];
  return progress(fade, time) === 1 && !weight && mask.length === 0 && !additive && !oneShot;
}
