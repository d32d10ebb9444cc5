// The moves of ENCODING_COMPACT: see docs/wire-format.md. Its integers outgrow JavaScript's 32-bit
// operators, so they are worked with plain arithmetic.

import type { Quaternion, Vector3 } from "three";

const POSITION_STEPS = 512;
const ROTATION_STEPS = 800;
const MAX_ORDER = 16;
const MAX_WIDTH = 55;

class Bits {
  private at = 0;

  constructor(private readonly bytes: Uint8Array) {}

  /** Whether more than padding is left. */
  get remain(): boolean {
    const left = 8 * this.bytes.length - this.at;
    return left >= 8 || (left > 0 && this.bytes[this.at >> 3] >> (this.at & 7) !== 0);
  }

  /** An exponential Golomb code. */
  number(order: number): number {
    let width = order;
    while (this.bit() === 0) width++;
    if (width > MAX_WIDTH) throw new Error("an update holds a number that is too long");
    let value = 0;
    let place = 1;
    for (let i = 0; i < width; i++, place *= 2) value += place * this.bit();
    return value + (place - (1 << order));
  }

  private bit(): number {
    if (this.at === 8 * this.bytes.length) throw new Error("an update ends within a move");
    return (this.bytes[this.at >> 3] >> (this.at++ & 7)) & 1;
  }
}

/** Three integers, which are predicted to repeat their last step. */
class Predicted {
  readonly value = [0, 0, 0];
  private readonly stride = [0, 0, 0];
  private order = 0;

  constructor(private readonly longestStride: number) {}

  read(bits: Bits): void {
    const { value, stride } = this;
    let sum = 0;
    let longest = 0;
    for (let axis = 0; axis < 3; axis++) {
      const miss = bits.number(this.order);
      sum += miss;
      stride[axis] += miss % 2 === 0 ? miss / 2 : -(miss + 1) / 2;
      value[axis] += stride[axis];
      longest = Math.max(longest, Math.abs(stride[axis]));
    }
    if (longest > this.longestStride) stride.fill(0);
    this.order = Math.min(MAX_ORDER, 32 - Math.clz32(Math.min(sum / 8, 1 << MAX_ORDER)));
  }
}

/** The list by which deltas name entities, which both ends keep alike. */
export class Roster<Member> {
  private readonly tracks: { member: Member; position: Predicted; rotation: Predicted }[] = [];
  private readonly places = new Map<Member, number>();

  add(member: Member): void {
    this.places.set(member, this.tracks.length);
    this.tracks.push({ member, position: new Predicted(32767), rotation: new Predicted(400) });
  }

  remove(member: Member): void {
    const place = this.places.get(member);
    const last = place === undefined ? undefined : this.tracks.pop();
    if (place === undefined || !last) return;
    if (last.member !== member) this.tracks[place] = last;
    this.places.set(last.member, place).delete(member);
  }

  /** For each move, sets `position` and `rotation`, and calls `onMove`. */
  read(
    deltas: Uint8Array,
    position: Vector3,
    rotation: Quaternion,
    onMove: (member: Member) => void,
  ): void {
    const bits = new Bits(deltas);
    for (let index = 0; bits.remain; index++) {
      index += bits.number(0);
      const track = this.tracks.at(index);
      if (!track) throw new Error("an update moves an entity that is not in view");
      track.position.read(bits);
      track.rotation.read(bits);

      const { x, y, z } = position.fromArray(track.rotation.value).divideScalar(ROTATION_STEPS);
      rotation.set(2 * x, 2 * y, 2 * z, 1 - position.lengthSq()).normalize();
      position.fromArray(track.position.value).divideScalar(POSITION_STEPS);
      onMove(track.member);
    }
  }
}
