// @orrery/client. Nothing under it may use anything of a page at the time that it is imported, so
// that it runs in Node too. docs/javascript.md is the manual.

export { Code } from "@connectrpc/connect";

export type * from "../generated/calls.js";
export { Pose } from "./anim/pose.js";
export { type Clip, Rig } from "./anim/rig.js";
export { clipTime } from "./anim/timing.js";
export type { CallOptions, ClientOptions } from "./api/caller.js";
export { Client, type UrlParameters, type UploadOptions } from "./api/client.js";
export { isError, OrreryError } from "./api/errors.js";
export { toVector, Transform } from "./api/geometry.js";
export { toMessage } from "./api/short_forms.js";
export { Avatar } from "./replica/avatar.js";
export { Mirror, type ReplicaEvents } from "./replica/mirror.js";
export { Replica, type ReplicaOptions, type ReplicaState } from "./replica/replica.js";
export { SeenEntity } from "./replica/seen_entity.js";
