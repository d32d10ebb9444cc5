// Finds the targets of an entity's constraints among the other entities of its mirror.

import { Vector3 } from "three";

import type { Entity } from "#proto/entity_pb";
import type { Locate } from "../anim/constraints";
import { Pose } from "../anim/pose";
import type { Rig } from "../anim/rig";
import { toVector } from "../api/geometry";
import type { Mirror, SeenEntity } from "./mirror";

/** Buffers for the poses of targets, which are needed while another pose is being set. */
const poses = new WeakMap<Rig, Pose>();

/** For `Pose.set` of `seen` at a world time. Without its rig, a target's node is its origin. */
export function locatorFor(
  mirror: Mirror,
  seen: SeenEntity,
  time: number,
  rigOf: (entity: Entity) => Rig | undefined,
): Locate {
  return ({ entity, node, position, modelSpace }) => {
    const point = toVector(position);
    if (modelSpace) return point;
    if (entity) {
      const other = mirror.named(entity);
      if (!other) return undefined;
      if (node) point.add(nodeOrigin(other, rigOf(other.entity), node, time));
      point.applyMatrix4(other.placeAt(time).matrix());
    }
    return point.applyMatrix4(seen.placeAt(time).matrix().invert());
  };
}

/** In model space. The entity's own constraints are ignored, so two may aim at each other. */
function nodeOrigin(seen: SeenEntity, rig: Rig | undefined, name: string, time: number): Vector3 {
  const node = rig?.nodeNamed(name);
  if (!rig || node === undefined) return new Vector3();
  let pose = poses.get(rig);
  if (!pose) poses.set(rig, (pose = new Pose(rig)));
  pose.set(seen.controllerAt(time), seen.poseTime(time), () => undefined);
  return new Vector3().setFromMatrixPosition(pose.matrices[node]);
}
