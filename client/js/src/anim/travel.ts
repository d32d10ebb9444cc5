// Playing in place: the distance that clips have covered is taken out of the posed matrices.

import { type Matrix4, Vector3 } from "three";

import type { Controller } from "#proto/animation_pb";
import { playsInPlace, showing } from "./blend.js";
import type { Rig } from "./rig.js";
import { progress } from "./timing.js";

export function removeTravel(rig: Rig, controller: Controller, time: number, matrices: Matrix4[]) {
  if (!controller.layers.some(playsInPlace)) return;
  for (const root of rig.travelRoots) {
    const { x, y, z } = travelAt(rig, controller, time, root);
    for (const { elements } of matrices.slice(root, rig.subtreeEnds[root])) {
      elements[12] -= x;
      elements[13] -= y;
      elements[14] -= z;
    }
  }
}

/** The travel is part of the root's position, so layers and overrides mix it as they mix that. */
function travelAt(rig: Rig, controller: Controller, time: number, root: number): Vector3 {
  const travel = new Vector3();
  for (const layer of controller.layers) {
    if (layer.mask.length > 0 && !rig.branches(layer.mask)[root]) continue;
    const beneath = travel.clone();
    for (const { clip, time: clipTime, weight } of showing(rig, layer, time)) {
      if (!clip.tracks.some(({ offset }) => offset === rig.offsets[root].position)) continue;
      if (!layer.additive) travel.addScaledVector(beneath, -weight);
      if (playsInPlace(layer) && clip.travel?.root === root) {
        travel.addScaledVector(clip.travel.displacement, (weight * clipTime) / clip.duration);
      }
    }
  }
  const own = controller.nodes.find(({ node }) => rig.nodeNamed(node) === root)?.position;
  return own ? travel.multiplyScalar(own.releasing ? progress(own.fade, time) : 0) : travel;
}
