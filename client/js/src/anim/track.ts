import { Quaternion } from "three";

import {
  type Rig_Track,
  Rig_Track_Interpolation as Interpolation,
  Rig_Track_Property as Property,
} from "#proto/rig_pb";

/** One property of one node over time, as glTF defines it. */
export class Track {
  readonly node: number;
  readonly isRotation: boolean;
  /** How many numbers the property has. */
  readonly width: number;
  private readonly isCubic: boolean;

  /** `offset` is the property's place among the numbers of a whole pose. */
  constructor(
    private readonly keys: Rig_Track,
    readonly offset: number,
  ) {
    this.node = keys.node;
    this.isRotation = keys.property === Property.ROTATION;
    this.isCubic = keys.interpolation === Interpolation.CUBIC;
    this.width = keys.values.length / keys.times.length / (this.isCubic ? 3 : 1);
  }

  /** Writes the value at a clip time to the start of `out`. */
  sample(clipTime: number, out: number[]): void {
    const { times, values, interpolation } = this.keys;
    const { width } = this;
    const time = Math.fround(clipTime);
    const key = lastAtOrBefore(times, time);
    const from = (this.isCubic ? 3 * key + 1 : key) * width;
    const span = times[key + 1] - times[key];
    const t = (time - times[key]) / span;

    if (key === times.length - 1 || t <= 0 || interpolation === Interpolation.STEP) {
      for (let i = 0; i < width; i++) out[i] = values[from + i];
    } else if (this.isCubic) {
      for (let i = 0; i < width; i++) {
        const at = (group: number) => values[from + group * width + i];
        out[i] = hermite(at(0), at(1) * span, at(2) * span, at(3), t);
      }
    } else if (this.isRotation) {
      Quaternion.slerpFlat(out, 0, values, from, values, from + width, t);
    } else {
      for (let i = 0; i < width; i++) {
        out[i] = values[from + i] * (1 - t) + values[from + width + i] * t;
      }
    }
    if (this.isRotation) normalize(out, 0);
  }
}

/** Gives the quaternion at `offset` unit length. */
export function normalize(values: number[], offset: number): void {
  let square = 0;
  for (let i = offset; i < offset + 4; i++) square += values[i] * values[i];
  const length = Math.sqrt(square) || 1;
  for (let i = offset; i < offset + 4; i++) values[i] /= length;
}

function hermite(from: number, leaving: number, arriving: number, to: number, t: number): number {
  const s = 1 - t;
  return s * s * ((1 + 2 * t) * from + t * leaving) + t * t * ((1 + 2 * s) * to - s * arriving);
}

/** Or 0, before the first. */
function lastAtOrBefore(times: number[], time: number): number {
  let low = 0;
  let high = times.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (times[middle] <= time) low = middle;
    else high = middle - 1;
  }
  return low;
}
