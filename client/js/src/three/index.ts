// @orrery/client/three: draws a replica with three.js. docs/javascript.md is the manual.

export { AvatarControls } from "./avatar_controls.js";
export { CameraControls, FOV_DEGREES } from "./camera_controls.js";
export { labelText } from "./label_text.js";
export { type Overview, overview } from "./overview.js";
export { ReplicaGroup } from "./replica_group.js";
export { type Point, Viewport, type ViewportEvents } from "./viewport.js";
