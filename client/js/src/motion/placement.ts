// Where an entity is in its parent's space at a world time, by the formulas of docs/wire-format.md.

import { MathUtils, Matrix4, Quaternion, Vector3 } from "three";

import { Loop } from "#proto/animation_pb";
import type { Entity, Glide, Motion, Motion_Path, Motion_Spin } from "#proto/entity_pb";
import { progress } from "../anim/timing.js";
import { ORIGIN, toVector, Transform } from "../api/geometry.js";
import { Route, type Spot } from "./route.js";

export type Placement = Pick<Entity, "transform" | "glide" | "motions">;

const UP = new Vector3(0, 1, 0);
const FORWARD = new Vector3(0, 0, 1);

const routes = new WeakMap<Motion_Path, Route>();

export function localTransformAt(
  { transform, glide, motions }: Placement,
  time: number,
  out = new Transform(),
): Transform {
  out.fromMessage(transform);
  if (glide) applyGlide(glide, time, out);
  for (const motion of motions) applyMotion(motion, time, out);
  return out;
}

function applyGlide(glide: Glide, time: number, out: Transform): void {
  const from = new Transform().fromMessage(glide.from);
  out.position.lerp(from.position, 1 - progress(glide.position, time));
  out.rotation.slerp(from.rotation, 1 - progress(glide.rotation, time));
  out.scale.lerp(from.scale, 1 - progress(glide.scale, time));
}

function applyMotion({ kind, startTime = 0 }: Motion, time: number, out: Transform): void {
  const seconds = Math.max(time - startTime, 0);
  switch (kind.case) {
    case "linear":
      out.position.addScaledVector(kind.value.velocity ?? ORIGIN, seconds);
      break;
    case "oscillate": {
      const { axis = ORIGIN, amplitude, periodSeconds, phaseDegrees } = kind.value;
      const sine = Math.sin(radians(phaseDegrees + (360 * seconds) / periodSeconds));
      out.position.addScaledVector(axis, amplitude * sine);
      break;
    }
    case "spin":
      applySpin(kind.value, seconds, out);
      break;
    case "path":
      applyPath(kind.value, seconds, out);
      break;
  }
}

function applySpin(spin: Motion_Spin, seconds: number, { position, rotation, scale }: Transform) {
  const pivot = toVector(spin.pivot).multiply(scale);
  const angle = radians(spin.phaseDegrees + spin.degreesPerSecond * seconds);
  position.add(pivot.clone().applyQuaternion(rotation));
  rotation.multiply(new Quaternion().setFromAxisAngle(spin.axis ?? UP, angle));
  position.sub(pivot.applyQuaternion(rotation));
}

function applyPath(path: Motion_Path, seconds: number, { position, rotation }: Transform): void {
  const spot = spotAfter(path, seconds);
  position.add(spot.position);
  if (!path.faceForward || routeOf(path).length === 0) return;
  if (path.turnSeconds > 0) turnUpright(path, seconds, rotation);
  else face(spot.heading, rotation);
}

function routeOf(path: Motion_Path): Route {
  let route = routes.get(path);
  if (!route) {
    const closed = path.loop !== Loop.ONCE && path.loop !== Loop.PING_PONG;
    routes.set(path, (route = new Route(path.points, closed, path.smooth)));
  }
  return route;
}

function spotAfter(path: Motion_Path, seconds: number): Spot {
  const route = routeOf(path);
  const { length } = route;
  const distance = path.startDistance + (path.speed ?? 1) * seconds;
  if (path.loop === Loop.ONCE || length === 0) return route.at(Math.min(distance, length));
  const inRound = distance % (path.loop === Loop.PING_PONG ? 2 * length : length);
  if (inRound <= length) return route.at(inRound);
  const spot = route.at(2 * length - inRound);
  spot.heading.negate();
  return spot;
}

/** It faces from where it was half a turn ago to where it will be half a turn from now. */
function turnUpright(path: Motion_Path, seconds: number, rotation: Quaternion): void {
  const { loop, speed = 1, startDistance, turnSeconds } = path;
  const left = Math.max(routeOf(path).length - startDistance, 0);
  const at = loop === Loop.ONCE && speed > 0 ? Math.min(seconds, left / speed) : seconds;
  const behind = spotAfter(path, Math.max(at - turnSeconds / 2, 0)).position;
  const { x, z } = spotAfter(path, at + turnSeconds / 2).position.sub(behind);
  if (x * x + z * z < 1e-18) return;
  const facing = new Quaternion().setFromAxisAngle(UP, Math.atan2(x, z));
  rotation.slerp(facing, Math.min(at / turnSeconds, 1));
}

/** Takes +Z to `heading`, and keeps +Y as near to up as it can. */
function face(heading: Vector3, rotation: Quaternion): void {
  const z = heading.normalize();
  const y = UP.clone().projectOnPlane(z);
  if (y.lengthSq() < 1e-12) y.copy(FORWARD).projectOnPlane(z);
  y.normalize();
  rotation.setFromRotationMatrix(new Matrix4().makeBasis(y.clone().cross(z), y, z));
}

/** Whole turns are taken out first, since they would cost precision. */
function radians(degrees: number): number {
  return MathUtils.degToRad(degrees % 360);
}
