// @orrery/client/internal: helpers that the viewer shares. They may change in any release.

export { oneAtATime, pause, Queue } from "../api/pacing.js";
export { FOV_DEGREES } from "../three/camera_controls.js";
export { overview } from "../three/overview.js";
