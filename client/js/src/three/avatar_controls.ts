// A player's own avatar: the keys steer it, a click on the ground sends it there, and the camera
// stays with it.

import { type Ray, Vector3 } from "three";

import type { Replica } from "../replica/replica.js";
import type { Viewport } from "./viewport.js";

/** The camera looks at this point above the avatar's feet, from this far. */
const FOCUS_OFFSET = new Vector3(0, 1.2, 0);
const CAMERA_DISTANCE = 9;
/** A camera that turns changes the direction in every frame. Less than this much is not sent. */
const LEAST_CHANGE = 0.1;
const MAX_HITS = 16;

export class AvatarControls {
  /** In metres a second, without and with Shift. The token's `maxSpeed` bounds both. */
  walkSpeed = 1.8;
  runSpeed = 4.5;
  /** Called when a click finds no ground, and when the server refuses a move. */
  onError: (error: unknown) => void = (error) => console.warn(error);
  /** Where the avatar was in the last frame. */
  private position?: Vector3;
  private velocity = new Vector3();
  private readonly stops: (() => void)[];

  /** `viewport` shows `replica`, whose session has an avatar. */
  constructor(
    private readonly viewport: Viewport,
    private readonly replica: Replica,
  ) {
    viewport.controls.keysFly = false;
    replica.avatar.onSteerRefused = (error) => this.onError(error);
    this.stops = [
      viewport.on("frame", (now) => this.advance(now)),
      viewport.on(
        "click",
        (event) => void this.goAlong(viewport.rayThrough(event)).catch(this.onError),
      ),
    ];
  }

  /** Gives the keys back to the camera. */
  dispose(): void {
    for (const stop of this.stops) stop();
    this.viewport.controls.keysFly = true;
  }

  private advance(now: number): void {
    const { avatar } = this.replica;
    const { controls } = this.viewport;
    const velocity = controls.direction.setY(0).setLength(this.speed);
    // Keys that are not held must not stop a walk to where the user clicked.
    if (velocity.distanceTo(this.velocity) > LEAST_CHANGE) {
      this.velocity = velocity;
      avatar.steer(velocity);
    }
    const position = avatar.positionAt(now);
    if (!position) return;
    if (this.position) controls.shift(position.clone().sub(this.position));
    else controls.glide(position.clone().add(FOCUS_OFFSET), CAMERA_DISTANCE);
    this.position = position;
  }

  /** Walks to where a ray first meets a solid entity. */
  private async goAlong({ origin, direction }: Ray): Promise<void> {
    const { client, world, session, entities, avatar } = this.replica;
    const { hits } = await client.raycast({
      world,
      session,
      origin,
      direction,
      triangles: true,
      maxHits: MAX_HITS,
    });
    const point = hits.find(({ entityId }) => entities.get(entityId)?.description.solid)?.point;
    if (!point) throw new Error("there is no solid ground there");
    await avatar.navigate(point, this.speed);
  }

  private get speed(): number {
    const wanted = this.viewport.controls.boosting ? this.runSpeed : this.walkSpeed;
    return Math.min(wanted, this.replica.avatar.maxSpeed);
  }
}
