// All the entities that have one shape, with their poses.

import { Group, Matrix4, Texture } from "three";

import type { Controller } from "#proto/animation_pb";
import type { Entity } from "#proto/entity_pb";
import { playsInPlace, showing } from "../anim/blend.js";
import type { Locate } from "../anim/constraints.js";
import { Pose } from "../anim/pose.js";
import type { Clip } from "../anim/rig.js";
import type { SeenEntity } from "../replica/seen_entity.js";
import { Batch } from "./batch.js";
import { coarseIndex } from "./detail.js";
import { hiddenNodesOf, type Shape } from "./shape.js";
import { TexelBuffer } from "./texel_buffer.js";

/** Frames a second of the poses that small entities share. */
const SHARED_FPS = 30;

const product = new Matrix4();

export class ModelInstances {
  readonly group = new Group();
  readonly batches: Batch[] = [];
  private readonly poses = new TexelBuffer();
  private readonly pose: Pose;
  /** For each choice of nodes and materials, its fine batch and its coarse one, once they are needed. */
  private readonly looks = new Map<string, (Batch | undefined)[]>();
  private readonly restIsMirrored: boolean;
  /** Where this frame's shared poses start, by clip and frame. The rest pose has no clip. */
  private readonly shared = new Map<Clip | undefined, number[]>();

  constructor(readonly shape: Shape) {
    this.pose = new Pose(shape.rig).set(undefined, 0);
    this.restIsMirrored = shape.bindings.some(
      ({ node, inverseBind }) => !inverseBind && this.pose.matrices[node].determinant() < 0,
    );
  }

  begin(): void {
    this.poses.length = 0;
    this.shared.clear();
    for (const batch of this.batches) batch.begin();
  }

  add(
    seen: SeenEntity,
    transform: Matrix4,
    time: number,
    isSmall: boolean,
    pick: number,
    locate?: Locate,
  ): void {
    const pose = this.poseFor(seen.controllerAt(time), seen.poseTime(time), isSmall, locate);
    this.batchFor(seen.description, isSmall).add(seen, transform, pose, pick);
  }

  end(): void {
    this.poses.upload();
    for (const batch of this.batches) batch.end(this.restIsMirrored);
  }

  dispose(): void {
    this.poses.dispose();
    for (const batch of this.batches) batch.dispose();
    const materials = this.shape.parts.flatMap((part) => [
      part.material,
      ...(part.variants?.values() ?? []),
    ]);
    for (const material of materials) {
      for (const value of Object.values(material)) if (value instanceof Texture) value.dispose();
    }
  }

  private batchFor(entity: Entity, isSmall: boolean): Batch {
    const { hiddenNodes, shownNodes, variant } = entity;
    const isUsual = hiddenNodes.length + shownNodes.length === 0 && !variant;
    const key = isUsual ? "" : JSON.stringify([hiddenNodes, shownNodes, variant]);
    let batches = this.looks.get(key);
    if (!batches) this.looks.set(key, (batches = []));
    return (batches[Number(isSmall)] ??= this.newBatch(entity, isSmall));
  }

  private newBatch(entity: Entity, isSmall: boolean): Batch {
    const { variant } = entity;
    const hidden = hiddenNodesOf(this.shape, entity);
    const parts = this.shape.parts
      .filter(({ node }) => !hidden[node])
      .map((part) => ({ ...part, material: part.variants?.get(variant) ?? part.material }));
    const batch = new Batch(
      parts,
      isSmall ? coarseIndex : (part) => part.geometry.index,
      this.poses,
    );
    this.batches.push(batch);
    this.group.add(batch.group);
    return batch;
  }

  /**
   * A crowd that walks has only as many different poses as its clips have frames. A small entity
   * that shows one clip shares them, and so goes without its constraints.
   */
  private poseFor(
    controller: Controller | undefined,
    time: number,
    isSmall: boolean,
    locate?: Locate,
  ): number {
    if (controller && !(playsOneLayerAtMost(controller) && (isSmall || isAtRest(controller)))) {
      return this.write(controller, time, locate);
    }
    const layer = controller?.layers.at(0);
    const clips = layer ? showing(this.shape.rig, layer, time) : [];
    const sole = clips.at(0);
    if (clips.length > 1 || (sole && sole.weight < 1)) return this.write(controller, time, locate);

    const frame = Math.round((sole?.time ?? 0) * SHARED_FPS);
    let starts = this.shared.get(sole?.clip);
    if (!starts) this.shared.set(sole?.clip, (starts = []));
    const inPlace = layer && sole?.clip.travel && playsInPlace(layer) ? 1 : 0;
    return (starts[2 * frame + inPlace] ??= this.write(controller, time, () => undefined));
  }

  private write(controller: Controller | undefined, time: number, locate?: Locate): number {
    const { poses, shape } = this;
    const start = poses.length;
    const { values, matrices } = this.pose.set(controller, time, locate);
    for (let i = 0; i < shape.rig.morphCount; i++) poses.push(values[i]);
    for (const { node, inverseBind } of shape.bindings) {
      const matrix = matrices[node];
      poses.pushMatrix(inverseBind ? product.multiplyMatrices(matrix, inverseBind) : matrix);
    }
    return start;
  }
}

function playsOneLayerAtMost({ layers, nodes, morphs }: Controller): boolean {
  if (layers.length > 1 || nodes.length > 0 || morphs.length > 0) return false;
  return layers.every(({ mask, additive }) => mask.length === 0 && !additive);
}

function isAtRest({ layers, constraints }: Controller): boolean {
  return layers.length === 0 && constraints.length === 0;
}
