// Transforms and poses at any world time, from what a mirror holds.

import type { Vector3 } from "three";

import type { Locate } from "../anim/constraints.js";
import { Pose } from "../anim/pose.js";
import type { Rig } from "../anim/rig.js";
import { socketOf } from "../anim/socket.js";
import { toVector, Transform, UNIT_SCALE } from "../api/geometry.js";
import { localTransformAt } from "../motion/placement.js";
import type { Mirror } from "./mirror.js";
import type { SeenEntity } from "./seen_entity.js";

const ignoreTargets: Locate = () => undefined;

export class Evaluator {
  private readonly poses = new WeakMap<Rig, Pose>();
  /** Finds the targets of constraints. It ignores theirs, so two entities may aim at each other. */
  private readonly targets?: Evaluator;

  constructor(
    private readonly mirror: Mirror,
    constrained = true,
  ) {
    if (constrained) this.targets = new Evaluator(mirror, false);
  }

  transformAt(seen: SeenEntity, time: number, out = new Transform()): Transform {
    const { parentId, socket, worldTransform } = seen.description;
    const placement = seen.placementAt(time);
    const parent = placement && this.mirror.entities.get(parentId);
    if (!placement || (parentId !== 0n && !parent)) {
      seen.trail.read(time, out.position, out.rotation);
      out.scale.copy(worldTransform?.scale ?? UNIT_SCALE);
      return out;
    }
    localTransformAt(placement, time, out);
    if (!parent) return out;
    return out.premultiply(
      (socket && this.socketAt(parent, socket, time)) || this.transformAt(parent, time),
    );
  }

  /** In the world. Undefined without the rig, or if that has no such node. */
  socketAt(seen: SeenEntity, name: string, time: number): Transform | undefined {
    const rig = this.mirror.rigOf(seen);
    const node = rig?.nodeNamed(name);
    if (!rig || node === undefined) return undefined;
    let pose = this.poses.get(rig);
    if (!pose) this.poses.set(rig, (pose = new Pose(rig)));
    return socketOf(this.pose(seen, time, pose), node).premultiply(this.transformAt(seen, time));
  }

  pose(seen: SeenEntity, time: number, out: Pose): Pose {
    return out.set(seen.controllerAt(time), seen.poseTime(time), this.locatorFor(seen, time));
  }

  /** For `Pose.set`. Without its rig, a target's node is its origin. */
  locatorFor(seen: SeenEntity, time: number): Locate {
    const { targets, mirror } = this;
    if (!targets || !seen.controllerAt(time)?.constraints.length) return ignoreTargets;
    const toModel = this.transformAt(seen, time).toMatrix().invert();
    return ({ entity, node, position, modelSpace }) => {
      const point = toVector(position);
      if (modelSpace) return point;
      if (!entity) return point.applyMatrix4(toModel);
      const other = mirror.find(entity);
      return other && targets.pointOn(other, node, point, time).applyMatrix4(toModel);
    };
  }

  /** `offset` is along the entity's axes, from its node or else its origin. */
  private pointOn(seen: SeenEntity, node: string, offset: Vector3, time: number): Vector3 {
    const { position, rotation, scale } = this.transformAt(seen, time);
    const origin = (node && this.socketAt(seen, node, time)?.position) || position;
    return offset.multiply(scale).applyQuaternion(rotation).add(origin);
  }
}
