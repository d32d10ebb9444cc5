import { Matrix4, Quaternion, Vector3 } from "three";

import { Transform } from "../api/geometry.js";
import type { Pose } from "./pose.js";

/** The position and rotation of a posed node in model space, without its scale or shear. */
export function socketOf(pose: Pose, node: number): Transform {
  const socket = new Transform();
  socket.position.setFromMatrixPosition(pose.matrices[node]);
  socket.rotation.copy(rotationOf(pose, node));
  return socket;
}

function rotationOf(pose: Pose, node: number): Quaternion {
  if (node < 0) return new Quaternion();
  const { matrices, rig, values } = pose;
  const determinant = matrices[node].determinant();
  if (determinant === 0) {
    // A scale of zero has left no directions in the matrix.
    const local = new Quaternion().fromArray(values, rig.offsets[node].rotation);
    return rotationOf(pose, rig.parents[node]).multiply(local);
  }

  const axes = [new Vector3(), new Vector3(), new Vector3()] as const;
  matrices[node].extractBasis(...axes);
  if (determinant < 0) axes[0].negate();
  // The longest axes are the most trustworthy, and the shortest follows from them.
  const [first, second, third] = [0, 1, 2].sort((a, b) => axes[b].length() - axes[a].length());
  axes[second].projectOnPlane(axes[first].normalize()).normalize();
  axes[third].crossVectors(axes[(third + 1) % 3], axes[(third + 2) % 3]);
  return new Quaternion().setFromRotationMatrix(new Matrix4().makeBasis(...axes));
}
