// The instances of one shape at one level of detail: a draw call for each part, however many.

import {
  type BufferAttribute,
  DoubleSide,
  Group,
  InstancedBufferGeometry,
  LineSegments,
  type Material,
  type Matrix4,
  Mesh,
  MeshBasicMaterial,
  MeshDepthMaterial,
  MeshPhysicalMaterial,
  MeshStandardMaterial,
  Points,
  PointsMaterial,
} from "three";

import type { SeenEntity } from "../replica/seen_entity.js";
import { instanced } from "./instancing.js";
import type { Part } from "./shape.js";
import { TexelBuffer } from "./texel_buffer.js";

/** A blended surface counts as opaque from this alpha on, as on the server. */
const LEAST_OPAQUE_ALPHA = 0.99;

interface Drawable {
  part: Part;
  object: Mesh | LineSegments | Points;
  geometry: InstancedBufferGeometry;
  shaded: Material;
  picking: Material;
}

export class Batch {
  readonly group = new Group();
  count = 0;
  private readonly instances = new TexelBuffer();
  private readonly drawables: Drawable[];
  private mirrored = false;
  private translucent = false;

  constructor(parts: Part[], indexOf: (part: Part) => BufferAttribute | null, poses: TexelBuffer) {
    const buffers = { instances: this.instances, poses };
    this.drawables = parts.flatMap(withOpaqueLayer).map((part) => {
      const geometry = new InstancedBufferGeometry().setIndex(indexOf(part));
      geometry.attributes = part.geometry.attributes;
      geometry.morphAttributes = part.geometry.morphAttributes;
      geometry.morphTargetsRelative = true;

      const shaded = instanced(shadedMaterial(part), part, buffers);
      const picking = instanced(plainMaterial(part), part, buffers);
      picking.defines = { ...picking.defines, PICKING: 1 };
      const object = makeObject(part, geometry, shaded);
      object.customDepthMaterial = instanced(new MeshDepthMaterial(), part, buffers);
      object.receiveShadow = part.topology === "triangles";
      object.castShadow = object.receiveShadow && !letsSunThrough(part.material);
      object.frustumCulled = false;
      this.group.add(object);
      return { part, object, geometry, shaded, picking };
    });
  }

  begin(): void {
    this.count = this.instances.length = 0;
  }

  add(seen: SeenEntity, transform: Matrix4, pose: number, pick: number): void {
    const { tint, description } = seen;
    const { scale } = seen.shown;
    const alpha = description.tint?.a ?? 1;
    this.instances.pushMatrix(transform);
    this.instances.push(tint.r, tint.g, tint.b, alpha);
    this.instances.push(pose, pick);
    this.mirrored ||= scale.x * scale.y * scale.z < 0;
    this.translucent ||= alpha < 1;
    this.count++;
  }

  /** From the first mirrored instance on, the shader culls back faces itself. */
  end(poseIsMirrored: boolean): void {
    this.instances.upload();
    this.group.visible = this.count > 0;
    for (const { part, geometry, shaded, picking } of this.drawables) {
      geometry.instanceCount = this.count;
      const side = this.mirrored || poseIsMirrored ? DoubleSide : part.material.side;
      const transparent = this.translucent || part.material.transparent;
      if (side === shaded.side && transparent === shaded.transparent) continue;
      Object.assign(shaded, { side, transparent, needsUpdate: true });
      Object.assign(picking, { side, needsUpdate: true });
    }
  }

  /** While on, each instance is drawn in the colour of its pick number. */
  setPicking(on: boolean): void {
    for (const { object, shaded, picking } of this.drawables) {
      object.material = on ? picking : shaded;
    }
  }

  dispose(): void {
    this.instances.dispose();
    for (const { object, geometry, shaded, picking } of this.drawables) {
      for (const each of [geometry, shaded, picking, object.customDepthMaterial]) each?.dispose();
    }
  }
}

/** The opaque pixels of a blended part are also drawn as opaque ones, so that they hide each other. */
function withOpaqueLayer(part: Part): Part[] {
  const { material, topology } = part;
  const isGlass = material instanceof MeshPhysicalMaterial && material.transmission > 0;
  const mayBeOpaque = material.transparent && material.opacity >= LEAST_OPAQUE_ALPHA;
  if (!mayBeOpaque || isGlass || topology !== "triangles") return [part];
  const opaque = { transparent: false, depthWrite: true, alphaTest: LEAST_OPAQUE_ALPHA };
  return [{ ...part, material: Object.assign(material.clone(), opaque) }, part];
}

function letsSunThrough(material: Material): boolean {
  if (!(material instanceof MeshPhysicalMaterial) || material.transmissionMap) return false;
  return material.transmission * (1 - material.metalness) > 0.5;
}

function makeObject({ topology }: Part, geometry: InstancedBufferGeometry, material: Material) {
  if (topology === "points") return new Points(geometry, material);
  return topology === "lines" ? new LineSegments(geometry, material) : new Mesh(geometry, material);
}

function plainMaterial({ topology, material }: Part): MeshBasicMaterial | PointsMaterial {
  if (topology === "points") return new PointsMaterial({ size: 3, sizeAttenuation: false });
  return new MeshBasicMaterial({ side: material.side });
}

function shadedMaterial(part: Part): Material {
  const { geometry, material: source } = part;
  const material = part.topology === "triangles" ? source.clone() : plainMaterial(part);
  if ("color" in source) Object.assign(material, { color: source.color });
  material.vertexColors = geometry.hasAttribute("color");
  material.toneMapped = material instanceof MeshStandardMaterial;
  if (material instanceof MeshStandardMaterial) {
    material.flatShading = !geometry.hasAttribute("normal");
    // Tangents that three.js derives point the other way than glTF's.
    if (!geometry.hasAttribute("tangent")) {
      material.normalScale.y *= -1;
      if (material instanceof MeshPhysicalMaterial) material.clearcoatNormalScale.y *= -1;
    }
  }
  return material;
}
