// The bit streams of docs/wire-format.md. Their integers outgrow JavaScript's 32-bit operators, so
// they are worked with plain arithmetic.

const MAX_WIDTH = 55;

export class BitReader {
  private at = 0;

  constructor(private readonly bytes: Uint8Array) {}

  /** Whether more than padding is left. */
  get hasMore(): boolean {
    const left = 8 * this.bytes.length - this.at;
    return left >= 8 || (left > 0 && this.bytes[this.at >> 3] >> (this.at & 7) !== 0);
  }

  bit(): number {
    if (this.at === 8 * this.bytes.length) throw new Error("an update is cut short");
    return (this.bytes[this.at >> 3] >> (this.at++ & 7)) & 1;
  }

  /** A number of so many bits, lowest first. */
  bits(count: number): number {
    let value = 0;
    for (let i = 0, place = 1; i < count; i++, place *= 2) value += place * this.bit();
    return value;
  }

  /** Counts the 0 bits before the next 1. */
  zeros(most: number): number {
    let count = 0;
    while (this.bit() === 0) count++;
    if (count > most) throw new Error("an update holds a code that is too long");
    return count;
  }

  /** An exponential Golomb code. */
  number(order: number): number {
    const width = order + this.zeros(MAX_WIDTH - order);
    return this.bits(width) + (2 ** width - 2 ** order);
  }
}

/** 0, 1, 2, 3, ... stand for 0, -1, 1, -2, ... */
export function unzigzag(code: number): number {
  return code % 2 === 0 ? code / 2 : -(code + 1) / 2;
}
