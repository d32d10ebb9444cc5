// The moves of ENCODING_COMPACT: see docs/wire-format.md.

import type { Quaternion, Vector3 } from "three";

import { BitReader, unzigzag } from "./bits.js";

const POSITION_STEPS = 512;
const ROTATION_STEPS = 800;
const MAX_ORDER = 16;

/** Three integers, which are predicted to repeat their last step. */
class TrackPart {
  readonly value = [0, 0, 0];
  private readonly stride = [0, 0, 0];
  private order = 0;

  constructor(private readonly longestStride: number) {}

  read(bits: BitReader): void {
    const { value, stride } = this;
    let sum = 0;
    let longest = 0;
    for (let axis = 0; axis < 3; axis++) {
      const miss = bits.number(this.order);
      sum += miss;
      stride[axis] += unzigzag(miss);
      value[axis] += stride[axis];
      longest = Math.max(longest, Math.abs(stride[axis]));
    }
    if (longest > this.longestStride) stride.fill(0);
    this.order = Math.min(MAX_ORDER, 32 - Math.clz32(Math.min(sum / 8, 1 << MAX_ORDER)));
  }
}

/** The list by which deltas and patches name entities, which both ends keep alike. */
export class MemberList<Member> {
  private readonly tracks: { member: Member; position: TrackPart; rotation: TrackPart }[] = [];
  private readonly places = new Map<Member, number>();

  at(index: number): Member | undefined {
    return this.tracks.at(index)?.member;
  }

  add(member: Member): void {
    this.places.set(member, this.tracks.length);
    this.tracks.push({ member, position: new TrackPart(32767), rotation: new TrackPart(400) });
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
    const bits = new BitReader(deltas);
    for (let index = 0; bits.hasMore; index++) {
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
