import { Quaternion, Vector3 } from "three";

/** The world times of an update. */
export interface Timing {
  time: number;
  /** The update's changes date from this time. */
  previous: number;
  /** The earliest time that may still be drawn. */
  oldest: number;
  /** 0 is a pause. */
  pace: number;
}

const MAX_SAMPLES = 256;
/** A time, a position and a rotation. */
const STRIDE = 8;

const nextPosition = new Vector3();
const nextRotation = new Quaternion();

/** An entity's last places, for drawing it between two updates. One that stands still has one. */
export class Trail {
  /** A ring buffer. */
  private samples = new Float64Array(STRIDE);
  private first = 0;
  private count = 0;

  restart(time: number, position: Vector3, rotation: Quaternion): void {
    this.count = 0;
    this.push(time, position, rotation, time);
  }

  /** The entity is taken to have stood still until the world time `since`. */
  add(since: number, { time, oldest }: Timing, position: Vector3, rotation: Quaternion): void {
    if (this.count > 0 && this.timeOf(this.count - 1) >= time) {
      this.count--;
    } else if (this.count > 0 && this.timeOf(this.count - 1) < since) {
      this.read(Infinity, nextPosition, nextRotation);
      this.push(since, nextPosition, nextRotation, oldest);
    }
    this.push(time, position, rotation, oldest);
  }

  /** Outside the trail, its nearest end holds. */
  read(time: number, position: Vector3, rotation: Quaternion): void {
    const { samples, count } = this;
    let index = count - 1;
    while (index > 0 && this.timeOf(index) > time) index--;

    const from = this.offset(index);
    position.fromArray(samples, from + 1);
    rotation.fromArray(samples, from + 4);
    if (index === count - 1 || time <= samples[from]) return;
    const to = this.offset(index + 1);
    const share = (time - samples[from]) / (samples[to] - samples[from]);
    position.lerp(nextPosition.fromArray(samples, to + 1), share);
    rotation.slerp(nextRotation.fromArray(samples, to + 4), share);
  }

  private push(time: number, position: Vector3, rotation: Quaternion, oldest: number): void {
    if (this.count * STRIDE === this.samples.length) this.makeRoom(oldest);
    const at = this.offset(this.count++);
    this.samples[at] = time;
    position.toArray(this.samples, at + 1);
    rotation.toArray(this.samples, at + 4);
  }

  /** Drops the first sample if the rest reach back to `oldest`, and otherwise grows. */
  private makeRoom(oldest: number): void {
    const { samples, count } = this;
    if (count === MAX_SAMPLES || (count > 2 && this.timeOf(1) <= oldest)) {
      this.first = (this.first + 1) % count;
      this.count--;
      return;
    }
    const start = this.offset(0);
    this.samples = new Float64Array(2 * samples.length);
    this.samples.set(samples.subarray(start));
    this.samples.set(samples.subarray(0, start), samples.length - start);
    this.first = 0;
  }

  private timeOf(index: number): number {
    return this.samples[this.offset(index)];
  }

  private offset(index: number): number {
    return ((this.first + index) * STRIDE) % this.samples.length;
  }
}
