// What a controller takes away from the clips, applied to the numbers of a pose.

import { MathUtils, Quaternion, type Vector3Like } from "three";

import type { Controller, Controller_TurnTween, Controller_VectorTween } from "#proto/animation_pb";
import { NO_ROTATION, ORIGIN, toVector } from "../api/geometry.js";
import type { Rig } from "./rig.js";
import { numberAt, progress } from "./timing.js";

export function applyOverrides(rig: Rig, controller: Controller, time: number, values: number[]) {
  for (const { node, position, rotation, scale } of controller.nodes) {
    const index = rig.nodeNamed(node);
    if (index === undefined) continue;
    const offsets = rig.offsets[index];
    if (position) overrideVector(position, time, values, offsets.position);
    if (rotation) overrideRotation(rotation, time, values, offsets.rotation);
    if (scale) overrideVector(scale, time, values, offsets.scale);
  }
  for (const { node, target, weight } of controller.morphs) {
    const offset = rig.morphNamed(node, target);
    if (weight && offset !== undefined) values[offset] = numberAt(weight, time, values[offset]);
  }
}

function overrideVector(tween: Controller_VectorTween, time: number, values: number[], at: number) {
  const goal = tween.releasing ? toVector().fromArray(values, at) : toVector(tween.to);
  toVector(tween.from).lerp(goal, progress(tween.fade, time)).toArray(values, at);
}

function overrideRotation(tween: Controller_TurnTween, time: number, values: number[], at: number) {
  const { to, from = to } = tween;
  if (!to || !from) return;
  const share = progress(tween.fade, time);
  const rotation = new Quaternion().copy(from.base ?? NO_ROTATION);
  if (tween.releasing) {
    rotation.multiply(turn(to.axis, from.degrees));
    rotation.slerp(new Quaternion().fromArray(values, at), share);
  } else {
    rotation.slerp(new Quaternion().copy(to.base ?? NO_ROTATION), share);
    rotation.multiply(turn(to.axis, MathUtils.lerp(from.degrees, to.degrees, share)));
  }
  rotation.toArray(values, at);
}

function turn(axis: Vector3Like | undefined, degrees: number): Quaternion {
  return new Quaternion().setFromAxisAngle(axis ?? ORIGIN, MathUtils.degToRad(degrees));
}
