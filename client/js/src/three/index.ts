// @orrery/client/three: draws a replica with three.js. docs/javascript.md is the manual.

export { AvatarControls } from "./avatar_controls.js";
export type { CameraControls } from "./camera_controls.js";
export type { CameraView } from "./camera_view.js";
export { labelText } from "./label_text.js";
export type { Labels } from "./labels.js";
export { ReplicaGroup } from "./replica_group.js";
export { type PointerPosition, Viewport, type ViewportEvents } from "./viewport.js";
