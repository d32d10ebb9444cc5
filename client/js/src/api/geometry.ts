import { Color, Matrix4, Quaternion, SRGBColorSpace, Vector3, type Vector3Like } from "three";

import type { Color as WireColor, Transform as WireTransform } from "#proto/geometry_pb";

export const ORIGIN: Vector3Like = { x: 0, y: 0, z: 0 };
export const UNIT_SCALE: Vector3Like = { x: 1, y: 1, z: 1 };
export const NO_ROTATION = { x: 0, y: 0, z: 0, w: 1 };

/** Scales, then rotates, then moves. */
export class Transform {
  readonly position = new Vector3();
  readonly rotation = new Quaternion();
  readonly scale = new Vector3(1, 1, 1);

  /** Absent parts are the identity's. */
  fromMessage(wire: WireTransform | undefined): this {
    this.position.copy(wire?.position ?? ORIGIN);
    this.rotation.copy(wire?.rotation ?? NO_ROTATION);
    this.scale.copy(wire?.scale ?? UNIT_SCALE);
    return this;
  }

  /** Takes it from the space of `parent` to the space that `parent` is in. */
  premultiply({ position, rotation, scale }: Transform): this {
    this.position.multiply(scale).applyQuaternion(rotation).add(position);
    this.rotation.premultiply(rotation);
    this.scale.multiply(scale);
    return this;
  }

  toMatrix(): Matrix4 {
    return new Matrix4().compose(this.position, this.rotation, this.scale);
  }
}

export function toVector(vector: Vector3Like = ORIGIN): Vector3 {
  return new Vector3().copy(vector);
}

export function toLinear({ r, g, b }: WireColor): Color {
  return new Color().setRGB(r, g, b, SRGBColorSpace);
}

/** How much a scale can enlarge a sphere. */
export function largestScale({ x, y, z }: Vector3Like = UNIT_SCALE): number {
  return Math.max(Math.abs(x), Math.abs(y), Math.abs(z));
}
