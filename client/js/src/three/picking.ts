import { type PerspectiveCamera, type WebGLRenderer, WebGLRenderTarget } from "three";

import type { SeenEntity } from "../replica/seen_entity.js";
import type { EntityRenderer } from "./entity_renderer.js";

/** A click that misses still picks what is within this square, in CSS pixels. */
const PICK_SIDE = 9;
/** A click that hits prefers an entity in that square which is this much smaller than what it hit. */
const MUCH_SMALLER = 0.1;

/** A place in the window, as a pointer's event has it. */
export interface PointerPosition {
  clientX: number;
  clientY: number;
}

/** What the last frame showed at a point, in the very pose that it showed. */
export function pick(
  renderer: WebGLRenderer,
  camera: PerspectiveCamera,
  entities: EntityRenderer,
  point: PointerPosition,
): SeenEntity | undefined {
  const { left, top, width, height } = renderer.domElement.getBoundingClientRect();
  const [x, y] = [point.clientX - left - PICK_SIDE / 2, point.clientY - top - PICK_SIDE / 2];
  const target = new WebGLRenderTarget(PICK_SIDE, PICK_SIDE);
  camera.setViewOffset(width, height, x, y, PICK_SIDE, PICK_SIDE);
  entities.setPicking(true);
  renderer.setRenderTarget(target);
  renderer.render(entities.group, camera);
  renderer.setRenderTarget(null);
  entities.setPicking(false);
  camera.clearViewOffset();

  const pixels = new Uint8Array(4 * PICK_SIDE ** 2);
  renderer.readRenderTargetPixels(target, 0, 0, PICK_SIDE, PICK_SIDE, pixels);
  target.dispose();
  const numbers = Array.from(
    { length: PICK_SIDE ** 2 },
    (_, i) => (pixels[4 * i] << 16) | (pixels[4 * i + 1] << 8) | pixels[4 * i + 2],
  );
  const middleFirst = new Set([numbers[numbers.length >> 1], ...numbers].filter(Boolean));
  const found = [...middleFirst].map((number) => entities.drawn[number - 1]);
  const size = (seen: SeenEntity) => entities.boundsOf(seen).radius;
  return found.find((seen) => size(seen) < MUCH_SMALLER * size(found[0])) ?? found.at(0);
}
