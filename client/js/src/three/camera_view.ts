import type { Vector3 } from "three";

import type { ViewInput } from "../../generated/calls.js";

/** The share of its radius that the view's centre may stray before the server is told. */
const TOLERANCE = 0.01;
/** Within 30 m of the centre entities move at the full rate. */
const RINGS = [
  { distance: 0, rateHz: 30 },
  { distance: 30, rateHz: 10 },
];

/** A session's view that is a sphere about what the camera looks at. */
export class CameraView {
  /** The names of entities to see wherever they go. */
  include: string[] = [];
  private last?: { center: Vector3; settings: string };

  /** @internal */
  constructor(public radius: number) {}

  /** @internal */
  about(center: Vector3): ViewInput {
    const { radius, include } = this;
    this.last = { center: center.clone(), settings: this.settings };
    return { region: { sphere: { center, radius } }, margin: radius / 50, include, rings: RINGS };
  }

  /**
   * Whether `about` would give much the same as it last did.
   * @internal
   */
  isAbout(center: Vector3): boolean {
    const { last } = this;
    return (
      last?.settings === this.settings && center.distanceTo(last.center) <= TOLERANCE * this.radius
    );
  }

  private get settings(): string {
    return JSON.stringify([this.radius, this.include]);
  }
}
