import { Quaternion, Vector3 } from "three";

/** Samples kept, which must span the delay that the world is drawn with. */
const LENGTH = 8;
/** A time, a position and a rotation. */
const STRIDE = 8;

const nextPosition = new Vector3();
const nextRotation = new Quaternion();

/** An entity's last few places, for drawing it between two updates. */
export class Trail {
  private readonly samples = new Float64Array(LENGTH * STRIDE);
  private count = 0;

  /** After a silence longer than `maxGap`, the entity is taken to have stood still until then. */
  add(time: number, position: Vector3, rotation: Quaternion, maxGap: number): void {
    const { samples } = this;
    if (this.count > 0) {
      const last = this.offset(this.count - 1);
      if (samples[last] === time) {
        this.count--;
      } else if (time - samples[last] > maxGap) {
        const copy = this.offset(this.count++);
        samples.copyWithin(copy, last, last + STRIDE);
        samples[copy] = time - maxGap;
      }
    }
    const at = this.offset(this.count++);
    samples[at] = time;
    position.toArray(samples, at + 1);
    rotation.toArray(samples, at + 4);
  }

  /** Outside the trail, its nearest end holds. */
  read(time: number, position: Vector3, rotation: Quaternion): void {
    const { samples, count } = this;
    const oldest = Math.max(0, count - LENGTH);
    let index = count - 1;
    while (index > oldest && samples[this.offset(index)] > time) index--;

    const from = this.offset(index);
    position.fromArray(samples, from + 1);
    rotation.fromArray(samples, from + 4);
    if (index === count - 1 || time <= samples[from]) return;
    const to = this.offset(index + 1);
    const share = (time - samples[from]) / (samples[to] - samples[from]);
    position.lerp(nextPosition.fromArray(samples, to + 1), share);
    rotation.slerp(nextRotation.fromArray(samples, to + 4), share);
  }

  private offset(index: number): number {
    return (index % LENGTH) * STRIDE;
  }
}
