// The user's own avatar, and what the page says of its walks.

import type { Vector3 } from "three";

import type { Replica, SpawnInput } from "@orrery/client";
import { AvatarControls, type Viewport } from "@orrery/client/three";
import { Event_Kind, RouteFailure } from "@orrery/client/v1";

import { showFailure, showNews } from "../ui/toasts";

const NO_ROUTE = new Map([
  [RouteFailure.NO_GROUND, "This world has no solid entity to walk on."],
  [RouteFailure.START_OFF_GROUND, "Your avatar is not on ground that it can walk on."],
  [RouteFailure.GOAL_OFF_GROUND, "There is no ground to stand on there."],
]);

/** The rules of a player's token may have another. */
export function avatarAt(position: Vector3): SpawnInput {
  const animation = { locomotion: { clips: ["idle", "walk", "run"] } };
  return { model: "walker", transform: { position }, animation };
}

export function startWalking(viewport: Viewport, replica: Replica): AvatarControls {
  replica.on("event", ({ kind, entity, failure, message }) => {
    const { name } = replica.avatar;
    if (kind === Event_Kind.NO_ROUTE && entity === name) {
      showNews(NO_ROUTE.get(failure) ?? "There is no way there.");
    }
    if (message?.to === name) showNews(`${message.name} ${JSON.stringify(message.data)}`);
  });
  return Object.assign(new AvatarControls(viewport, replica), { onError: showFailure("walk") });
}
