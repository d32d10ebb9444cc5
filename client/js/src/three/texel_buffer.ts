import { DataTexture, FloatType, type Matrix4, RGBAFormat } from "three";

/** Texels in a row. */
export const TEXELS_PER_ROW = 1024;

/** A list of four-number texels that is written afresh for each frame, for shaders to read. */
export class TexelBuffer {
  length = 0;
  private data = new Float32Array(4 * TEXELS_PER_ROW);
  /** Materials share this object, so they follow when the texture is replaced. */
  readonly uniform = { value: this.makeTexture() };

  push(x: number, y = 0, z = 0, w = 0): void {
    const at = 4 * this.length++;
    if (at === this.data.length) this.grow();
    const { data } = this;
    data[at] = x;
    data[at + 1] = y;
    data[at + 2] = z;
    data[at + 3] = w;
  }

  /** As three rows. */
  pushMatrix({ elements: e }: Matrix4): void {
    for (let row = 0; row < 3; row++) this.push(e[row], e[row + 4], e[row + 8], e[row + 12]);
  }

  upload(): void {
    if (this.length > 0) this.uniform.value.needsUpdate = true;
  }

  dispose(): void {
    this.uniform.value.dispose();
  }

  private grow(): void {
    const old = this.data;
    this.data = new Float32Array(2 * old.length);
    this.data.set(old);
    this.dispose();
    this.uniform.value = this.makeTexture();
  }

  private makeTexture(): DataTexture {
    const height = this.data.length / (4 * TEXELS_PER_ROW);
    return new DataTexture(this.data, TEXELS_PER_ROW, height, RGBAFormat, FloatType);
  }
}
