// The JavaScript client's entry point, which the viewer imports as "#client". Nothing under it may
// use the viewer, or anything of a page at the time that it is imported, so that it runs in Node too.

export { playsInPlace, showing } from "./anim/blend";
export { type Locate } from "./anim/constraints";
export { Pose } from "./anim/pose";
export { type Clip, Rig } from "./anim/rig";
export { progress, clipTime } from "./anim/timing";
export { isError, describe } from "./api/errors";
export { ORIGIN, NO_ROTATION, toVector, toWire, toLinear, largestScale } from "./api/geometry";
export { pause, oneAtATime, Queue } from "./api/pacing";
export { type Credentials, Server } from "./api/server";
export { Avatar, type Command } from "./replica/avatar";
export { AvatarPredictor } from "./replica/avatar_predictor";
export { ENTRANCE_SECONDS, SeenEntity, Mirror } from "./replica/mirror";
export { type Animation, type At, Session } from "./replica/session";
export { locatorFor } from "./replica/targets";
