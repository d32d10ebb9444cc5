import { Color, SRGBColorSpace, Vector3, type Vector3Like } from "three";

import type { Color as WireColor } from "#proto/geometry_pb";

export const ORIGIN: Vector3Like = { x: 0, y: 0, z: 0 };
export const UNIT_SCALE: Vector3Like = { x: 1, y: 1, z: 1 };
export const NO_ROTATION = { x: 0, y: 0, z: 0, w: 1 };

export function toVector(vector: Vector3Like = ORIGIN): Vector3 {
  return new Vector3().copy(vector);
}

export function toWire({ x, y, z }: Vector3Like): Vector3Like {
  return { x, y, z };
}

export function toLinear({ r, g, b }: WireColor): Color {
  return new Color().setRGB(r, g, b, SRGBColorSpace);
}

/** How much a scale can enlarge a sphere. */
export function largestScale({ x, y, z }: Vector3Like = UNIT_SCALE): number {
  return Math.max(Math.abs(x), Math.abs(y), Math.abs(z));
}
