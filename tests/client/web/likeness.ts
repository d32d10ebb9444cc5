import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";

import { PNG } from "pngjs";

/** The rest is outline, which two renderers draw each in its own way. */
const ALIKE = 0.96;

/** That two pictures hide the same parts of the sky. If not, both are saved to be looked at. */
export function assertAlike(a: PNG, b: PNG, name: string): void {
  assert.deepEqual([a.width, a.height], [b.width, b.height]);
  // By brightness, which a JPEG keeps sharp where it blurs colour.
  const isSolid = ({ data }: PNG, at: number) =>
    0.3 * data[at] + 0.59 * data[at + 1] + 0.11 * data[at + 2] < 140;
  let [both, either] = [0, 0];
  for (let at = 0; at < a.data.length; at += 4) {
    both += Number(isSolid(a, at) && isSolid(b, at));
    either += Number(isSolid(a, at) || isSolid(b, at));
  }
  if (either > 1000 && both > ALIKE * either) return;

  const stem = `build/js-tests/${name}`;
  [a, b].forEach((picture, i) => writeFileSync(`${stem}-${i}.png`, PNG.sync.write(picture)));
  assert.fail(`${stem}-*.png differ: of ${either} solid pixels, they share ${both}`);
}
