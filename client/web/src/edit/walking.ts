// The user's own avatar: the keys steer it, and a tap on the ground sends it there.

import { type Ray, Vector3 } from "three";

import { type Avatar, type Server, type Session, toVector, toWire } from "#client";
import { type Event, Event_Kind } from "#proto/entity_pb";
import { RouteFailure } from "#proto/navigation_pb";
import type { CameraControls } from "../draw/camera_controls";
import { showFailure, showNews } from "../ui/toasts";

/** In metres a second. */
const WALK_SPEED = 1.8;
const RUN_SPEED = 4.5;
/** The camera looks at this point above the avatar's feet, from this far. */
const FOCUS_OFFSET = new Vector3(0, 1.2, 0);
const CAMERA_DISTANCE = 9;
/** A camera that turns changes the direction in every frame. Less than this much is not sent. */
const LEAST_CHANGE = 0.1;
const MAX_HITS = 16;

const NO_ROUTE = new Map([
  [RouteFailure.NO_GROUND, "This world has no solid entity to walk on."],
  [RouteFailure.START_OFF_GROUND, "Your avatar is not on ground that it can walk on."],
  [RouteFailure.GOAL_OFF_GROUND, "There is no ground to stand on there."],
]);

export class Walking {
  readonly avatar: Avatar;
  /** Where the avatar was in the last frame. */
  private position?: Vector3;
  private velocity = new Vector3();

  /** Starts `session` with an avatar at `spot`, unless the token's rules have another. */
  constructor(
    private readonly server: Server,
    private readonly session: Session,
    private readonly controls: CameraControls,
    spot: Vector3,
  ) {
    this.avatar = session.join({
      model: "walker",
      transform: { position: toWire(spot) },
      animation: { locomotion: { clips: ["idle", "walk", "run"] } },
    });
    this.avatar.onRefused = showFailure("walk");
    session.onEvent = (event) => this.report(event);
  }

  /** Call it in every frame, before any entity is placed. */
  advance(now: number): void {
    const { avatar, controls } = this;
    const velocity = controls.direction.setY(0).setLength(this.speed);
    // Keys that are not held must not stop a walk to where the user tapped.
    if (velocity.distanceTo(this.velocity) > LEAST_CHANGE) {
      this.velocity = velocity;
      avatar.steer(velocity);
    }
    avatar.predict(now);
    const position = avatar.positionAt(now);
    if (!position) return;
    if (this.position) controls.shift(position.clone().sub(this.position));
    else controls.glide(position.clone().add(FOCUS_OFFSET), CAMERA_DISTANCE);
    this.position = position;
  }

  /** Walks to where a ray first meets a solid entity. */
  async goAlong(ray: Ray): Promise<void> {
    const { session } = this;
    const { hits } = await this.server.worlds.raycast({
      world: session.world,
      session: session.secret,
      origin: toWire(ray.origin),
      direction: toWire(ray.direction),
      triangles: true,
      maxHits: MAX_HITS,
    });
    const hit = hits.find(({ entityId }) => session.mirror.entities.get(entityId)?.entity.solid);
    if (hit) await this.avatar.navigate(toVector(hit.point), this.speed);
    else showNews("There is no solid ground there.");
  }

  private get speed(): number {
    return Math.min(this.controls.boosting ? RUN_SPEED : WALK_SPEED, this.avatar.maxSpeed);
  }

  private report({ kind, entity, failure, message }: Event): void {
    if (kind === Event_Kind.NO_ROUTE && entity === this.avatar.name) {
      showNews(NO_ROUTE.get(failure) ?? "There is no way there.");
    }
    if (message?.to === this.avatar.name)
      showNews(`${message.name} ${JSON.stringify(message.data)}`);
  }
}
