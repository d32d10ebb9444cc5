// A coarser level of detail, for what is small on the screen.

import { MeshoptSimplifier } from "meshoptimizer/simplifier";
import { BufferAttribute } from "three";

import type { Part } from "./shape.js";

/** How far the surface may move, as a share of the part's size. */
const ERROR = 0.02;
/** The size on the screen, in pixels, below which that does not show. */
export const COARSE_PIXELS = 1 / ERROR;

export const simplifierReady = MeshoptSimplifier.ready;

/** Fewer triangles over the same vertices. */
export function coarseIndex({ geometry, topology }: Part): BufferAttribute | null {
  const { index, attributes } = geometry;
  if (!index || topology !== "triangles") return index;
  const colors = geometry.hasAttribute("color") ? attributes.color : undefined;
  const [indices] = MeshoptSimplifier.simplifyWithAttributes(
    Uint32Array.from(index.array),
    Float32Array.from(attributes.position.array),
    3,
    Float32Array.from(colors?.array ?? []),
    colors?.itemSize ?? 0,
    colors ? [0.1, 0.1, 0.1] : [],
    null,
    0,
    ERROR,
    ["Permissive"],
  );
  return indices.length > 0 ? new BufferAttribute(indices, 1) : index;
}
