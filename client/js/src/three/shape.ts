// A model, ready to draw: its triangles come from its GLB, and its skeleton and clips from its rig.

import { create } from "@bufbuild/protobuf";
import {
  type BufferAttribute,
  type BufferGeometry,
  type Material,
  Matrix4,
  MeshStandardMaterial,
  OctahedronGeometry,
} from "three";
import type { GLTFParser } from "three/addons/loaders/GLTFLoader.js";

import type { Entity } from "#proto/entity_pb";
import { RigSchema } from "#proto/rig_pb";
import { Rig } from "../anim/rig.js";
import type { Client } from "../api/client.js";
import { isHidden, makeLoader, type Visibility } from "./gltf.js";

export interface Part {
  /** The node of the rig that holds its mesh. */
  readonly node: number;
  readonly geometry: BufferGeometry;
  readonly material: Material;
  /** What takes its place in each of the model's variants that changes it, by name. */
  readonly variants?: ReadonlyMap<string, Material>;
  readonly topology: "points" | "lines" | "triangles";
  /** Groups of four joints for each vertex. With none, it is rigid. */
  readonly jointSets: number;
  /** Texels from the start of a pose. */
  readonly firstMatrix: number;
  readonly firstMorph: number;
}

/** One matrix of a pose: a node's, after the inverse bind matrix if it is a joint. */
export interface Binding {
  readonly node: number;
  readonly inverseBind?: Matrix4;
}

export interface Shape {
  readonly rig: Rig;
  readonly parts: Part[];
  readonly bindings: Binding[];
  /** The names of the nodes that the model hides by itself. */
  readonly hiddenNodes: string[];
}

interface GltfPrimitive {
  mode: number;
  material: number;
  extensions?: {
    KHR_materials_variants?: { mappings: { material: number; variants: number[] }[] };
  };
}

/** What the server's exporter writes, as far as it is read here. */
interface Gltf {
  nodes: {
    name: string;
    mesh?: number;
    skin?: number;
    children?: number[];
    extensions?: Visibility;
  }[];
  meshes: { primitives: GltfPrimitive[] }[];
  extensions?: { KHR_materials_variants?: { variants: { name: string }[] } };
  skins: { joints: number[]; inverseBindMatrices: number }[];
  scenes?: unknown;
  animations?: unknown;
}

const MARKER_RADIUS = 0.25;

/** For an entity that has no model, or whose model cannot be had. */
export function markerShape(): Shape {
  const corner = (x: number) => ({ x, y: x, z: x });
  const bounds = { min: corner(-MARKER_RADIUS), max: corner(MARKER_RADIUS) };
  const rig = new Rig(
    create(RigSchema, {
      nodes: [{ name: "marker", bounds }],
      boundingSphere: { radius: MARKER_RADIUS },
      bounds,
    }),
  );
  const part: Part = {
    node: 0,
    geometry: new OctahedronGeometry(MARKER_RADIUS),
    material: new MeshStandardMaterial({ color: 0xffb347, emissive: 0x552a00 }),
    topology: "triangles",
    jointSets: 0,
    firstMatrix: 0,
    firstMorph: 0,
  };
  return { rig, parts: [part], bindings: [{ node: 0 }], hiddenNodes: [] };
}

/** For each node, whether the entity or its model hides it. */
export function hiddenNodesOf(shape: Shape, { hiddenNodes, shownNodes }: Entity): boolean[] {
  const hiddenByModel = shape.hiddenNodes.filter((name) => !shownNodes.includes(name));
  return shape.rig.branches([...hiddenNodes, ...hiddenByModel]);
}

export async function downloadShape(client: Client, name: string, hash: string): Promise<Shape> {
  const rig = await client.loadRig(name, hash);
  const glb = await client.fetchModelFile(name, "model.glb", { hash });
  const parser = await open(await glb.arrayBuffer());
  const gltf = parser.json as Gltf;
  const rigNodes = rigNodesOf(gltf, rig);
  const hiddenNodes = gltf.nodes
    .filter((node) => isHidden(node.extensions))
    .map(({ name }) => name);
  const shape: Shape = { rig, parts: [], bindings: [], hiddenNodes };

  const bind = (bindings: Binding[]) => {
    const start = rig.morphCount + 3 * shape.bindings.length;
    shape.bindings.push(...bindings);
    return start;
  };
  const skinStarts: number[] = [];
  for (const [index, { mesh, skin }] of gltf.nodes.entries()) {
    if (mesh === undefined) continue;
    const node = rigNodes[index];
    const firstMatrix =
      skin === undefined
        ? bind([{ node }])
        : (skinStarts[skin] ??= bind(await readSkin(parser, gltf.skins[skin], rigNodes)));
    const { primitives } = gltf.meshes[mesh];
    const geometries = await parser.loadGeometries(primitives);
    for (const [i, geometry] of geometries.entries()) {
      const { mode, material } = primitives[i];
      shape.parts.push({
        node,
        geometry,
        material: (await parser.getDependency("material", material)) as Material,
        variants: await readVariants(parser, primitives[i]),
        topology: mode === 0 ? "points" : mode === 1 ? "lines" : "triangles",
        jointSets: ["skinIndex", "joints_1"].filter((set) => geometry.hasAttribute(set)).length,
        firstMatrix,
        firstMorph: rig.firstMorphs[node],
      });
    }
  }
  return shape;
}

/** Without its scene and clips, which the loader would only build to be thrown away. */
async function open(glb: ArrayBuffer): Promise<GLTFParser> {
  const loader = makeLoader().register((parser) => ({
    name: "partsOnly",
    beforeRoot: () => {
      const gltf = parser.json as Gltf;
      gltf.scenes = gltf.animations = [];
      return null;
    },
  }));
  return (await loader.parseAsync(glb, "")).parser;
}

/** The file has the rig's nodes in order, then some more that stand where their parents do. */
function rigNodesOf(gltf: Gltf, rig: Rig): number[] {
  const count = rig.parents.length;
  const nodes = rig.parents.map((_, index) => index);
  gltf.nodes.slice(0, count).forEach(({ children = [] }, parent) => {
    for (const child of children) if (child >= count) nodes[child] = parent;
  });
  return nodes;
}

async function readVariants(parser: GLTFParser, { extensions }: GltfPrimitive) {
  const names = (parser.json as Gltf).extensions?.KHR_materials_variants?.variants ?? [];
  const materials = new Map<string, Material>();
  for (const { material, variants } of extensions?.KHR_materials_variants?.mappings ?? []) {
    const loaded = (await parser.getDependency("material", material)) as Material;
    for (const variant of variants) materials.set(names[variant].name, loaded);
  }
  return materials;
}

async function readSkin(parser: GLTFParser, skin: Gltf["skins"][number], rigNodes: number[]) {
  const accessor = skin.inverseBindMatrices;
  const { array } = (await parser.getDependency("accessor", accessor)) as BufferAttribute;
  return skin.joints.map((joint, i) => ({
    node: rigNodes[joint],
    inverseBind: new Matrix4().fromArray(array, 16 * i),
  }));
}
