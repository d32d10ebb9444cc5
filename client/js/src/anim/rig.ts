import { Box3, Sphere, type Vector3 } from "three";

import { type Rig as WireRig, Rig_Track_Property as Property } from "#proto/rig_pb";
import { NO_ROTATION, ORIGIN, toVector, UNIT_SCALE } from "../api/geometry.js";
import { Track } from "./track.js";

export interface Clip {
  readonly duration: number;
  /** @internal */
  readonly tracks: readonly Track[];
  /** If it travels: the node that carries it, and how far in model space from first frame to last. */
  readonly travel?: { readonly root: number; readonly displacement: Vector3 };
}

/** Where a node's position, rotation and scale start among the numbers of a pose. */
export interface Offsets {
  readonly position: number;
  readonly rotation: number;
  readonly scale: number;
}

/**
 * A model's skeleton and clips. A pose is one list of numbers: every morph weight, then each node's
 * local transform.
 */
export class Rig {
  /** For each node, an earlier one, or -1. */
  readonly parents: number[];
  /**
   * For each node, one past its last descendant. They follow it without a gap.
   * @internal
   */
  readonly subtreeEnds: number[];
  /**
   * The nodes that carry the travel of some clip.
   * @internal
   */
  readonly travelRoots = new Set<number>();
  /** @internal */
  readonly offsets: Offsets[] = [];
  /**
   * For each node, where the weights of its morph targets start.
   * @internal
   */
  readonly firstMorphs: number[] = [];
  readonly morphCount: number;
  /** @internal */
  readonly rest: number[] = [];
  readonly clips = new Map<string, Clip>();
  readonly sphere: Sphere;
  readonly box: Box3;
  private readonly nodes: Map<string, number>;

  constructor(private readonly wire: WireRig) {
    this.parents = wire.nodes.map((node) => node.parent ?? -1);
    this.subtreeEnds = this.parents.map((_, node) => node + 1);
    for (let node = this.parents.length - 1; node >= 0; node--) {
      const parent = this.parents[node];
      if (parent >= 0)
        this.subtreeEnds[parent] = Math.max(this.subtreeEnds[parent], this.subtreeEnds[node]);
    }
    this.nodes = new Map(wire.nodes.map((node, index) => [node.name, index]));
    this.sphere = new Sphere(
      toVector(wire.boundingSphere?.center),
      wire.boundingSphere?.radius ?? 0,
    );
    this.box = new Box3(toVector(wire.bounds?.min), toVector(wire.bounds?.max));

    for (const node of wire.nodes) {
      this.firstMorphs.push(this.rest.length);
      this.rest.push(...node.morphTargets.map((target) => target.restWeight));
    }
    this.morphCount = this.rest.length;
    for (const { rest } of wire.nodes) {
      const start = this.rest.length;
      const [p, q, s] = [
        rest?.position ?? ORIGIN,
        rest?.rotation ?? NO_ROTATION,
        rest?.scale ?? UNIT_SCALE,
      ] as const;
      this.offsets.push({ position: start, rotation: start + 3, scale: start + 7 });
      this.rest.push(p.x, p.y, p.z, q.x, q.y, q.z, q.w, s.x, s.y, s.z);
    }
    for (const { name, duration, tracks, motion } of wire.clips) {
      const root = motion?.root;
      if (root !== undefined) this.travelRoots.add(root);
      this.clips.set(name, {
        duration,
        tracks: tracks.map((keys) => new Track(keys, this.offsetOf(keys.node, keys.property))),
        travel:
          root === undefined ? undefined : { root, displacement: toVector(motion?.displacement) },
      });
    }
  }

  nodeNamed(name: string): number | undefined {
    return this.nodes.get(name);
  }

  morphNamed(nodeName: string, target: string): number | undefined {
    const node = this.nodeNamed(nodeName);
    if (node === undefined) return undefined;
    const index = this.wire.nodes[node].morphTargets.findIndex(({ name }) => name === target);
    return index < 0 ? undefined : this.firstMorphs[node] + index;
  }

  /**
   * In a node's own space, around the geometry that it mostly moves. It may be empty.
   * @internal
   */
  partBox(node: number): Box3 {
    const { bounds } = this.wire.nodes[node];
    return bounds ? new Box3(toVector(bounds.min), toVector(bounds.max)) : new Box3();
  }

  /**
   * For each node, whether it is one of these or descends from one.
   * @internal
   */
  branches(names: string[]): boolean[] {
    const inside: boolean[] = [];
    this.wire.nodes.forEach(({ name, parent }, node) => {
      inside[node] = names.includes(name) || (parent !== undefined && inside[parent]);
    });
    return inside;
  }

  private offsetOf(node: number, property: Property): number {
    switch (property) {
      case Property.POSITION:
        return this.offsets[node].position;
      case Property.ROTATION:
        return this.offsets[node].rotation;
      case Property.SCALE:
        return this.offsets[node].scale;
      case Property.MORPH_WEIGHTS:
        return this.firstMorphs[node];
    }
  }
}
