// Look-at and two-bone IK on posed matrices, by the formulas of docs/animation.md.

import { MathUtils, Matrix3, Matrix4, Quaternion, Vector3 } from "three";

import {
  type ConstraintTarget,
  type Controller_Constraint,
  Controller_Constraint_Kind as Kind,
} from "#proto/animation_pb";
import { toVector } from "../api/geometry.js";
import type { Rig } from "./rig.js";
import { progress } from "./timing.js";

/** Where a target is in the constrained model's space; or undefined, if that is not known. */
export type Locate = (target: ConstraintTarget) => Vector3 | undefined;

/** It knows only the points that are given in model space. */
export const locateInModel: Locate = ({ modelSpace, position }) =>
  modelSpace ? toVector(position) : undefined;

const LET_GO_ANGLE = Math.PI / 6;
const STRAIGHT_SINE = 1e-3;

/** One constraint on one pose. */
export class ConstraintSolver {
  private readonly nodes: number[];
  private readonly goals: { point: Vector3; share: number }[] = [];
  /** Of the goals together. */
  private shares = 0;
  private readonly weight: number;
  private readonly maxAngle: number;

  constructor(
    private readonly rig: Rig,
    private readonly constraint: Controller_Constraint,
    time: number,
    private readonly matrices: Matrix4[],
    locate: Locate,
  ) {
    const { nodes, aims, weight } = constraint;
    this.nodes = nodes.map((name) => rig.nodeNamed(name) ?? -1);
    this.weight = weight ? MathUtils.lerp(weight.from, weight.to, progress(weight.fade, time)) : 0;
    this.maxAngle = MathUtils.degToRad(constraint.maxDegrees);
    const faded = progress(constraint.fade, time);
    for (const aim of aims) {
      const share = aim.startShare * (1 - faded) + (aim === aims.at(-1) ? faded : 0);
      const point = aim.target && !aim.absent && share * this.weight > 0 && locate(aim.target);
      if (!point) continue;
      this.goals.push({ point, share });
      this.shares += share;
    }
  }

  solve(): void {
    if (this.shares === 0 || this.nodes.includes(-1)) return;
    if (this.constraint.kind === Kind.LOOK_AT) this.look();
    if (this.constraint.kind === Kind.TWO_BONE_IK) this.bendLimb();
  }

  private look(): void {
    const { nodes } = this;
    const last = nodes[nodes.length - 1];
    const forward = () =>
      toVector(this.constraint.axis).applyMatrix3(
        new Matrix3().setFromMatrix4(this.matrices[last]),
      );
    const animated = forward().normalize();
    if (animated.lengthSq() === 0) return;
    nodes.forEach((node, i) => {
      const direction = animated.clone().multiplyScalar(1 - this.shares);
      for (const { point, share } of this.goals) {
        const { axis, angle } = arc(animated, point.clone().sub(this.origin(last)));
        direction.addScaledVector(
          animated.clone().applyAxisAngle(axis, this.limited(angle)),
          share,
        );
      }
      const whole = arc(animated, direction);
      const goal = animated.clone().applyAxisAngle(whole.axis, whole.angle * this.weight);
      const left = arc(forward(), goal);
      this.rotate(node, about(left.axis, left.angle / (nodes.length - i)));
    });
  }

  /** A look lets go of a target that passes behind, so that it does not snap to the other side. */
  private limited(angle: number): number {
    const letGo = Math.min(LET_GO_ANGLE, Math.PI - this.maxAngle);
    if (angle <= Math.PI - letGo) return Math.min(angle, this.maxAngle);
    return (this.maxAngle * (Math.PI - angle)) / letGo;
  }

  private bendLimb(): void {
    const [top, middle, end] = this.nodes;
    const upper = this.origin(middle).sub(this.origin(top));
    const lower = this.origin(end).sub(this.origin(middle));
    const product = upper.length() * lower.length();
    if (product === 0) return;
    const weight = this.weight * this.shares;
    const way = this.origin(top).negate();
    for (const { point, share } of this.goals) way.addScaledVector(point, share / this.shares);

    const { axis: pole, minBendDegrees, maxBendDegrees } = this.constraint;
    const bent = arc(upper, lower);
    const hinge =
      Math.sin(bent.angle) >= STRAIGHT_SINE
        ? bent.axis
        : arc(upper, toVector(pole ?? { x: 0, y: 0, z: 1 }).negate()).axis;
    const cosine = (way.lengthSq() - upper.lengthSq() - lower.lengthSq()) / (2 * product);
    const bend = MathUtils.clamp(
      Math.acos(MathUtils.clamp(cosine, -1, 1)),
      MathUtils.degToRad(minBendDegrees),
      MathUtils.degToRad(maxBendDegrees),
    );
    this.rotate(middle, about(hinge, (bend - bent.angle) * weight));

    const line = this.origin(end).sub(this.origin(top));
    const toGoal = arc(line, way);
    const swing = about(toGoal.axis, Math.min(toGoal.angle, this.maxAngle) * weight);
    if (pole && line.lengthSq() > 0) {
      const along = line.normalize().applyQuaternion(swing);
      const outward = along.clone().cross(hinge.applyQuaternion(swing));
      const twist = Math.atan2(outward.clone().cross(pole).dot(along), outward.dot(pole));
      swing.premultiply(about(along, twist * weight));
    }
    this.rotate(top, swing);
  }

  private origin(node: number): Vector3 {
    return new Vector3().setFromMatrixPosition(this.matrices[node]);
  }

  /** Turns a node and its descendants about its origin. */
  private rotate(top: number, rotation: Quaternion): void {
    const pivot = this.origin(top);
    const turn = new Matrix4().makeRotationFromQuaternion(rotation);
    turn.setPosition(pivot.clone().sub(pivot.applyQuaternion(rotation)));
    for (let node = top; node < this.rig.subtreeEnds[top]; node++) {
      this.matrices[node].premultiply(turn);
    }
  }
}

/** The shortest turn from one direction to another. They may have any lengths. */
function arc(from: Vector3, to: Vector3): { axis: Vector3; angle: number } {
  const axis = from.clone().cross(to);
  const [sine, cosine] = [axis.length(), from.dot(to)];
  if (sine <= 1e-9 * Math.abs(cosine)) axis.set(0, from.z, -from.y);
  if (axis.lengthSq() === 0) axis.set(0, 1, 0);
  return { axis: axis.normalize(), angle: sine || cosine ? Math.atan2(sine, cosine) : 0 };
}

function about(axis: Vector3, angle: number): Quaternion {
  return new Quaternion().setFromAxisAngle(axis, angle);
}
